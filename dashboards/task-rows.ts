import type { Counts } from "../analysis/cells.ts";
import { gradedIn, mean, rateOf } from "../analysis/pass-rate.ts";
import type { ShownCell } from "./shown-cells.ts";

export interface TaskRow {
  task: string;
  /** One for each cell, and undefined where the cell was not meant to try it. */
  results: (Counts | undefined)[];
  /** Of the cells that have a grade for it. */
  rates: number[];
  /** Their mean. */
  rate: number | null;
}

/** The easiest first. `oracle` and `nop` test a task, so they have no say in how hard it is unless they are alone. */
export function taskRows(cells: ShownCell[]): TaskRow[] {
  const hasModel = cells.some(({ model }) => model !== "none");
  const byTask = new Map<string, TaskRow["results"]>();
  for (const [column, cell] of cells.entries()) {
    for (const counts of cell.tasks) {
      const results = byTask.get(counts.task) ?? cells.map(() => undefined);
      results[column] = counts;
      byTask.set(counts.task, results);
    }
  }
  return Array.from(byTask, ([task, results]) => {
    const rates = results.flatMap((it, column) =>
      it && gradedIn(it) > 0 && !(hasModel && cells[column]?.model === "none") ? rateOf(it) : [],
    );
    return { task, results, rates, rate: rates.length > 0 ? mean(rates) : null };
  }).sort((a, b) => (b.rate ?? -1) - (a.rate ?? -1) || a.task.localeCompare(b.task, "en", { numeric: true }));
}

export const TASK_FILTERS: Record<string, { name: string; keeps: (row: TaskRow) => boolean }> = {
  all: { name: "All", keeps: () => true },
  failed: { name: "Failed", keeps: ({ results }) => results.some((it) => it?.failed) },
  errors: { name: "Errors", keeps: ({ results }) => results.some((it) => it?.errors) },
  different: { name: "Different only", keeps: ({ rates }) => rates.some((rate) => rate !== rates[0]) },
  nobody: { name: "Nobody solves", keeps: ({ rate }) => rate === 0 },
  everybody: { name: "Everybody solves", keeps: ({ rate }) => rate === 1 },
};

export function countsInWords({ passed, failed, errors, planned }: Counts): string {
  const parts = { passed, failed, "ended in an error": errors, "not run": planned - passed - failed - errors };
  return Object.entries(parts)
    .flatMap(([words, count]) => (count > 0 ? `${count} ${words}` : []))
    .join(", ");
}
