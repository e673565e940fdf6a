import { InputError } from "../../support/errors.ts";
import { groupBy } from "../../support/group.ts";
import { suggest } from "../../support/suggest.ts";
import { CELL_AXES, type CellName, type CellResults, keyOf } from "../cells.ts";
import { type Confounds, confoundsOf } from "../confounds.ts";
import type { EarlyStop } from "../early-stop.ts";
import { readingsFor } from "../missing.ts";
import { gradedIn, type Outcomes } from "../pass-rate.ts";
import { type Axis, labelsAmong, selectCells, sharedTasks } from "../select.ts";
import type { ServedBy } from "../served-by.ts";
import { differenceOf, type Paired } from "../stats/intervals.ts";
import { type Settling, toSettle } from "../stats/power.ts";
import { type Ablation, ablationPairs, ablationsOf, type CellUsage } from "./ablation.ts";
import { type By, defaultBy, differOn, groupsBy, pairsOf } from "./groups.ts";
import { type Interaction, interactionsOf, ranked } from "./interaction.ts";
import { ALPHA, type PairTest, testPairs } from "./pairs.ts";
import { type Arm, armOf } from "./scores.ts";

/** Past this many pairs, only those with a group's first arm get their details. */
const FEW_PAIRS = 10;
/** An open question is about a gap of at least this much. */
const LEAST_GAP = 0.05;
const MAX_CELLS = 500;

export interface CompareOptions {
  /** Default: the one axis on which the cells differ, or else whole cells. */
  by?: By | undefined;
  /** Selectors. A cell that fits any of them is kept. */
  only?: string[] | undefined;
  /** A selector. The other cells are compared with this one alone. */
  baseline?: string | undefined;
  /** For pass@k and pass^k. Default: the fewest repeats that a cell planned. */
  k?: number | undefined;
  /** A key of the tasks' metadata. Default: `category`. */
  slice?: string | undefined;
}

export interface PairDetails extends Confounds {
  /** The tasks on which the two differ, a's largest win first. */
  flipped: { task: string; a: Outcomes; b: Outcomes }[];
  /** Set when the verdict is open. */
  to_settle: Settling | null;
}

export interface Pair extends PairTest {
  /** Labels of arms of the group. Unless b is the baseline, a has the higher pass rate. */
  a: string;
  b: string;
  details: PairDetails | null;
}

export interface Group {
  /** What its arms have in common. */
  held: Partial<Record<Axis, string>>;
  /** The highest pass rate first. */
  arms: Arm[];
  baseline: string | null;
  pairs: Pair[];
}

export interface Comparison {
  by: By;
  k: number;
  slice: string;
  /** How many pairs Holm's correction covers: those of all groups. */
  family: number;
  groups: Group[];
  /** The effect of each plugin that `ablate` added or removed. */
  ablations: Ablation[];
  interactions: Interaction[];
  early_stops: EarlyStop[];
}

/** All that a comparison needs from the runs. */
export interface Evidence {
  cells: CellResults[];
  servedBy: (cell: CellName) => ServedBy[];
  /** Of the cells of an ablation, by `keyOf`. */
  usage?: Record<string, CellUsage>;
  early_stops: EarlyStop[];
}

/** A cell of each run stands apart: runs are never pooled. It is pure, because the dashboard runs it in the browser. */
export function compareCells(
  { cells: all, servedBy, usage, early_stops }: Evidence,
  options: CompareOptions = {},
): Comparison {
  const kept = options.only?.flatMap((selector) => selectCells(all, selector, "--only"));
  const cells = all.filter((cell) => !cell.source.manifest.fork && (kept?.includes(cell) ?? true));
  if (cells.length > MAX_CELLS) {
    throw new InputError(`${cells.length} cells are too many to compare at once. Choose ${MAX_CELLS} with --only.`);
  }
  const ablated = options.by || options.baseline ? undefined : ablationLineUps(cells);
  const { by = ablated ? "profile" : defaultBy(cells), k = fewestRepeats(cells), slice = "category" } = options;
  const sliceOf = slicer(cells, slice, options.slice !== undefined);
  const { held, groups } = groupsBy(cells, by);
  const baselines = options.baseline === undefined ? undefined : selectCells(cells, options.baseline, "--baseline");
  const lineUps = ablated ?? groups.map((group) => lineUp(ranked(group), by, baselines));
  const tests = testPairs(lineUps.flatMap(({ pairs }) => pairs));
  if (tests.length === 0) throw new InputError(`--baseline: no other ${by} can be compared with it.`);
  if (tests.every(({ bounds }) => !bounds)) throw new InputError("The cells have no task in common to compare on.");

  const detailsOf = (pair: Paired<CellResults>, { verdict, difference }: PairTest): PairDetails => {
    const gap = Math.min(Math.max(Math.abs(difference?.estimate ?? 0), LEAST_GAP), 0.5);
    return {
      ...confoundsOf(...pair, by === "cell" ? CELL_AXES : [by], servedBy),
      flipped: flippedIn(pair),
      to_settle:
        verdict === "open" ? toSettle(readingsFor(pair).graded, gap, 1 - ALPHA / tests.length, "difference") : null,
    };
  };
  return {
    ...{ by, k, slice, family: tests.length },
    groups: lineUps.map(({ arms, baseline }): Group => {
      const label = labelsAmong(arms);
      const own = tests.filter(({ cells }) => cells.every((cell) => arms.includes(cell)));
      return {
        held: Object.fromEntries(held.map((axis) => [axis, arms[0]?.[axis]])),
        arms: arms.map((cell) => armOf(cell, label(cell), k, sliceOf)),
        baseline: baseline ? label(baseline) : null,
        pairs: own.map(({ cells: pair, ...test }) => {
          const isFeatured = tests.length <= FEW_PAIRS || baseline || pair[0] === arms[0];
          return {
            a: label(pair[0]),
            b: label(pair[1]),
            ...test,
            details: isFeatured ? detailsOf(pair, test) : null,
          };
        }),
      };
    }),
    ablations: ablationsOf(cells, usage),
    interactions: interactionsOf(cells),
    early_stops,
  };
}

