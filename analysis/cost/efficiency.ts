// What the money buys: cost per success with its interval, score per dollar, shared successes and the Pareto front.
import { groupBy } from "../../support/group.ts";
import { type CellName, type CellResults, nameOf } from "../cells.ts";
import { coverageOf } from "../missing.ts";
import { gradedIn, type PassRate, passRate, rateOf } from "../pass-rate.ts";
import { labelsAmong, sharedTasks, withoutPrefix } from "../select.ts";
import { plainMean } from "../stats/intervals.ts";
import { mean } from "../stats/moments.ts";
import { longTailedRatio, type Ratio } from "../stats/ratio.ts";
import type { CellCosts, CostsOf } from "./task-costs.ts";

const CONFIDENCE = 0.95;

/** On the tasks that both cells solved, which tend to be the easy ones. */
export interface SharedSuccesses {
  against: string;
  tasks: number;
  /** The mean over those tasks of a passing trial's cost. */
  cost: number;
  other_cost: number;
  /** The geometric mean of the tasks' own ratios. */
  ratio: Ratio;
}

/** Intervals are 95%, for tasks like these. A figure is null with no success, and when some cost is unknown. */
export interface Efficiency extends CellName {
  label: string;
  scripted: boolean;
  currency: string | null;
  /** Then every cost is at least what it says, and the score per unit at most. */
  is_lower_bound: boolean;
  pass_rate: PassRate | null;
  cost_per_success: Ratio | null;
  /** The least and the most it could be, were every missing trial to pass or to fail at the usual cost. */
  cost_per_success_bounds: { lowest: number; highest: number } | null;
  /** Reward for each unit of the currency. A pass is 1, and partial credit counts. */
  score_per_unit: Ratio | null;
  /** Against the cell with the highest pass rate among its peers. */
  shared_successes: SharedSuccesses | null;
  /** No peer both passes as often and costs as little per success, and is better at one. Null when that is not known, or depends on the missing trials. */
  is_on_front: boolean | null;
}

/** A pass rate, and the cost per success at it. */
interface Standing {
  rate: number;
  cost: number;
}

interface Entry {
  cell: CellResults;
  costs: CellCosts;
  figures: Efficiency;
  /** If every missing trial passed, and if every one failed. */
  best: Standing;
  worst: Standing;
}

/** A cell's peers have the same tasks and currency, and are scripted if it is. */
export function efficiencyOf(cells: CellResults[], costsOf: CostsOf): Efficiency[] {
  const label = labelsAmong(cells);
  const entries = cells.map((cell): Entry => {
    const costs = costsOf(cell);
    const own = ownFigures(cell, costs);
    const { missing_as_passes, missing_as_fails } = coverageOf([...cell.tasks.values()]);
    const [best, worst] = [standingAt(missing_as_passes, own), standingAt(missing_as_fails, own)];
    const cost_per_success_bounds = own.cost_per_success && { lowest: best.cost, highest: worst.cost };
    return {
      cell,
      costs,
      best,
      worst,
      figures: { ...nameOf(cell), label: label(cell), ...own, cost_per_success_bounds },
    };
  });
  const priced = entries.filter(({ figures }) => figures.cost_per_success);
  const peerKey = ({ cell, costs }: Entry): unknown[] => [
    costs.currency,
    cell.scripted,
    [...cell.tasks.keys()].map(withoutPrefix).sort(),
  ];
  for (const peers of groupBy(priced, peerKey)) {
    // A cost that is only a lower bound can be beaten, but cannot beat another.
    const exact = peers.filter(({ costs }) => !costs.is_lower_bound);
    const [leader] = exact.toSorted(
      (a, b) => (b.figures.pass_rate?.estimate ?? 0) - (a.figures.pass_rate?.estimate ?? 0),
    );
    for (const entry of peers.length > 1 ? peers : []) {
      const others = exact.filter((other) => other !== entry);
      const isBeaten = others.some(({ worst }) => dominates(worst, entry.best));
      const mayBeBeaten = entry.costs.is_lower_bound || others.some(({ best }) => dominates(best, entry.worst));
      entry.figures.is_on_front = !isBeaten && mayBeBeaten ? null : !isBeaten;
      if (leader && leader !== entry) entry.figures.shared_successes = sharedSuccesses(entry, leader);
    }
  }
  return entries.map(({ figures }) => figures);
}

function ownFigures(
  cell: CellResults,
  { currency, is_lower_bound, tasks }: CellCosts,
): Omit<Efficiency, keyof CellName | "label" | "cost_per_success_bounds"> {
  const graded = [...cell.tasks].filter(([, result]) => gradedIn(result) > 0);
  const costs = graded.flatMap(([task]) => tasks.get(task)?.cost ?? []);
  const isKnown = currency !== null && costs.length === graded.length && !(is_lower_bound && mean(costs) === 0);
  const rates = graded.map(([, result]) => rateOf(result));
  const rewards = graded.map(([, result]) => Math.max(0, result.reward ?? rateOf(result)));
  // Passing every task so far leaves the pass rate as unsure as one failure would.
  const perSuccess = isKnown ? longTailedRatio(costs, rates, CONFIDENCE, 1 / graded.length) : null;
  const perReward = isKnown ? longTailedRatio(costs, rewards, CONFIDENCE, 1 / graded.length) : null;
  return {
    ...{ scripted: cell.scripted, currency, is_lower_bound },
    pass_rate: passRate([...cell.tasks.values()]),
    cost_per_success: perSuccess && is_lower_bound ? { ...perSuccess, high: null } : perSuccess,
    score_per_unit: perReward?.estimate ? inverse(is_lower_bound ? { ...perReward, high: null } : perReward) : null,
    shared_successes: null,
    is_on_front: null,
  };
}

function inverse({ estimate, low, high }: Ratio): Ratio {
  return { estimate: 1 / estimate, low: high === null ? 0 : 1 / high, high: low > 0 ? 1 / low : null };
}

/** Rounded, so that cells which are equal are not told apart by the order of a sum. */
function standingAt(rate: number, figures: Pick<Efficiency, "pass_rate" | "cost_per_success">): Standing {
  const rounded = (value: number): number => Number(value.toPrecision(12));
  const perTrial = (figures.cost_per_success?.estimate ?? 0) * (figures.pass_rate?.estimate ?? 0);
  return { rate: rounded(rate), cost: rounded(perTrial / rate) };
}

function dominates(a: Standing, b: Standing): boolean {
  return a.rate >= b.rate && a.cost <= b.cost && (a.rate > b.rate || a.cost < b.cost);
}

function sharedSuccesses(one: Entry, other: Entry): SharedSuccesses | null {
  const pairs = sharedTasks(one.cell, other.cell).flatMap(({ names }) => {
    const [a, b] = [one.costs.tasks.get(names[0])?.passing_cost, other.costs.tasks.get(names[1])?.passing_cost];
    return a && b ? [{ a, b }] : [];
  });
  if (pairs.length === 0) return null;
  const logs = pairs.map(({ a, b }) => Math.log(a / b));
  const interval = plainMean(logs, CONFIDENCE);
  return {
    against: other.figures.label,
    tasks: pairs.length,
    cost: mean(pairs.map(({ a }) => a)),
    other_cost: mean(pairs.map(({ b }) => b)),
    ratio: {
      estimate: Math.exp(mean(logs)),
      low: interval ? Math.exp(interval.low) : 0,
      high: interval && !one.costs.is_lower_bound ? Math.exp(interval.high) : null,
    },
  };
}
