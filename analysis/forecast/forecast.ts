import type { ForcedWindow } from "../../billing/tariff.ts";
import type { Cell } from "../../results/record.ts";
import { readManifest } from "../../results/run-folder.ts";
import { foldersOf } from "../../results/shards.ts";
import type { Arm } from "../../runner/cells.ts";
import { type History, readHistory } from "../../runner/history.ts";
import { nextManifest } from "../../runner/manifest.ts";
import { interleave, type Trial } from "../../runner/order.ts";
import type { Plan } from "../../runner/plan.ts";
import { shardOf } from "../../runner/shard.ts";
import { InputError } from "../../support/errors.ts";
import { groupBy } from "../../support/group.ts";
import { sum } from "../stats/moments.ts";
import { CONFIDENCE, type Estimate, expectation, NOTHING, predictTotal, weightedSum } from "./estimate.ts";
import { type Basis, type Evidence, readEvidence, type Sample } from "./evidence.ts";
import { simulate } from "./schedule.ts";

export interface Costs {
  /** Null for a cell that has nothing to pay. */
  currency: string | null;
  peak: Estimate;
  off_peak: Estimate;
  /** In the windows that the trials fall in, from the forecast's start and under the plan's `window`. */
  scheduled: Estimate | null;
}

export interface CellForecast extends Cell {
  /** Those still to run. Every figure is for these. */
  trials: number;
  basis: Basis | null;
  /** Why a figure is null. */
  unknown: string | null;
  cost: Costs | null;
  /** The trials' times added up, as if one ran at a time. */
  trial_ms: Estimate | null;
}

export interface Duration extends Estimate {
  waiting_ms: number;
  ends_at: string;
}

export interface BudgetCheck {
  /** What the run folder has already taken from it, and the rest. */
  spent: number;
  left: number;
  verdict: "enough" | "may-fall-short" | "likely-short" | "short" | "unknown";
}

export interface Forecast {
  starts_at: string;
  /** The share of outcomes that a range is meant to hold. */
  confidence: number;
  trials: number;
  /** Some figure rests on a scripted model. */
  scripted: boolean;
  cells: CellForecast[];
  /** One for each currency, over the cells whose cost is known. With `unknown_cells`, a part of the whole. */
  costs: Costs[];
  unknown_cells: number;
  /** In milliseconds, under either `window`. Null when a cell's time is unknown or no off-peak stretch fits. */
  duration: { any: Duration | null; off_peak: Duration | null };
  budget: BudgetCheck | null;
}

export interface ForecastOptions {
  from: string[];
  /** The folder that the plan would run into. Its graded trials are evidence, and are not run again. */
  runDir: string | undefined;
  start: number;
}

/** One measure of a cell's pending trials: their total, and each one's expected part of it. */
interface Prediction {
  total: Estimate;
  ofTask(task: string): number;
}

interface ArmForecast {
  arm: Arm;
  pending: Trial[];
  evidence: Evidence;
  time: Prediction | undefined;
  cost: Record<ForcedWindow, Prediction> | undefined;
}

interface Timeline {
  duration: Duration;
  /** The trials that fall in a peak at the expected pace, and then at either end of its range. */
  atPeak: Set<Trial>[];
}

