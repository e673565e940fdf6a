import stringWidth from "string-width";
import { inert } from "../support/inert.ts";

export interface Column {
  heading: string;
  align?: "left" | "right";
}

/** One line, or several from top to bottom. A line break inside a string is shown as `\n` and never starts a row. */
export type TableCell = string | string[];

/** ASCII and the signs that our own figures use. Measuring any other text takes 30 ms to set up. */
const NARROW = /^[ -~·×–−≥≤¥€£…]*$/;

/** Aligns by the width that a terminal gives each character. A column given by its heading alone is aligned left. */
export function table(headings: (string | Column)[], rows: TableCell[][]): string {
  const columns = headings.map((it): Column => (typeof it === "string" ? { heading: it } : it));
  const lines = [columns.map((it) => it.heading), ...rows.flatMap(linesOf)].map((line) =>
    line.map((raw) => {
      if (NARROW.test(raw)) return { text: raw, width: raw.length };
      const text = oneLine(raw);
      return { text, width: stringWidth(text) };
    }),
  );
  const widths = columns.map((_, index) => lines.reduce((most, line) => Math.max(most, line[index]?.width ?? 0), 0));
  const rule = widths.map((width) => ({ text: "─".repeat(width), width }));
  return lines
    .toSpliced(1, 0, rule)
    .map((line) =>
      line
        .map(({ text, width }, index) => {
          const isRight = columns[index]?.align === "right";
          const padding = !isRight && index === line.length - 1 ? "" : " ".repeat((widths[index] ?? 0) - width);
          return isRight ? padding + text : text + padding;
        })
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

function linesOf(row: TableCell[]): string[][] {
  const cells = row.map((cell) => [cell].flat());
  const length = Math.max(1, ...cells.map((cell) => cell.length));
  return Array.from({ length }, (_, line) => cells.map((cell) => cell[line] ?? ""));
}

function oneLine(text: string): string {
  return inert(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}
