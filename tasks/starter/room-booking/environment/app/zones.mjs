/** How far the zone's clocks are ahead of UTC at an instant, in milliseconds. */
function offsetAt(zone, instant) {
  const name = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" }).format(instant);
  const [, hours = 0, minutes = 0] = /GMT([+-]\d+):(\d+)/.exec(name) ?? [];
  return (Number(hours) * 60 + Number(minutes)) * 60000;
}

export function instantOf(zone, date, time) {
  const wall = Date.parse(`${date}T${time}Z`);
  return wall - offsetAt(zone, wall);
}
