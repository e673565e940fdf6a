import { meetingsOf } from "./series.mjs";

const within = (instant, { start, end }) => start <= instant && instant <= end;
const overlap = (a, b) => within(a.start, b) || within(a.end, b);

export function clashes(booking, existing) {
  const wanted = meetingsOf(booking);
  return existing
    .filter((other) => other.room === booking.room)
    .filter((other) => meetingsOf(other).some((held) => wanted.some((meeting) => overlap(meeting, held))))
    .map(({ id }) => id);
}
