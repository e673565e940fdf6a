import { instantOf } from "./zones.mjs";

const WEEK = 7 * 24 * 3600000;

export function meetingsOf({ zone, date, time, minutes, weeks = 1, skip = [] }) {
  const first = instantOf(zone, date, time);
  return Array.from({ length: weeks }, (_, week) => first + week * WEEK)
    .filter((start) => !skip.includes(new Date(start).toISOString().slice(0, 10)))
    .map((start) => ({ start, end: start + minutes * 60000 }));
}
