import { formatCoverage, formatPassRate } from "../../analysis/wording.ts";
import type { ShownCell } from "../shown-cells.ts";
import { type Chart, type Figure, finished, NOTHING_GRADED, percentChannel } from "./figure.ts";
import { intervalChart } from "./rows.ts";

export function passRates(cells: ShownCell[]): Figure {
  const about = { name: "pass-rates", heading: "Pass rates" };
  if (!cells.some((cell) => cell.pass_rate)) return { ...about, caption: NOTHING_GRADED, charts: [] };
  const rows = cells.map((cell) => ({
    label: cell.label,
    interval: cell.pass_rate,
    figures: [cell.pass_rate ? formatPassRate(cell.pass_rate) : "no data", ...formatCoverage(cell)].join(", "),
    link: { cell: cell.id },
  }));
  const chart: Chart = (canvas) =>
    finished(intervalChart(rows, percentChannel("Pass rate, with 95% interval"), canvas), cells, canvas);
  const caption =
    "The mean over tasks, with its 95% interval for tasks like these. Errors are left out. " +
    "Overlap between two intervals is not a test of their difference.";
  return { ...about, caption, charts: [chart] };
}
