// Cells that differ in one ordered thing: the effort that they asked for, or the date of their run.
import { LABELS } from "../../profiles/types.ts";
import { groupBy } from "../../support/group.ts";
import type { CellResults } from "../cells.ts";
import { profileOf } from "../set-up.ts";

export const EFFORTS = ["none", "off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** Sorts levels of effort from the least, after all other names. */
export function byEffort(a: string, b: string): number {
  return EFFORTS.indexOf(a) - EFFORTS.indexOf(b);
}

export interface EffortPoint {
  cell: CellResults;
  effort: string;
}

/** Each curve is one model in one harness and run, under profiles that differ in nothing but effort. Least first. */
export function effortCurves(cells: CellResults[]): EffortPoint[][] {
  const points = cells.flatMap((cell) => {
    const { description, effort, options, ...all } = profileOf(cell);
    const rest = Object.entries(all).filter(([key]) => !LABELS.includes(key));
    const { reasoning_effort, ...otherOptions } = (options ?? {}) as Record<string, unknown>;
    // An imported table has only a profile's name.
    const named = cell.source.manifest.imported && cell.profile.replace(/^(reasoning_)?effort=/, "");
    const level = String(effort ?? reasoning_effort ?? named).toLowerCase();
    return EFFORTS.includes(level) ? { cell, effort: level, others: [rest, otherOptions] } : [];
  });
  return groupBy(points, ({ cell, others }) => [cell.run, cell.model, cell.harness, others])
    .filter((curve) => curve.some(({ effort }) => effort !== curve[0].effort))
    .map((curve) => curve.map(({ cell, effort }) => ({ cell, effort })).sort((a, b) => byEffort(a.effort, b.effort)));
}

export interface History {
  model: string;
  /** The runs that hold it, the earliest first. `at` is in epoch milliseconds. */
  runs: { run: string; at: number }[];
  /** Its cells of one harness and profile, in that order. Those that ran only once are left out, unless all did. */
  lines: CellResults[][];
}

/** One for each model that is in several runs. A run is dated by its trials, since an import is made long after. */
export function historiesOf(cells: CellResults[]): History[] {
  const dateOf = ({ started, source }: CellResults): number => started?.first ?? Date.parse(source.manifest.created_at);
  const dated = cells.filter(({ model }) => model !== "none").sort((a, b) => dateOf(a) - dateOf(b));
  return groupBy(dated, (cell) => [cell.model])
    .map((own) => {
      const byRun = groupBy(own, (cell) => [cell.run]);
      const lines = groupBy(byRun.flat(), (cell) => [cell.harness, cell.profile]);
      const repeated = lines.filter((line) => line.length > 1);
      return {
        model: own[0].model,
        runs: byRun.map(([first]) => ({ run: first.run, at: dateOf(first) })),
        lines: repeated.length > 0 ? repeated : lines,
      };
    })
    .filter(({ runs }) => runs.length > 1);
}
