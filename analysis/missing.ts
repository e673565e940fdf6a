// Missing is not zero: what a score could be, whatever the trials without a grade would have shown.
import { type CellResults, type Counts, totalCounts } from "./cells.ts";
import { gradedIn, type Outcomes, rateOf } from "./pass-rate.ts";
import { sharedTasks } from "./select.ts";
import type { Paired } from "./stats/intervals.ts";
import { mean } from "./stats/moments.ts";

export interface Coverage extends Counts {
  /** The pass rate if every error and unfinished trial failed, and if every one passed. */
  missing_as_fails: number;
  missing_as_passes: number;
  /** Passes over the trials that ended, errors included: the figure that leaderboards give. */
  errors_as_zero: number | null;
}

/** The graded trials alone, then with the missing ones set to make a figure as low and as high as it can be. */
export type Readings<Value> = Record<"graded" | "lowest" | "highest", Value>;

const asFails = ({ passed, planned }: Counts): Outcomes => ({ passed, failed: planned - passed });
const asPasses = ({ failed, planned }: Counts): Outcomes => ({ passed: planned - failed, failed });

export function readingsOf(tasks: Counts[]): Readings<Outcomes[]> {
  return { graded: tasks.filter((it) => gradedIn(it) > 0), lowest: tasks.map(asFails), highest: tasks.map(asPasses) };
}

/** For a − b. Faults need not hit two arms alike, so one arm's missing trials fail while the other's pass. */
export function pairedReadingsOf(tasks: Paired<Counts>[]): Readings<Paired[]> {
  const graded = tasks.filter(([a, b]) => gradedIn(a) > 0 && gradedIn(b) > 0);
  if (tasks.every(([a, b]) => gradedIn(a) === a.planned && gradedIn(b) === b.planned)) {
    return { graded, lowest: graded, highest: graded };
  }
  return {
    graded,
    lowest: tasks.map(([a, b]) => [asFails(a), asPasses(b)]),
    highest: tasks.map(([a, b]) => [asPasses(a), asFails(b)]),
  };
}

/** Readings that are one and the same are worked out once. */
export function mapReadings<From, To>(readings: Readings<From>, work: (reading: From) => To): Readings<To> {
  const graded = work(readings.graded);
  const of = (reading: From): To => (reading === readings.graded ? graded : work(reading));
  return { graded, lowest: of(readings.lowest), highest: of(readings.highest) };
}

/** The verdict that all three readings give, or undefined when it flips between them. */
export function agreed<Verdict>({ graded, lowest, highest }: Readings<Verdict>): Verdict | undefined {
  return graded === lowest && graded === highest ? graded : undefined;
}

export function coverageOf(tasks: Counts[]): Coverage {
  const counts = totalCounts(tasks);
  const ended = gradedIn(counts) + counts.errors;
  const rate = (fill: typeof asFails, unplanned: number): number =>
    tasks.length > 0 ? mean(tasks.map((it) => rateOf(fill(it)))) : unplanned;
  return {
    ...counts,
    missing_as_fails: rate(asFails, 0),
    missing_as_passes: rate(asPasses, 1),
    errors_as_zero: ended > 0 ? counts.passed / ended : null,
  };
}

export function readingsFor([a, b]: Paired<CellResults>): Readings<Paired[]> {
  return pairedReadingsOf(sharedTasks(a, b).map((it) => it.results));
}
