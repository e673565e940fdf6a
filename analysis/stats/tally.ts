import { sum } from "./moments.ts";

/** How many tasks have each value. Pass rates take few values, so this stays short however many tasks there are. */
export type Tally = Map<number, number>;

export function addTo(tally: Tally, value: number, count: number): void {
  tally.set(value, (tally.get(value) ?? 0) + count);
}

export function tallyOf(values: number[]): Tally {
  const tally: Tally = new Map();
  for (const value of values) addTo(tally, value, 1);
  return tally;
}

/** The sum over tasks of `of(value)`. */
export function totalOf(tally: Tally, of: (value: number) => number): number {
  let total = 0;
  for (const [value, count] of tally) total += count * of(value);
  return total;
}

export function sizeOf(tally: Tally): number {
  return sum([...tally.values()]);
}

export function meanOf(tally: Tally): number {
  return totalOf(tally, (value) => value) / sizeOf(tally);
}
