import type { CellResults } from "../../analysis/cells.ts";
import { historiesOf } from "../../analysis/compare/curves.ts";
import { findCell, type ShownCell } from "../shown-cells.ts";
import { type Chart, type Figure, finished, SHAPES, sentences } from "./figure.ts";
import { lineChart } from "./lines.ts";

/** One figure for each model that is in several runs. */
export function histories(
  cells: ShownCell[],
  results: CellResults[],
  hasSameTasks: boolean,
): (Figure & { model: string })[] {
  const caption = sentences(
    "Its pass rate in each run, the earliest first.",
    !hasSameTasks && "The runs differ in their tasks, so a change may come from those.",
  );
  return historiesOf(results).flatMap(({ model, runs, lines }, index) => {
    const series = lines.map((line, at) => ({
      name: `${line[0]?.harness} · ${line[0]?.profile}`,
      accent: at < SHAPES.length ? at : undefined,
      points: line.flatMap((name) => {
        const cell = findCell(cells, name);
        return cell?.pass_rate ? { cell, column: runs.findIndex(({ run }) => run === cell.run) } : [];
      }),
    }));
    const shown = series.flatMap(({ points }) => points.map(({ cell }) => cell));
    const columns = runs.map(({ run, at }) => [run, Number.isNaN(at) ? "" : new Date(at).toISOString().slice(0, 10)]);
    const chart: Chart = (canvas) =>
      finished(
        lineChart({ title: model, columns, series, hasIntervals: true }, canvas),
        shown,
        canvas,
        "Upright lines are 95% intervals.",
      );
    const about = { name: `history-${index + 1}`, heading: "History over runs" };
    return shown.length > 0 ? { ...about, model, caption, charts: [chart] } : [];
  });
}
