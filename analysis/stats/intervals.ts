import { gradedIn, type Outcomes, rateOf, trialVariance } from "../pass-rate.ts";
import { betaQuantile, criticalT } from "./distributions.ts";
import { covariance, mean, sum } from "./moments.ts";
import { meanOf, sizeOf, type Tally, tallyOf, totalOf } from "./tally.ts";

export interface Interval {
  estimate: number;
  low: number;
  high: number;
}

/** Two arms' outcomes on one task. */
export type Paired<Task = Outcomes> = [a: Task, b: Task];

/** Whole numbers come first, so that equal differences are equal floats. */
export function differenceOf([a, b]: Paired): number {
  return (a.passed * gradedIn(b) - b.passed * gradedIn(a)) / (gradedIn(a) * gradedIn(b));
}

/**
 * The mean of values between `least` and `most`, on tasks like these. Each end allows for one more task that is as
 * bad as can be, so the interval does not collapse when few tasks differ. On 0s and 1s it is Clopper–Pearson's.
 */
export function boundedMean(values: Tally, least: number, most: number, confidence: number): Interval {
  const tail = (1 - confidence) / 2;
  const mirrored: Tally = new Map([...values].map(([value, count]) => [-value, count]));
  return {
    estimate: meanOf(values),
    low: lowerBound(values, least, tail),
    high: 0 - lowerBound(mirrored, -most, tail),
  };
}

/** A quantile of their mean under flat Dirichlet weights, from the Beta distribution with its range and two moments. */
function lowerBound(seen: Tally, least: number, tail: number): number {
  const range = [...seen.keys()].reduce((most, value) => Math.max(most, value), least) - least;
  if (range === 0) return least;
  const tasks = sizeOf(seen) + 1;
  const centre = totalOf(seen, (value) => (value - least) / range) / tasks;
  const squares = totalOf(seen, (value) => ((value - least) / range - centre) ** 2) + centre ** 2;
  const size = (centre * (1 - centre) * tasks * (tasks + 1)) / squares - 1;
  return least + range * betaQuantile(tail, centre * size, (1 - centre) * size);
}

/** For a − b on tasks like these. */
export function pairedDifference(tasks: Paired[], confidence: number): Interval {
  return boundedMean(tallyOf(tasks.map(differenceOf)), -1, 1, confidence);
}

/** Student's interval, for values with no known limits. Null for a single value. */
export function plainMean(values: number[], confidence: number): Interval | null {
  if (values.length < 2) return null;
  const estimate = mean(values);
  const reach = criticalT(confidence, values.length - 1) * Math.sqrt(covariance(values, values) / values.length);
  return { estimate, low: estimate - reach, high: estimate + reach };
}

interface Measured {
  value: number;
  /** Of `value`, over reruns. */
  variance: number | null;
  trials: number;
}

function measured(task: Outcomes): Measured {
  const [variance, trials] = [trialVariance(task), gradedIn(task)];
  return { value: rateOf(task), variance: variance === null ? null : variance / trials, trials };
}

/** The pass rate on these very tasks, if they were repeated without end. `otherError` widens it by a standard error. */
export function suiteRate(tasks: Outcomes[], confidence: number, otherError = 0): Interval {
  return suiteMean(tasks.map(measured), 0, confidence, otherError);
}

/** The same for a − b. */
export function suiteDifference(tasks: Paired[], confidence: number): Interval {
  const differences = tasks.map((task): Measured => {
    const [a, b] = [measured(task[0]), measured(task[1])];
    const variance = a.variance === null || b.variance === null ? null : a.variance + b.variance;
    return { value: differenceOf(task), variance, trials: Math.min(a.trials, b.trials) };
  });
  return suiteMean(differences, -1, confidence, 0);
}

function suiteMean(tasks: Measured[], least: number, confidence: number, otherError: number): Interval {
  // Where a task was not repeated, the spread between such tasks bounds the spread within them.
  const single = tasks.filter((it) => it.variance === null).map((it) => it.value);
  const ofSingle = single.length > 1 ? covariance(single, single) : ((1 - least) / 2) ** 2;
  const variance = sum(tasks.map((it) => it.variance ?? ofSingle)) / tasks.length ** 2;
  // What one trial weighs. Without it, a suite on which no repeat differed would be certain.
  const step = sum(tasks.map((it) => 1 / it.trials)) / tasks.length ** 2;
  const t = criticalT(confidence, Math.max(1, sum(tasks.map((it) => Math.max(1, it.trials - 1))) - 1));
  const reach = step + t * Math.sqrt(variance + 2 * step ** 2 + otherError ** 2);
  const estimate = mean(tasks.map((it) => it.value));
  return { estimate, low: Math.max(least, estimate - reach), high: Math.min(1, estimate + reach) };
}
