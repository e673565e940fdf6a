import {
  type DuckDBConnection,
  DuckDBInstance,
  type DuckDBResultReader,
  type Json,
  quotedString,
} from "@duckdb/node-api";
import { InputError, messageOf } from "../support/errors.ts";
import { COLUMNS, type Log, RECORD_TABLES, type RecordTable } from "./columns.ts";
import { toJsonValue } from "./json-values.ts";
import { LogSource, temporaryPath } from "./log-source.ts";
import { regradedAttemptsSql, regradesSql } from "./regrades.ts";
import { hasRegrades } from "./run-folder.ts";
import { distinctRuns, type Run, readRuns } from "./runs.ts";

export interface QueryResult {
  /** A repeated name gets a suffix, so that no column is lost from a row. */
  columns: { name: string; isNumeric: boolean }[];
  rows: Record<string, Json>[];
}

const TRIALS_VIEW = `
  CREATE OR REPLACE VIEW trials AS
  SELECT *, count(*) OVER (PARTITION BY run, trial) AS attempts FROM attempts WHERE forked_from IS NULL
  QUALIFY label IS DISTINCT FROM 'interrupted'
    AND row_number() OVER (PARTITION BY run, trial ORDER BY label IS DISTINCT FROM 'interrupted' DESC, attempt DESC) = 1`;

const FORKS_VIEW = "CREATE OR REPLACE VIEW forks AS FROM attempts WHERE forked_from IS NOT NULL";

/** No figure is made from these, and they are half of a request's bytes. `load` leaves them out. */
const REQUEST_DETAILS = `raw_usage, conversation, protocol, upstream_protocol, sent_model, effort, temperature, top_p,
  max_output_tokens, returned_model, fingerprint, stop_reason, error, queued_ms, first_token_ms`;

const WRITES_AND_GOES_ON = /(^|;|\*\/)\s*(COPY|COMMIT)\b[^;]*;\s*\S/im;

/** So that no string nears the longest that JavaScript allows. */
const PAGE_ROWS = 10_000;

/** Run folders, or a database that is open over some, so that several answers can come from one reading of them. */
export type Runs = string[] | Database;

/** An in-memory DuckDB over run folders. The tables are views, so a query reads only the logs and columns it names. */
export class Database {
  readonly runs: Run[];
  /** As `runs`, with an entry for each shard. */
  readonly folders: Run[];
  readonly #instance: DuckDBInstance;
  readonly #connection: DuckDBConnection;
  readonly #sources: LogSource[] = [];
  readonly #loaded = new Set<RecordTable>();

  private constructor(runs: Run[], instance: DuckDBInstance, connection: DuckDBConnection) {
    this.runs = distinctRuns(runs);
    this.folders = runs;
    this.#instance = instance;
    this.#connection = connection;
  }

