import { formatCount, percent } from "../../analysis/formats.ts";
import { sum } from "../../analysis/stats/moments.ts";
import type { CellSummary } from "../../analysis/summary.ts";
import { labelInWords } from "../../analysis/wording.ts";
import { groupBy } from "../../support/group.ts";
import type { ShownCell } from "../shown-cells.ts";
import { type Figure, finished } from "./figure.ts";
import { shadedGrid } from "./shaded-grid.ts";

type LabelCount = CellSummary["labels"][number];

/** Failures before errors, and the commonest first. */
export function labelCounts(cells: CellSummary[]): LabelCount[] {
  return groupBy(
    cells.flatMap(({ labels }) => labels),
    (it) => [it.status, it.label],
  )
    .map((own) => ({ ...own[0], trials: sum(own.map(({ trials }) => trials)) }))
    .sort((a, b) => b.status.localeCompare(a.status) || b.trials - a.trials);
}

export function failureLabels(cells: ShownCell[]): Figure {
  const about = { name: "failures", heading: "Labels by cell" };
  const columns = labelCounts(cells).map(labelInWords);
  if (columns.length === 0) return { ...about, caption: "No trial failed.", charts: [] };
  const counts = cells.flatMap((cell, row) =>
    cell.labels.map((it) => ({ ...it, cell, row, share: it.trials / (cell.passed + cell.failed + cell.errors) })),
  );
  const most = Math.max(...counts.map(({ share }) => share));
  const boxes = counts.map(({ cell, row, share, ...it }) => ({
    row,
    column: columns.indexOf(labelInWords(it)),
    share: share / most,
    text: formatCount(it.trials),
    tip: `${cell.label}\n${labelInWords(it)}: ${formatCount(it.trials)}, or ${percent(share)}% of its trials`,
    link: { cell: cell.id, label: it.label },
  }));
  const grid = { rows: cells.map(({ label }) => label), columns, boxes };
  return {
    ...about,
    caption: "Trials that did not pass, shaded by their share of the cell's trials.",
    charts: [(canvas) => finished(shadedGrid(grid, canvas), cells, canvas)],
  };
}