export async function forecastPlan(plan: Plan, { from, runDir, start }: ForecastOptions): Promise<Forecast> {
  const resumed = foldersOf(runDir);
  const histories = resumed.map((dir) => historyToResume(plan, dir, runDir));
  const isPending = ({ id }: Trial): boolean =>
    histories.every(({ latest }) => (latest.get(id)?.status ?? "error") === "error");
  const pending = [...interleave(plan)].filter(isPending);
  const evidence = await readEvidence(plan, [...from, ...resumed], start);
  const arms = [...evidence].map(([arm, found]) =>
    forecastArm(
      arm,
      pending.filter((trial) => trial.arm === arm),
      found,
    ),
  );

  const planned = timeline(plan, arms, pending, start);
  const other = otherTimeline(plan, arms, pending, start);
  const atPeak = plan.window === "off-peak" ? [new Set<Trial>()] : planned?.atPeak;
  const cells = arms.map((it) => cellForecast(it, atPeak));
  const paying = cells.flatMap(({ cost }) => (cost?.currency ? [cost] : []));
  const costs = groupBy(paying, ({ currency }) => [currency]).map(totalCosts);
  const unknown_cells = cells.filter(({ cost }) => !cost).length;
  const [any, offPeak] = plan.window === "any" ? [planned, other] : [other, planned];
  return {
    starts_at: new Date(start).toISOString(),
    confidence: CONFIDENCE,
    trials: pending.length,
    scripted: cells.some(({ basis }) => basis?.scripted),
    cells,
    costs,
    unknown_cells,
    duration: { any: any?.duration ?? null, off_peak: offPeak?.duration ?? null },
    // A judge spends from the budget, and is in no cell.
    budget: checkBudget(plan, histories, costs, unknown_cells > 0 || plan.judge !== undefined),
  };
}

/** Refuses a folder that `run` would refuse. */
function historyToResume(plan: Plan, dir: string, home = dir): History {
  const manifest = readManifest(dir);
  const history = readHistory(dir, manifest);
  nextManifest(manifest.shard && dir !== home ? shardOf(plan, manifest.shard, home) : plan, dir, manifest, history);
  return history;
}

function forecastArm(arm: Arm, pending: Trial[], evidence: Evidence): ArmForecast {
  const counts = new Map(groupBy(pending, ({ task }) => [task.name]).map((it) => [it[0].task.name, it.length]));
  const nothing: Prediction = { total: NOTHING, ofTask: () => 0 };
  const predict = (measure: (sample: Sample) => number | null | undefined): Prediction | undefined => {
    if (pending.length === 0) return nothing;
    if ("lack" in evidence) return undefined;
    const known = evidence.samples.filter((it) => typeof measure(it) === "number");
    if (known.length === 0) return undefined;
    const groups = groupBy(known, ({ task }) => [task]);
    const seen = new Map(groups.map((group) => [group[0].task, group.map((it) => Number(measure(it)))]));
    const total = predictTotal(seen, counts);
    // Nothing says how far one suite is from another.
    return { total: evidence.basis.other_tasks ? { ...total, range: null } : total, ofTask: expectation(seen) };
  };
  const isFree = !arm.link && !arm.harness.adapter.unmetered;
  const costAt = (window: ForcedWindow) => (isFree ? nothing : predict((it) => it.cost?.[window]));
  const [peak, offPeak] = [costAt("peak"), costAt("off-peak")];
  const isPayable = isFree || pending.length === 0 || ("currency" in evidence && evidence.currency !== null);
  const cost = isPayable && peak && offPeak ? { peak, "off-peak": offPeak } : undefined;
  return { arm, pending, evidence, time: predict((it) => it.wall_ms), cost };
}

function timeline(plan: Plan, arms: ArmForecast[], pending: Trial[], start: number): Timeline | undefined {
  if (arms.some(({ time }) => !time)) return undefined;
  const times = new Map(arms.map(({ arm, time }) => [arm, time]));
  const play = (end?: "low" | "high") => {
    const durationOf = ({ arm, task }: Trial): number => {
      const { total = NOTHING, ofTask } = times.get(arm) ?? {};
      const scale = end && total.range ? total.range[end] / total.estimate : 1;
      return (ofTask?.(task.name) ?? 0) * scale;
    };
    return simulate(plan, pending, durationOf, start);
  };
  const { elapsedMs, waitingMs, atPeak } = play();
  const hasRange = arms.every(({ time }) => time?.total.range);
  const [fast, slow] = hasRange ? [play("low"), play("high")] : [];
  const duration = {
    estimate: elapsedMs,
    range: fast && slow ? { low: fast.elapsedMs, high: slow.elapsedMs } : null,
    waiting_ms: waitingMs,
    ends_at: new Date(start + elapsedMs).toISOString(),
  };
  return { duration, atPeak: fast && slow ? [atPeak, fast.atPeak, slow.atPeak] : [atPeak] };
}

