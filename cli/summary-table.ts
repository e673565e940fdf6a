import type { Summary } from "../analysis/summary.ts";
import { caveats, FIVE_COLUMNS, markedLabel, nameLines, scriptedLines, totalsLine } from "../analysis/wording.ts";
import { table } from "./table.ts";

/** The closing table of a run. A cell takes several short lines, so that the five columns fit in 120 characters. */
export function summaryTable(summary: Summary): string {
  const rows = summary.cells.map((cell) => {
    const [label = "", ...rest] = nameLines(cell, summary);
    if (cell.model_graded) rest.push("[model-graded]");
    const heading = [markedLabel({ label, scripted: cell.scripted }), ...rest.map((line) => `  ${line}`)];
    return [heading, ...FIVE_COLUMNS.map(({ lines }) => lines(cell))];
  });
  return [
    table(["Cell", ...FIVE_COLUMNS], rows),
    "",
    totalsLine(summary),
    ...caveats(summary),
    ...scriptedLines(summary.cells),
  ].join("\n");
}
