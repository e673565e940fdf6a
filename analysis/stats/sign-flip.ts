import { fairCoinCdf } from "./distributions.ts";
import { addTo, type Tally, totalOf } from "./tally.ts";

/** About a quarter of a second. */
const MAX_STEPS = 2e8;
/** Every count of repeats up to 10 divides it. */
const FINEST_SCALE = 2520;

/**
 * The exact two-sided p-value over every way to swap the arms within tasks. With one repeat it is McNemar's test.
 * Differences too fine to count in time are rounded: the test is exact for any score of their size.
 */
export function signFlipTest(differences: Tally): number {
  const differing = totalOf(differences, (it) => Number(it !== 0));
  const affordable = Math.floor((2 * MAX_STEPS) / (differing * totalOf(differences, Math.abs)));
  const finest = Math.max(1, Math.min(FINEST_SCALE, affordable));
  const values = [...differences.keys()];
  let scale = 1;
  while (scale < finest && values.some((it) => Math.abs(it * scale - Math.round(it * scale)) > 1e-9)) scale++;

  const sizeOf = (difference: number): number => Math.max(1, Math.round(Math.abs(difference) * scale));
  const sizes: Tally = new Map();
  for (const [difference, count] of differences) if (difference !== 0) addTo(sizes, sizeOf(difference), count);
  const wins = totalOf(differences, (it) => (it > 0 ? sizeOf(it) : 0));
  const losses = totalOf(differences, (it) => (it < 0 ? sizeOf(it) : 0));
  return wins === losses ? 1 : Math.min(1, 2 * chanceOfAtMost(Math.min(wins, losses), sizes));
}

/** The chance that a random subset of the sizes adds up to no more than `limit`. */
function chanceOfAtMost(limit: number, counts: Tally): number {
  // The commonest sizes come first, because they tend to share a factor that lets the loop skip sums.
  const sizes = [...counts].sort((a, b) => b[1] - a[1]);
  const [first, second] = sizes;
  if (first && !second) return fairCoinCdf(limit / first[0], first[1]);
  const chances = new Float64Array(limit + 1);
  chances[0] = 1;
  let [stride, reach] = [0, 0];
  for (const [size, count] of sizes) {
    stride = gcd(stride, size);
    for (let task = 0; task < count; task++) {
      reach = Math.min(limit, reach + size);
      for (let total = reach - (reach % stride); total >= 0; total -= stride) {
        chances[total] = ((chances[total] ?? 0) + (total < size ? 0 : (chances[total - size] ?? 0))) / 2;
      }
    }
  }
  return chances.reduce((total, chance) => total + chance, 0);
}

/** Holm's step-down correction, in the order given. */
export function holm(pValues: number[]): number[] {
  const adjusted = [...pValues];
  let floor = 0;
  for (const [rank, [index, p]] of [...pValues.entries()].sort((a, b) => a[1] - b[1]).entries()) {
    floor = Math.max(floor, Math.min(1, (pValues.length - rank) * p));
    adjusted[index] = floor;
  }
  return adjusted;
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
