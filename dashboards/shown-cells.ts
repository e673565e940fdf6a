import { type CellName, keyOf } from "../analysis/cells.ts";
import { labelsAmong } from "../analysis/select.ts";
import type { CellSummary, Summary } from "../analysis/summary.ts";

/** What a reader must know of a result before quoting it. */
export const MARKS = {
  scripted: "from no real model",
  imported: "run and graded by another tool, with costs as it reported them",
  unmetered: "cost and tokens unknown",
  "model-graded": "a model gave the grades",
};
export type Mark = keyof typeof MARKS;

export interface ShownCell extends CellSummary {
  /** Its place in `summary.cells`. */
  index: number;
  /** Names it in a URL, and stays the same while a run goes on. */
  id: string;
  /** What tells it from the others, as in the terminal, and the marks that not all of them have. */
  label: string;
  marks: Mark[];
}

const shown = new WeakMap<Summary, ShownCell[]>();

/** The one order in which cells are shown: the highest pass rate first. */
export function shownCells(summary: Summary): ShownCell[] {
  const cells = shown.get(summary) ?? rank(summary);
  shown.set(summary, cells);
  return cells;
}

function rank({ cells, runs }: Summary): ShownCell[] {
  const labelOf = labelsAmong(cells);
  const common = commonMarks(cells.map((cell) => ({ ...cell, marks: marksOf(cell) })));
  return cells
    .map((cell, index) => {
      const marks = marksOf(cell);
      const own = marks.filter((mark) => !common.includes(mark));
      const names = [cell.model, cell.harness, cell.profile, ...(runs.length > 1 ? [cell.run] : [])];
      const id = names.map((name) => name.replace(/[\\,]/g, "\\$&")).join();
      return { ...cell, index, id, marks, label: labelOf(cell) + (own.length > 0 ? ` [${own.join(", ")}]` : "") };
    })
    .sort((a, b) => (b.pass_rate?.estimate ?? -1) - (a.pass_rate?.estimate ?? -1));
}

function marksOf(cell: CellSummary): Mark[] {
  const has: Record<Mark, unknown> = {
    scripted: cell.scripted,
    imported: cell.bill.imported,
    unmetered: cell.bill.unmetered_attempts,
    "model-graded": cell.model_graded,
  };
  return (Object.keys(MARKS) as Mark[]).filter((mark) => has[mark]);
}

/** The marks that every cell has. One that calls no model is not held against `scripted`. */
export function commonMarks(cells: { model: string; marks: Mark[] }[]): Mark[] {
  return [...new Set(cells.flatMap(({ marks }) => marks))].filter((mark) =>
    cells.every(({ model, marks }) => marks.includes(mark) || (mark === "scripted" && model === "none")),
  );
}

/** Joins figures that name a cell to that cell, in the order of the cells. */
export function withCells<Row extends CellName>(cells: ShownCell[], rows: Row[]): { cell: ShownCell; row: Row }[] {
  const byKey = new Map(rows.map((row) => [keyOf(row), row]));
  return cells.flatMap((cell) => {
    const row = byKey.get(keyOf(cell));
    return row ? { cell, row } : [];
  });
}

export function findCell(cells: ShownCell[], name: CellName): ShownCell | undefined {
  return cells.find((cell) => keyOf(cell) === keyOf(name));
}
