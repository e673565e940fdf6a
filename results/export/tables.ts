import { quotedIdentifier, quotedString } from "@duckdb/node-api";
import { RECORD_TABLES } from "../columns.ts";
import type { Database } from "../database.ts";
import { FORMULA } from "../spreadsheet.ts";
import type { UnfinishedRow } from "../unfinished.ts";

const TABLES = ["trials", ...RECORD_TABLES] as const;
export type Table = (typeof TABLES)[number];

const UNFINISHED_TYPES: Record<keyof UnfinishedRow, string> = {
  ...{ run: "VARCHAR", model: "VARCHAR", harness: "VARCHAR", profile: "VARCHAR" },
  ...{ task: "VARCHAR", status: "VARCHAR", scripted: "BOOLEAN" },
};

const ORDER: Record<Table, string> = {
  trials: "ORDER BY run, model, harness, profile, task, repeat_index",
  attempts: "ORDER BY run, model, harness, profile, task, repeat_index, attempt",
  requests: "ORDER BY run, trial, attempt, request",
  tool_calls: "",
  regrades: "ORDER BY run, trial, attempt, regraded_at",
};

/** Each returns how many rows it wrote. `unfinished` are further rows of `trials`. */
export async function writeCsv(
  database: Database,
  table: Table,
  file: string,
  unfinished: UnfinishedRow[],
): Promise<number> {
  const columns = await database.rows<{ column_name: string; column_type: string }>(`DESCRIBE ${table}`);
  const cells = columns.map(({ column_name, column_type }) => {
    const name = quotedIdentifier(column_name);
    return `${csvCell(name, column_type)} AS ${name}`;
  });
  return copy(database, `SELECT ${cells.join(", ")} FROM (${rowsOf(table, unfinished)})`, file, "csv");
}

export function writeParquet(
  database: Database,
  table: Table,
  file: string,
  unfinished: UnfinishedRow[],
): Promise<number> {
  return copy(database, rowsOf(table, unfinished), file, "parquet");
}

/** Every table. The count is of trials. */
export async function writeDuckdb(database: Database, file: string): Promise<number> {
  // DuckDB 1.0 and later open this version of the format.
  await database.query(`ATTACH ${quotedString(file)} AS exported (TYPE duckdb, STORAGE_VERSION 'v1.0.0')`);
  for (const table of TABLES) await database.query(`CREATE TABLE exported.${table} AS FROM ${table} ${ORDER[table]}`);
  const [trials] = await database.rows<{ rows: number }>("SELECT count(*) AS rows FROM exported.trials");
  await database.query("DETACH exported");
  return trials?.rows ?? 0;
}

function rowsOf(table: Table, unfinished: UnfinishedRow[]): string {
  if (unfinished.length === 0) return `FROM ${table} ${ORDER[table]}`;
  const rows = `SELECT unnest(from_json(${quotedString(JSON.stringify(unfinished))}, '[${JSON.stringify(UNFINISHED_TYPES)}]'), recursive := true)`;
  return `FROM (FROM ${table} UNION ALL BY NAME ${rows}) ${ORDER[table]}`;
}

function csvCell(name: string, type: string): string {
  if (type === "VARCHAR")
    return `if(regexp_matches(${name}, ${quotedString(FORMULA.source)}), '''' || ${name}, ${name})`;
  if (type.startsWith("DECIMAL")) return `rtrim(rtrim(${name}::VARCHAR, '0'), '.')`;
  if (type.startsWith("TIMESTAMP")) return `strftime(${name}, '%Y-%m-%dT%H:%M:%S.%gZ')`;
  return type.startsWith("MAP") ? `to_json(${name})` : name;
}

async function copy(database: Database, select: string, file: string, format: string): Promise<number> {
  const [copied] = await database.rows<{ Count: number }>(
    `COPY (${select}) TO ${quotedString(file)} (FORMAT ${format})`,
  );
  return copied?.Count ?? 0;
}
