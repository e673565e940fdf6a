// What adding or removing one plugin did, against the profile that it was added to or removed from.
import type { Profile } from "../../profiles/types.ts";
import { type CellName, type CellResults, keyOf, nameOf } from "../cells.ts";
import { profileOf } from "../set-up.ts";
import type { Paired } from "../stats/intervals.ts";
import { mean } from "../stats/moments.ts";
import { longTailedRatio, type Ratio } from "../stats/ratio.ts";
import { ALPHA, type PairTest, testPairs } from "./pairs.ts";

/** Means over a task's graded trials, and null when unknown. */
export interface TaskUsage {
  tokens: number | null;
  /** At the off-peak tariff, so that the hour of a trial is no part of an effect. */
  cost: number | null;
  /** The tokens that the model read in a trial's first request. */
  opening: number | null;
}

export interface CellUsage {
  currency: string | null;
  /** Some request has no final usage. */
  is_partial: boolean;
  tasks: (TaskUsage & { task: string })[];
}

/** A trial's mean in each arm, over the tasks that both have graded, and their ratio with its 95% interval. */
export interface Change {
  base: number;
  changed: number;
  ratio: Ratio;
}

/** Every figure is the changed profile against its base. The cell named is the changed one. */
export interface Ablation extends CellName, NonNullable<Profile["ablation"]> {
  scripted: boolean;
  /** Holm's correction covers the ablations alone. */
  pass_rate: PairTest;
  tokens: Change | null;
  cost: Change | null;
  currency: string | null;
  /** In one of the arms some request has no final usage, so `tokens` and `cost` leave something out. */
  is_partial: boolean;
  /** How much longer the first request is, and so every one that repeats it, as the provider counted. */
  tokens_per_request: number | null;
}

function ablationOf(cell: CellResults): Profile["ablation"] {
  return profileOf(cell).ablation as Profile["ablation"];
}

/** Each changed cell with its base in the same run. */
export function ablationPairs(cells: CellResults[]): Paired<CellResults>[] {
  const byKey = new Map(cells.map((cell) => [keyOf(cell), cell]));
  return cells.flatMap((cell): Paired<CellResults>[] => {
    const profile = ablationOf(cell)?.base;
    const base = profile === undefined ? undefined : byKey.get(keyOf({ ...cell, profile }));
    return base ? [[cell, base]] : [];
  });
}

export function ablationsOf(cells: CellResults[], usage: Record<string, CellUsage> = {}): Ablation[] {
  return testPairs(ablationPairs(cells)).map(({ cells: [changed, base], ...pass_rate }) => {
    const [ofChanged, ofBase] = [usage[keyOf(changed)], usage[keyOf(base)]];
    const baseTasks = new Map(ofBase?.tasks.map((it) => [it.task, it]));
    const shared = (ofChanged?.tasks ?? []).flatMap((task): Paired<TaskUsage>[] => {
      const other = baseTasks.get(task.task);
      return other ? [[task, other]] : [];
    });
    const added = shared.flatMap(([a, b]) => (a.opening === null || b.opening === null ? [] : a.opening - b.opening));
    return {
      ...{ ...nameOf(changed), ...(ablationOf(changed) as NonNullable<Profile["ablation"]>) },
      scripted: changed.scripted,
      pass_rate,
      tokens: changeIn(shared, "tokens"),
      cost: changeIn(shared, "cost"),
      currency: ofBase?.currency ?? null,
      is_partial: Boolean(ofChanged?.is_partial || ofBase?.is_partial),
      tokens_per_request: added.length > 0 ? mean(added) : null,
    };
  });
}

function changeIn(tasks: Paired<TaskUsage>[], figure: "tokens" | "cost"): Change | null {
  const [changed = [], base = []] = ([0, 1] as const).map((arm) => tasks.flatMap((task) => task[arm][figure] ?? []));
  if (changed.length < tasks.length || base.length < tasks.length) return null;
  const ratio = longTailedRatio(changed, base, 1 - ALPHA);
  return ratio && { base: mean(base), changed: mean(changed), ratio };
}
