import { Database } from "../results/database.ts";
import { refuseRunFirst } from "./operands.ts";
import { print, printJson } from "./print.ts";
import { type Column, table } from "./table.ts";

/** Rows times columns. This many already print as some 150 MB. */
const MAX_VALUES = 5_000_000;

export async function printRows(query: string, runs: string[], { json }: { json?: boolean }): Promise<void> {
  refuseRunFirst(query, runs, 'sql "QUERY"');
  const { columns, rows } = await Database.over(runs, (database) => database.query(query, MAX_VALUES));
  if (json) return printJson(rows);
  const headings = columns.map(
    ({ name, isNumeric }): Column => ({ heading: name, align: isNumeric ? "right" : "left" }),
  );
  const cells = rows.map((row) => columns.map(({ name }) => textOf(row[name])));
  print(table(headings, cells));
}

function textOf(value: unknown): string {
  if (value === null) return "NULL";
  return typeof value === "string" ? value : JSON.stringify(value);
}
