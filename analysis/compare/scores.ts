import { groupBy } from "../../support/group.ts";
import { type CellName, type CellResults, nameOf, type TaskResult } from "../cells.ts";
import { type Coverage, coverageOf } from "../missing.ts";
import { gradedIn, type PassesInK, type PassRate, passesInK, passRate } from "../pass-rate.ts";
import { boundedMean, type Interval, plainMean } from "../stats/intervals.ts";
import { tallyOf } from "../stats/tally.ts";

const CURVE_LENGTH = 10;

export interface CellScore extends CellName {
  scripted: boolean;
  model_graded: boolean;
  imported: boolean;
  unmetered: boolean;
  pass_rate: PassRate | null;
  coverage: Coverage;
}

export interface Arm extends CellScore {
  /** What tells it from the others of its group. */
  label: string;
  /** The mean over tasks of the mean reward. Null unless every graded trial has one. */
  mean_reward: Interval | null;
  /** For k from 1 to 10, as far as its repeats go, and for the comparison's own k. */
  passes_in_k: PassesInK[];
  slices: { slice: string; pass_rate: PassRate | null }[];
}

export function scoreOf(cell: CellResults): CellScore {
  const tasks = [...cell.tasks.values()];
  const { scripted, unmetered, model_graded } = cell;
  const marks = { scripted, model_graded, unmetered, imported: Boolean(cell.source.manifest.imported) };
  return { ...nameOf(cell), ...marks, pass_rate: passRate(tasks), coverage: coverageOf(tasks) };
}

export function armOf(cell: CellResults, label: string, k: number, sliceOf: (task: string) => string | undefined): Arm {
  const tasks = [...cell.tasks.values()];
  const length = Math.min(
    CURVE_LENGTH,
    tasks.reduce((most, it) => Math.max(most, gradedIn(it)), 0),
  );
  const ks = new Set([...Array.from({ length }, (_, index) => index + 1), k]);
  const sliced = [...cell.tasks].map(([task, result]) => ({ slice: sliceOf(task), result }));
  const slices = sliced.some((it) => it.slice !== undefined) ? groupBy(sliced, (it) => [it.slice]) : [];
  return {
    label,
    ...scoreOf(cell),
    mean_reward: meanReward(tasks),
    passes_in_k: [...ks].flatMap((it) => passesInK(tasks, it) ?? []),
    slices: slices
      .map((group) => ({ slice: group[0].slice ?? "(none)", pass_rate: passRate(group.map((it) => it.result)) }))
      .sort((a, b) => (a.slice < b.slice ? -1 : 1)),
  };
}

function meanReward(tasks: TaskResult[]): Interval | null {
  const graded = tasks.filter((it) => gradedIn(it) > 0);
  const rewards = graded.flatMap((it) => it.reward ?? []);
  if (rewards.length === 0 || rewards.length < graded.length) return null;
  return rewards.every((it) => it >= 0 && it <= 1)
    ? boundedMean(tallyOf(rewards), 0, 1, 0.95)
    : plainMean(rewards, 0.95);
}
