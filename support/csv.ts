import { CsvError, parse } from "csv-parse/sync";
import { InputError } from "./errors.ts";

export interface CsvRow {
  place: string;
  cells: string[];
}

const DELIMITERS = [",", ";", "\t", "|"];
/** How many lines a title and notes may take above the headings. */
const MAX_PREAMBLE_LINES = 50;

/** `Input Tokens`, `inputTokens` and `input_tokens` are one heading. */
export function plainHeading(heading: string): string {
  return heading
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** The line and the delimiter that give most of the `expected` headings are taken as the table's. */
export function parseCsv(text: string, file: string, expected: string[]): { headings: string[]; rows: CsvRow[] } {
  const lines = text.split(/\r\n?|\n/, MAX_PREAMBLE_LINES);
  const candidates = lines.flatMap((line, index) =>
    DELIMITERS.map((delimiter) => {
      const headings = line.split(delimiter).map(plainHeading);
      const known = expected.filter((name) => headings.includes(plainHeading(name)));
      return { index, delimiter, score: line.trim() ? known.length + headings.length / 1000 : -1 };
    }),
  );
  const { index, delimiter } = candidates.reduce((best, it) =>
    Math.floor(it.score) > Math.floor(best.score) || (it.index === best.index && it.score > best.score) ? it : best,
  );
  const body = text.replace(new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n?|\\n)){${index}}`), "");

  const rows: CsvRow[] = [];
  try {
    parse(body, {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      on_record: (cells: string[], { lines: line }) => {
        if (cells.some(Boolean)) rows.push({ place: `${file}:${line + index}`, cells });
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new InputError(
      `${file}:${Number(error.lines) + index}: this is not CSV: ${error.message.split(" at line")[0]}.`,
    );
  }
  const headings = rows.shift()?.cells ?? [];
  const long = rows.find(({ cells }) => cells.slice(headings.length).some(Boolean));
  if (long) {
    throw new InputError(
      `${long.place}: this row has ${long.cells.length} cells under ${headings.length} headings. Put quotes around a cell that holds "${delimiter}".`,
    );
  }
  // Files that were joined end to end repeat their headings.
  return {
    headings,
    rows: rows.filter(({ cells }) => cells.some((cell, column) => cell !== (headings[column] ?? ""))),
  };
}
