import { criticalT } from "./distributions.ts";
import { covariance, mean } from "./moments.ts";

export interface Ratio {
  estimate: number;
  low: number;
  /** Null when the data cannot rule out a denominator of zero. */
  high: number | null;
}

/**
 * mean(xs) / mean(ys) for amounts that cannot be negative, a pair for each task, with Fieller's interval. Null when
 * the denominator is zero. `leastError` is a floor for the denominator's standard error.
 */
export function fieller(xs: number[], ys: number[], confidence: number, leastError = 0): Ratio | null {
  const [x, y, tasks] = [mean(xs), mean(ys), xs.length];
  if (!(y > 0)) return null;
  const estimate = x / y;
  if (tasks < 2) return { estimate, low: 0, high: null };
  const squaredT = criticalT(confidence, tasks - 1) ** 2;
  const a = y * y - squaredT * Math.max(covariance(ys, ys) / tasks, leastError ** 2);
  const b = x * y - (squaredT * covariance(xs, ys)) / tasks;
  const c = x * x - (squaredT * covariance(xs, xs)) / tasks;
  const root = Math.sqrt(Math.max(0, b * b - a * c));
  // This form of the lower root also holds when a ≤ 0.
  const low = c > 0 ? Math.min(estimate, c / (b + root)) : 0;
  return { estimate, low, high: a > 0 ? Math.max(estimate, (b + root) / a) : null };
}

/**
 * The same for costs and times. Their long tail is mostly missing from a sample, so each end allows for one more task
 * like the one that pulls the ratio furthest that way.
 */
export function longTailedRatio(xs: number[], ys: number[], confidence: number, leastError = 0): Ratio | null {
  const plain = fieller(xs, ys, confidence, leastError);
  if (!plain || xs.length < 2) return plain;
  const tasks = xs.map((x, index) => ({ x, y: ys[index] ?? 0 }));
  const pull = ({ x, y }: { x: number; y: number }): number => x - plain.estimate * y;
  const withAnother = (direction: 1 | -1): Ratio => {
    const { x, y } = tasks.reduce((a, b) => (direction * pull(b) > direction * pull(a) ? b : a));
    return fieller([...xs, x], [...ys, y], confidence, leastError) ?? plain;
  };
  const [{ low }, { high }] = [withAnother(-1), withAnother(1)];
  return {
    estimate: plain.estimate,
    low: Math.min(low, plain.low),
    high: high === null || plain.high === null ? null : Math.max(high, plain.high),
  };
}