interface LineUp {
  arms: CellResults[];
  baseline: CellResults | undefined;
  pairs: Paired<CellResults>[];
}

/** When the cells with a model are one run's ablation and nothing else, the question is each plugin's effect. */
function ablationLineUps(cells: CellResults[]): LineUp[] | undefined {
  const pairs = ablationPairs(cells);
  const ablated = new Set(pairs.flat());
  const isAll = cells.every((cell) => cell.run === cells[0]?.run && (ablated.has(cell) || cell.model === "none"));
  if (pairs.length === 0 || !isAll) return undefined;
  return groupBy(pairs, ([, base]) => [keyOf(base)]).map((own) => ({
    arms: ranked([...new Set(own.flat())]),
    baseline: own[0][1],
    pairs: own,
  }));
}

/** With no baseline every pair is tested, since the leader was picked by looking at them all. */
function lineUp(arms: CellResults[], by: By, baselines: CellResults[] | undefined): LineUp {
  const differing = (pairs: Paired<CellResults>[]): Paired<CellResults>[] => pairs.filter((it) => differOn(by, ...it));
  if (!baselines) return { arms, baseline: undefined, pairs: differing(pairsOf(arms)) };
  const [baseline, another] = arms.filter((cell) => baselines.includes(cell));
  if (baseline && another) {
    const label = labelsAmong(arms);
    throw new InputError(
      `--baseline: it fits both ${label(baseline)} and ${label(another)}. Add a comma and another name, or use --by.`,
    );
  }
  return { arms, baseline, pairs: baseline ? differing(arms.map((cell) => [cell, baseline])) : [] };
}

export function flippedIn([a, b]: Paired<CellResults>): PairDetails["flipped"] {
  const outcomes = ({ passed, failed }: Outcomes): Outcomes => ({ passed, failed });
  return sharedTasks(a, b)
    .filter(({ results }) => results.every((it) => gradedIn(it) > 0) && differenceOf(results) !== 0)
    .sort((one, other) => differenceOf(other.results) - differenceOf(one.results))
    .map(({ names, results }) => ({ task: names[0], a: outcomes(results[0]), b: outcomes(results[1]) }));
}

function fewestRepeats(cells: CellResults[]): number {
  let fewest = Infinity;
  for (const { tasks } of cells) for (const { planned } of tasks.values()) fewest = Math.min(fewest, planned);
  return Number.isFinite(fewest) ? fewest : 1;
}

/** A task is in the same slice in every run, so a run that knows its category speaks for one that does not. */
function slicer(cells: CellResults[], key: string, isAsked: boolean): (task: string) => string | undefined {
  const tasks = [...new Set(cells.map(({ source }) => source))].flatMap((run) => Object.entries(run.manifest.tasks));
  const slices = new Map<string, string>();
  for (const [task, { metadata = {} }] of tasks) {
    const value = Object.hasOwn(metadata, key) ? metadata[key] : null;
    if (value !== null && !slices.has(task))
      slices.set(task, typeof value === "string" ? value : JSON.stringify(value));
  }
  if (isAsked && slices.size === 0) {
    const keys = [...new Set(tasks.flatMap(([, { metadata = {} }]) => Object.keys(metadata)))];
    throw new InputError(`--slice: no task has "${key}" in its metadata. ${suggest(key, keys)}`.trim());
  }
  return (task) => slices.get(task);
}
