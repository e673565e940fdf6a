import type { Interval } from "./intervals.ts";
import { mean, sum } from "./moments.ts";
import { seededRandom } from "./random.ts";

const RESAMPLES = 999;

export type Shares = Record<"model" | "harness" | "interaction", Interval>;

/**
 * How the spread of a full grid's cell means divides, once what the choice of tasks adds is taken out. Each task is
 * its pass rates, row by row, a row for each model. Null when the cells differ by no more than that noise.
 */
export function sharesOfSpread(tasks: number[][], harnesses: number): Shares | null {
  const own = tasks.map((task) => sumsOfSquares(task, harnesses));
  /** A resample holds the sample's noise and its own, so it sheds the noise twice. */
  const sharesAt = (weights: Float64Array, noises: number): number[] => {
    const observed = sumsOfSquares(weightedMean(tasks, weights), harnesses);
    const ofOneTask = weightedMean(own, weights);
    const effects = observed.map((it, index) => {
      const effect = it - (noises * ((ofOneTask[index] ?? 0) - it)) / (tasks.length - 1);
      return effect > 1e-12 ? effect : 0;
    });
    return effects.map((it) => it / sum(effects));
  };
  const estimates = sharesAt(new Float64Array(tasks.length).fill(1), 1);
  if (estimates.some(Number.isNaN)) return null;

  const random = seededRandom(1);
  const resamples = Array.from({ length: RESAMPLES }, () => {
    const weights = new Float64Array(tasks.length);
    for (const _ of tasks) {
      const drawn = Math.floor(random() * tasks.length);
      weights[drawn] = (weights[drawn] ?? 0) + 1;
    }
    return sharesAt(weights, 2);
  });
  const intervalAt = (index: number): Interval => {
    const estimate = estimates[index] ?? 0;
    // A resample with no spread leaves the share open, so it counts against both ends.
    const quantile = (rank: number, open: number): number =>
      Float64Array.from(resamples, (it) => (Number.isNaN(it[index]) ? open : (it[index] ?? open))).sort()[rank] ?? open;
    const tail = (RESAMPLES + 1) / 40;
    return {
      estimate,
      low: Math.min(estimate, quantile(tail - 1, 0)),
      high: Math.max(estimate, quantile(RESAMPLES - tail, 1)),
    };
  };
  return { model: intervalAt(0), harness: intervalAt(1), interaction: intervalAt(2) };
}

function weightedMean(rows: number[][], weights: Float64Array): number[] {
  const totals = new Float64Array(rows[0]?.length ?? 0);
  rows.forEach((row, index) => {
    const weight = weights[index];
    if (!weight) return;
    for (let at = 0; at < row.length; at++) totals[at] = (totals[at] ?? 0) + weight * (row[at] ?? 0);
  });
  return Array.from(totals, (total) => total / rows.length);
}

/** Of the rows, the columns and their interaction. */
function sumsOfSquares(cells: number[], width: number): number[] {
  const [grand, height] = [mean(cells), cells.length / width];
  const [rows, columns] = [new Array<number>(height).fill(0), new Array<number>(width).fill(0)];
  let total = 0;
  cells.forEach((cell, index) => {
    const [row, column] = [Math.floor(index / width), index % width];
    rows[row] = (rows[row] ?? 0) + cell - grand;
    columns[column] = (columns[column] ?? 0) + cell - grand;
    total += (cell - grand) ** 2;
  });
  const squares = (totals: number[]): number => sum(totals.map((it) => it * it));
  const [ofRows, ofColumns] = [squares(rows) / width, squares(columns) / height];
  return [ofRows, ofColumns, total - ofRows - ofColumns];
}
