import assert from "node:assert/strict";

process.env.TZ = "America/Los_Angeles";
const { clashes } = await import("/app/clashes.mjs");

function booking(zone, when, more = {}) {
  const [date, time] = when.split(" ");
  return { id: "new", room: "Oak", zone, date, time, minutes: 1, ...more };
}
const meetsAt = (series, utc) => clashes(series, [booking("UTC", utc, { id: "old" })]).length === 1;

for (const [name, zone, when, utc] of [
  ["a series keeps its wall time", "Europe/Oslo", "2026-03-23 09:00", "2026-03-30 07:00"],
  ["the hour before a change", "Europe/Oslo", "2026-03-29 01:30", "2026-03-29 00:30"],
  ["the hour after a change", "America/New_York", "2026-03-08 03:30", "2026-03-08 07:30"],
  ["a time that occurs twice", "Europe/Oslo", "2026-10-25 02:30", "2026-10-25 00:30"],
  ["a time that occurs twice", "America/New_York", "2026-11-01 01:30", "2026-11-01 05:30"],
  ["a time in the gap", "Europe/Oslo", "2026-03-29 02:30", "2026-03-29 01:30"],
  ["the week after the gap", "Europe/Oslo", "2026-03-29 02:30", "2026-04-05 00:30"],
  ["a gap of half an hour", "Australia/Lord_Howe", "2026-10-04 02:10", "2026-10-03 15:40"],
  ["half hours west of Greenwich", "America/St_Johns", "2026-01-05 09:00", "2026-01-05 12:30"],
]) {
  assert.ok(meetsAt(booking(zone, when, { weeks: 2 }), utc), `${name}: ${when} in ${zone}`);
}

const series = booking("Asia/Tokyo", "2026-06-01 08:00", { weeks: 3, skip: ["2026-06-08"] });
const held = ["05-31", "06-07", "06-14", "06-21"].map((day) => meetsAt(series, `2026-${day} 23:00`));
assert.deepEqual(held, [true, false, true, false], "a skipped date");

const at = (id, time, minutes, more) => booking("UTC", `2026-06-01 ${time}`, { id, minutes, weeks: 2, ...more });
const others = [
  at("inside", "10:10", 5),
  at("before", "09:00", 60),
  at("after", "11:00", 5),
  at("around", "08:00", 600),
];
others.push(at("new", "10:00", 60), at("elsewhere", "10:00", 60, { room: "Elm" }));
assert.deepEqual(clashes(at("new", "10:00", 60), others), ["inside", "around"], "which bookings overlap");

process.exit(42);
