/** A verdict in words, which the terminal and Markdown both lay out. */
export interface Answer {
  /** Plain sentences, a line each. */
  headline: string[];
  sections: Section[];
  notes: string[];
}

export interface Section {
  title?: string;
  /** The first row holds the headings. A cell is one line, or several. */
  table?: (string | string[])[][];
  /** The table's columns from this one on are aligned right. */
  rightFrom?: number;
  items?: string[];
}

/** A table without the columns that no row fills. */
export function tableOf<Row>(
  rows: Row[],
  columns: Record<string, (row: Row) => string | string[] | undefined>,
): (string | string[])[][] {
  const filled = Object.entries(columns)
    .map(([heading, cell]) => [heading, ...rows.map((row) => cell(row) ?? "")])
    .filter((column) => column.slice(1).some((cell) => cell.length > 0));
  return Array.from({ length: rows.length + 1 }, (_, row) => filled.map((column) => column[row] ?? ""));
}
