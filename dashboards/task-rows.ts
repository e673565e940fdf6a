import type { Counts } from "../analysis/cells.ts";
import { unfinished } from "../analysis/cells.ts";
import { counted, formatCount } from "../analysis/formats.ts";
import { gradedIn, rateOf } from "../analysis/pass-rate.ts";
import { mean } from "../analysis/stats/moments.ts";
import type { ShownCell } from "./shown-cells.ts";

export interface TaskRow {
  task: string;
  /** One for each cell, and undefined where the cell was not meant to try it. */
  results: (Counts | undefined)[];
  /** Of the cells that have a grade for it. */
  rates: number[];
  /** Their mean. */
  rate: number | null;
  /** Where there are several cells, the grade of one says nothing of everybody or nobody. */
  hasQuorum: boolean;
}

/** The easiest first. `oracle` and `nop` test a task, so they have no say in how hard it is unless they are alone. */
export function taskRows(cells: ShownCell[]): TaskRow[] {
  const hasModel = cells.some(({ model }) => model !== "none");
  const quorum = Math.min(2, cells.filter(({ model }) => !hasModel || model !== "none").length);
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
    return { task, results, rates, rate: rates.length > 0 ? mean(rates) : null, hasQuorum: rates.length >= quorum };
  }).sort((a, b) => (b.rate ?? -1) - (a.rate ?? -1) || a.task.localeCompare(b.task, "en", { numeric: true }));
}

export const TASK_FILTERS: Record<string, { name: string; keeps: (row: TaskRow) => boolean }> = {
  all: { name: "All", keeps: () => true },
  failed: { name: "Failed", keeps: ({ results }) => results.some((it) => it?.failed) },
  errors: { name: "Errors", keeps: ({ results }) => results.some((it) => it?.errors) },
  different: { name: "Different only", keeps: ({ rates }) => rates.some((rate) => rate !== rates[0]) },
  nobody: { name: "Nobody solves", keeps: ({ rate, hasQuorum }) => hasQuorum && rate === 0 },
  everybody: { name: "Everybody solves", keeps: ({ rate, hasQuorum }) => hasQuorum && rate === 1 },
};

export function countsInWords(counts: Counts): string {
  const { passed, failed, errors } = counts;
  const parts = { passed, failed, "ended in an error": errors, "not run": unfinished(counts) };
  return Object.entries(parts)
    .flatMap(([words, count]) => (count > 0 ? `${count} ${words}` : []))
    .join(", ");
}

export function tasksInWords(rows: TaskRow[], [first, another]: ShownCell[]): string[] {
  const count = (filter: string): string => {
    const { length } = rows.filter((row) => TASK_FILTERS[filter]?.keeps(row));
    return length > 0 ? formatCount(length) : "none";
  };
  const tasks = counted(rows.length, "task");
  const ungraded = rows.filter(({ rate }) => rate === null).length;
  if (ungraded === rows.length) return [`No trial of the ${tasks} has a grade.`];
  const compared = rows.filter(({ hasQuorum }) => hasQuorum).length;
  const lone = rows.length - ungraded - compared;
  const gaps = [
    ...(lone > 0 ? [`Only one cell has a grade on ${counted(lone, "task")}.`] : []),
    ...(ungraded > 0 ? [`No trial is graded on ${counted(ungraded, "task")}.`] : []),
  ];
  const [everybody, nobody] = [count("everybody"), count("nobody")];
  if (!another)
    return [`Of ${tasks}, ${first?.label} solves ${everybody} every time, and fails ${nobody} every time.`, ...gaps];
  if (compared === 0) return [`None of the ${tasks} has a grade in two cells.`, ...gaps];
  return [
    `The cells differ on ${count("different")} of ${counted(compared, "task")}.`,
    `Tasks that everybody solves: ${everybody}. Tasks that nobody solves: ${nobody}.`,
    ...gaps,
  ];
}