  /** Opens the runs for the length of `use`. It takes no lock, so they may still be running. */
  static async over<Result>(dirs: Runs, use: (database: Database) => Promise<Result>): Promise<Result> {
    if (dirs instanceof Database) return use(dirs);
    const runs = readRuns(dirs);
    const instance = await DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
      enable_external_file_cache: "false",
      temp_directory: temporaryPath(),
    });
    const database = new Database(runs, instance, await instance.connect());
    try {
      database.#openSources();
      await database.#connection.run("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'");
      await database.#createViews();
      return await use(database);
    } finally {
      database.#close();
    }
  }

  /** The result of the last statement. A fault in the SQL is an InputError with DuckDB's message. */
  async query(sql: string, maxValues = Infinity): Promise<QueryResult> {
    const reader = await this.#readOnce(sql).catch((error) => {
      throw new InputError(messageOf(error).replace(/^Failed to extract statements: /, ""));
    });
    if (reader.columnCount === 0) throw new InputError("the query is empty.");
    if (reader.currentRowCount * reader.columnCount > maxValues) {
      throw new InputError(
        `the result has ${reader.currentRowCount} rows, too many to print. Add a LIMIT, or write it to a file: COPY (…) TO 'rows.csv'.`,
      );
    }
    const types = reader.columnTypes();
    const columns = reader.deduplicatedColumnNames().map((name, index) => ({
      name,
      isNumeric: /^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*)$/.test(String(types[index])),
    }));
    return { columns, rows: reader.convertRowObjects(toJsonValue) };
  }

  /** Reads a log once and for all, so that the queries that follow are quick and agree while a run goes on. */
  async load(log: Log): Promise<void> {
    if (this.#loaded.has(log)) return;
    const columns = log === "requests" ? `* EXCLUDE (${REQUEST_DETAILS})` : "*";
    await this.query(`CREATE TABLE loaded_${log} AS SELECT ${columns} FROM ${log}`);
    this.#loaded.add(log);
    await this.#createViews();
  }

  /** The rows of a query whose shape the caller knows. */
  async rows<Row>(sql: string): Promise<Row[]> {
    return (await this.query(sql)).rows as Row[];
  }

  /** As `rows` and several times faster, for many rows that hold only text, flags and finite numbers. */
  async plainRows<Row>(sql: string): Promise<Row[]> {
    const pages = await this.rows<{ json: string }>(`
      SELECT to_json(list(row))::VARCHAR AS json
      FROM (SELECT row, row_number() OVER () // ${PAGE_ROWS} AS page FROM (${sql}) AS row) GROUP BY page ORDER BY page`);
    return pages.flatMap(({ json }) => JSON.parse(json));
  }

  /** What a script has written to a file cannot be rolled back, so it must not have to start afresh. */
  async #readOnce(sql: string): Promise<DuckDBResultReader> {
    if (WRITES_AND_GOES_ON.test(sql)) {
      // `trials` and `forks` are made of the attempts.
      const named = RECORD_TABLES.filter((table) => table === "attempts" || sql.toLowerCase().includes(table));
      for (const table of named) await this.#read(`SELECT count(*) FROM ${table}`);
    }
    return this.#read(sql);
  }

  /** The transaction lets several statements start afresh once a log has been made readable. */
  async #read(sql: string): Promise<DuckDBResultReader> {
    try {
      await this.#connection.run("BEGIN");
      // Without a list of values, DuckDB answers with the first SELECT of several.
      const reader = await this.#connection.runAndReadAll(sql, /;\s*\S/.test(sql) ? [] : undefined);
      await this.#connection.run("COMMIT");
      return reader;
    } catch (error) {
      // This fails only when the SQL has ended the transaction itself.
      await this.#connection.run("ROLLBACK").catch(() => {});
      const source = this.#sources.find((it) => it.caused(error));
      if (!source) throw error;
      // The other runs' parts of the table would each fail the query in turn.
      const waiting = this.#sources.filter((it) => it.isWaiting && it.table === source.table);
      if (source.isWaiting) for (const it of waiting) await it.prepare(this.#connection);
      else source.recover(error);
      await this.#createViews();
      return this.#read(sql);
    }
  }

  #openSources(): void {
    for (const run of this.folders) {
      for (const table of RECORD_TABLES) {
        const source = LogSource.open(run, table);
        if (source) this.#sources.push(source);
      }
    }
  }

  async #createViews(): Promise<void> {
    const hashes = this.folders
      .filter(({ dir }) => hasRegrades(dir))
      .flatMap(({ run, manifest }) =>
        Object.entries(manifest.tasks).map(([task, { hash }]) => `[${[run, task, String(hash)].map(quotedString)}]`),
      );
    const views = RECORD_TABLES.map((log) => {
      if (this.#loaded.has(log)) return `CREATE OR REPLACE VIEW ${log} AS FROM loaded_${log}`;
      const nulls = Object.entries(COLUMNS[log]).map(([name, type]) => `NULL::${type} AS "${name}"`);
      const empty = `SELECT NULL::VARCHAR AS run, ${nulls.join(", ")} WHERE false`;
      const selects = this.#sources.filter((source) => source.table === log).map((source) => source.select);
      const rows = selects.join(" UNION ALL ") || empty;
      if (log === "regrades") return `CREATE OR REPLACE VIEW ${log} AS ${regradesSql(rows, hashes)}`;
      return `CREATE OR REPLACE VIEW ${log} AS ${log === "attempts" && hashes.length > 0 ? regradedAttemptsSql(rows) : rows}`;
    });
    await this.#connection.run([...views, TRIALS_VIEW, FORKS_VIEW].join(";"));
  }

  #close(): void {
    this.#connection.closeSync();
    this.#instance.closeSync();
    for (const source of this.#sources) source.close();
  }
}
