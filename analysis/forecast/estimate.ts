import { criticalT } from "../stats/distributions.ts";
import { mean, sum } from "../stats/moments.ts";

export const CONFIDENCE = 0.95;
const FEWEST_FOR_A_RANGE = 3;
/** A few trials mostly miss the tail. So their spread is pooled with that of this many whose deviation equals their mean. */
const USUAL_WEIGHT = 5;

export interface Estimate {
  estimate: number;
  /** Where the outcome itself should fall. Null when the evidence is too thin to say. */
  range: { low: number; high: number } | null;
}

export const NOTHING: Estimate = { estimate: 0, range: { low: 0, high: 0 } };

function squaresAboutMean(values: number[]): number {
  const centre = mean(values);
  return sum(values.map((value) => (value - centre) ** 2));
}

/** What one more trial of a task should take: its own mean, or else the mean over the tasks that were seen. */
export function expectation(seen: Map<string, number[]>): (task: string) => number {
  const means = new Map([...seen].map(([task, values]) => [task, mean(values)]));
  const overall = mean([...means.values()]);
  return (task) => means.get(task) ?? overall;
}

/**
 * The total of the `pending` trials of each task, from the values `seen` in earlier trials. The range counts both the
 * error of the means and the spread of the trials to come. It is taken on a log scale, since costs have a long tail.
 */
export function predictTotal(seen: Map<string, number[]>, pending: Map<string, number>): Estimate {
  if (pending.size === 0) return NOTHING;
  const expected = expectation(seen);
  const estimate = sum([...pending].map(([task, trials]) => trials * expected(task)));
  const samples = [...seen.values()];
  const [tasks, trials] = [samples.length, sum(samples.map((values) => values.length))];
  const unseen = [...pending].flatMap(([task, count]) => (seen.has(task) ? [] : [count]));
  if ((unseen.length > 0 ? tasks : trials) < FEWEST_FOR_A_RANGE || estimate === 0) return { estimate, range: null };

  // The variance of the total is a multiple of that within tasks plus a multiple of that between them.
  const borrowed = sum(unseen) / tasks;
  const errors = [...seen].map(([task, values]) => ((pending.get(task) ?? 0) + borrowed) ** 2 / values.length);
  const perWithin = sum(errors) + sum([...pending.values()]);
  const perBetween = borrowed * sum(unseen) + sum(unseen.map((count) => count ** 2));
  const ofMeans = tasks > 1 ? squaresAboutMean(samples.map(mean)) / (tasks - 1) : 0;

  let variance = ofMeans * Math.max(perWithin, perBetween);
  let freedom = tasks - 1;
  // Without enough repeats the two cannot be told apart, and the wider reading above stands.
  if (trials - tasks >= Math.max(FEWEST_FOR_A_RANGE - 1, tasks / 2) || tasks < FEWEST_FOR_A_RANGE) {
    const within = sum(samples.map(squaresAboutMean)) / (trials - tasks);
    const between = Math.max(0, ofMeans - within * mean(samples.map((values) => 1 / values.length)));
    variance = within * perWithin + between * perBetween;
    freedom = unseen.length > 0 ? Math.min(freedom, trials - tasks) : trials - tasks;
  }
  const usual = perWithin / sum([...pending.values()]) ** 2;
  const relative = (freedom * (variance / estimate ** 2) + USUAL_WEIGHT * usual) / (freedom + USUAL_WEIGHT);
  const factor = Math.exp(criticalT(CONFIDENCE, freedom + USUAL_WEIGHT) * Math.sqrt(Math.log1p(relative)));
  return { estimate, range: { low: estimate / factor, high: estimate * factor } };
}

/** Cells share their tasks, so their errors go together: the ends of their ranges add. */
export function weightedSum(parts: [Estimate, weight: number][]): Estimate {
  const total = (of: (part: Estimate) => number | undefined): number =>
    sum(parts.map(([part, weight]) => (of(part) ?? 0) * weight));
  const hasRange = parts.every(([{ range }]) => range);
  return {
    estimate: total((it) => it.estimate),
    range: hasRange ? { low: total((it) => it.range?.low), high: total((it) => it.range?.high) } : null,
  };
}
