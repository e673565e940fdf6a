// A data set's rows, from JSONL (gzipped or not), a JSON array, CSV or Parquet.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import type { z } from "zod";
import { jsonLines, MAX_SOURCE_MEBIBYTES, parseJson, readSource } from "../../results/import/json-files.ts";
import { type Loose, objectOf } from "../../results/import/loose.ts";
import { parseCsv } from "../../support/csv.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { checked } from "../../support/schema.ts";

export interface Row<Value = Loose> {
  place: string;
  value: Value;
}

/** `expected` are the headings by which a CSV file's own are found. */
export async function readRows(file: string, expected: string[]): Promise<Row[]> {
  if (/\.parquet$/i.test(file)) return readParquet(file);
  const text = /\.gz$/i.test(file) ? readGzipped(file) : readSource(file);
  const isCsv = /\.[ct]sv(\.gz)?$/i.test(file);
  if (!isCsv && /^\s*\[/.test(text)) return numbered(file, parseJson(text, file) as unknown[]);
  if (/\.(nd)?jsonl?(\.gz)?$/i.test(file) || (!isCsv && /^\s*(\{|$)/.test(text))) return [...jsonLines(text, file)];
  const { headings, rows } = parseCsv(text.replace(/\r\n?/g, "\n"), file, expected);
  const twice = headings.find((heading, index) => heading && headings.indexOf(heading) < index);
  if (twice) throw new InputError(`${file}: two columns are headed "${twice}".`);
  return rows.map(({ place, cells }) => ({
    place,
    value: Object.fromEntries(headings.map((heading, column) => [heading, cells[column]])),
  }));
}

export async function readCheckedRows<Schema extends z.ZodObject>(
  file: string,
  schema: Schema,
): Promise<Row<z.output<Schema>>[]> {
  const rows = await readRows(file, Object.keys(schema.shape));
  return rows.map(({ place, value }) => ({ place, value: checked(schema, value, () => place) }));
}

function numbered(file: string, values: unknown[]): Row[] {
  return values.map((value, index) => ({ place: `${file}, row ${index + 1}`, value: objectOf(value) }));
}

function readGzipped(file: string): string {
  try {
    const bytes = gunzipSync(readFileSync(file), { maxOutputLength: MAX_SOURCE_MEBIBYTES * 2 ** 20 });
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw new InputError(`${file}: cannot be read: ${messageOf(error)}.`);
  }
}

/** Columns of bytes, such as HLE's previews, are left out. */
async function readParquet(file: string): Promise<Row[]> {
  const { DuckDBInstance, quotedIdentifier } = await import("@duckdb/node-api");
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  try {
    // DuckDB takes a path as a pattern.
    const literal = [file.replace(/[*?[]/g, "[$&]")];
    const shape = await connection.runAndReadAll("FROM read_parquet(?) LIMIT 0", literal);
    const names = shape.columnNames().filter((_, index) => !String(shape.columnType(index)).includes("BLOB"));
    const columns = names.map(quotedIdentifier).join();
    const all = await connection.runAndReadAll(`SELECT ${columns} FROM read_parquet(?)`, literal);
    return numbered(file, all.getRowObjectsJson());
  } catch (error) {
    throw new InputError(`${file}: cannot be read as Parquet: ${messageOf(error).split("\n")[0]}`);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