/** Under the `window` that the plan does not use, which may not fit its tasks. */
function otherTimeline(plan: Plan, arms: ArmForecast[], pending: Trial[], start: number): Timeline | undefined {
  try {
    return timeline({ ...plan, window: plan.window === "any" ? "off-peak" : "any" }, arms, pending, start);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function cellForecast(forecast: ArmForecast, atPeak: Timeline["atPeak"] | undefined): CellForecast {
  const { arm, pending, evidence, time, cost } = forecast;
  const found = "lack" in evidence ? undefined : evidence;
  const lack = "lack" in evidence ? evidence.lack : `its trials have no known ${cost ? "time" : "price or usage"}`;
  return {
    ...arm.cell,
    trials: pending.length,
    basis: found?.basis ?? null,
    unknown: time && cost ? null : lack,
    cost: cost
      ? {
          currency: found?.currency ?? null,
          peak: cost.peak.total,
          off_peak: cost["off-peak"].total,
          scheduled: scheduledCost(cost, pending, atPeak),
        }
      : null,
    trial_ms: time?.total ?? null,
  };
}

/** Without a schedule it is known only where the window makes no difference. */
function scheduledCost(
  { peak, "off-peak": offPeak }: Record<ForcedWindow, Prediction>,
  pending: Trial[],
  atPeak: Timeline["atPeak"] | undefined,
): Estimate | null {
  if (peak.total.estimate === offPeak.total.estimate) return peak.total;
  const paces = (atPeak ?? []).map((dear) => {
    const part = ({ total, ofTask }: Prediction, isPeak: boolean): [Estimate, number] => {
      const amount = sum(pending.filter((it) => dear.has(it) === isPeak).map(({ task }) => ofTask(task.name)));
      return [total, amount && amount / total.estimate];
    };
    return weightedSum([part(peak, true), part(offPeak, false)]);
  });
  const [expected] = paces;
  if (!expected?.range) return expected ?? null;
  const ends = paces.flatMap(({ range }) => (range ? [range.low, range.high] : []));
  return { ...expected, range: { low: Math.min(...ends), high: Math.max(...ends) } };
}

function totalCosts(cells: [Costs, ...Costs[]]): Costs {
  const total = (parts: Estimate[]): Estimate => weightedSum(parts.map((part) => [part, 1]));
  const scheduled = cells.flatMap((it) => it.scheduled ?? []);
  return {
    currency: cells[0].currency,
    peak: total(cells.map((it) => it.peak)),
    off_peak: total(cells.map((it) => it.off_peak)),
    scheduled: scheduled.length === cells.length ? total(scheduled) : null,
  };
}

function checkBudget({ budget }: Plan, histories: History[], costs: Costs[], isPartial: boolean): BudgetCheck | null {
  if (!budget) return null;
  const spent = sum(histories.map(({ spend }) => spend.get(budget.currency)?.charged.toNumber() ?? 0));
  const left = Math.max(0, Number(budget.amount) - spent);
  const cost = costs.find(({ currency }) => currency === budget.currency);
  const least = cost?.scheduled ?? cost?.off_peak ?? NOTHING;
  const most = cost?.scheduled ?? cost?.peak ?? NOTHING;
  let verdict: BudgetCheck["verdict"] = "unknown";
  if (least.range && least.range.low > left) verdict = "short";
  else if (least.estimate > left) verdict = "likely-short";
  else if (most.range && !isPartial) verdict = most.range.high <= left ? "enough" : "may-fall-short";
  return { spent, left, verdict };
}
