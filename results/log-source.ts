import { hash, randomUUID } from "node:crypto";
import { closeSync, existsSync, fstatSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type DuckDBConnection, quotedString } from "@duckdb/node-api";
import { InputError, isSystemError, messageOf } from "../support/errors.ts";
import { temporaryPrefix } from "../support/temporary.ts";
import { COLUMNS, KEYS, type RecordTable } from "./columns.ts";
import { lengthOfWholeLines, toLine } from "./jsonl.ts";
import { checkLog, logPath } from "./run-folder.ts";
import type { Run } from "./runs.ts";
import { chunksOf } from "./stored/bytes.ts";
import { openStored, type Stored, stampOf } from "./stored/open.ts";
import { readToolCalls, stampOfTranscripts } from "./tool-calls.ts";

/** Fewer bytes than this are parsed in a tenth of a second. More are parsed once, into Parquet. */
const CACHE_FROM_BYTES = 2 ** 25;
let mayWriteCache = true;

/** From here on, this process writes no cache into a run folder. It still reads one that is there. */
export function leaveRunsUntouched(): void {
  mayWriteCache = false;
}

/**
 * One run's part of one table, as SQL. A query that cannot read it as it is fails with an error that names `path`, and
 * `prepare` or `recover` then makes it readable. So only the tables that a query touches cost anything.
 */
export class LogSource {
  readonly table: RecordTable;
  readonly #run: Run;
  /** For `tool_calls`, the log of the attempts whose transcripts hold them. */
  readonly #log: Stored;
  /** DuckDB can read it where it lies. */
  readonly #isPlain: boolean;
  #cache: string | undefined;
  /** A copy or the cache. DuckDB reads through descriptors, because it would take `*`, `?` and `[` in a path for a glob. */
  #standIn: number | undefined;
  #reads: "nothing" | "log" | "copy" | "cache" = "nothing";
  /** DuckDB's buffers grow with the longest line that it must be ready for, and only a tool's output is ever longer. */
  #maxLineBytes = 2 ** 24;

  /** Undefined when the run has no rows of that table. */
  static open(run: Run, table: RecordTable): LogSource | undefined {
    const path = logPath(run.dir, table === "tool_calls" ? "attempts" : table);
    const log = openStored(path);
    if (log?.size) return new LogSource(run, table, log, table !== "tool_calls" && log.file === path);
    log?.close();
    return undefined;
  }

  private constructor(run: Run, table: RecordTable, log: Stored, isPlain: boolean) {
    [this.table, this.#run, this.#log, this.#isPlain] = [table, run, log, isPlain];
    if (table === "requests") this.#lookForCache(stampOf(log));
    if (this.isWaiting && isPlain && !this.#isWorthCaching(log.size)) this.#reads = "log";
  }

  /** It needs `prepare` before a query can read it. */
  get isWaiting(): boolean {
    return this.#reads === "nothing";
  }

  get select(): string {
    const types = Object.entries(COLUMNS[this.table]);
    const run = `SELECT ${quotedString(this.#run.run)} AS run`;
    if (this.isWaiting) {
      // Every column fails, so that no filter can empty the table first.
      const failure = `error('"${this.#path}" is not prepared')`;
      return `${run}, ${types.map(([name, type]) => `${failure}::${type} AS "${name}"`)} FROM range(1) WHERE ${failure}`;
    }
    const select = `${run}, ${types.map(([name]) => `"${name}"`).join(", ")}`;
    const cached = `FROM read_parquet('${this.#path}')`;
    if (this.table !== "requests") {
      return this.#reads === "cache" ? `${select} ${cached}` : `${select} FROM ${this.#json} WHERE ${this.#check}`;
    }
    const key = KEYS.requests.join(", ");
    if (this.#reads === "cache") {
      return `${select} ${cached} WHERE file_row_number IN (SELECT max(file_row_number) ${cached} GROUP BY ${key})`;
    }
    return `${select} FROM ${this.#json} WITH ORDINALITY WHERE ${this.#check}
      QUALIFY row_number() OVER (PARTITION BY ${key} ORDER BY ordinality DESC) = 1`;
  }

  caused(error: unknown): boolean {
    return new RegExp(`${this.#path}\\b`).test(messageOf(error));
  }

  async prepare(connection: DuckDBConnection): Promise<void> {
    // A run that is being copied can have its log before its transcripts.
    if (this.table === "tool_calls") this.#lookForCache(`${stampOf(this.#log)} ${stampOfTranscripts(this.#run.dir)}`);
    if (!this.isWaiting) return;
    if (this.#isPlain) this.#reads = "log";
    else this.#copy();
    if (!this.#isWorthCaching(fstatSync(this.#standIn ?? this.#log.fd).size)) return;
    // A folder that cannot take a cache is only slower, and a fault in the log comes up again without one.
    await this.#writeCache(this.#cache as string, connection).catch(() => {});
  }

  /**
   * DuckDB can refuse every bad line or ignore every one, and only a torn last line may be ignored. So a log is read
   * strictly where it lies and, when that fails, again from a copy without its torn end. A second failure is damage.
   */
  recover(error: unknown): void {
    if (this.#reads === "log") {
      this.#copy();
      return;
    }
    if (this.table !== "tool_calls") checkLog(this.#run.dir, this.table);
    const origin = this.table === "tool_calls" ? `the transcripts of ${this.#run.dir}` : this.#log.file;
    const place = this.#reads === "cache" ? dirname(this.#cache as string) : origin;
    throw new InputError(messageOf(error).replace(this.#path, () => place));
  }

  close(): void {
    this.#log.close();
    if (this.#standIn !== undefined) closeSync(this.#standIn);
  }

  get #path(): string {
    return `/dev/fd/${this.#standIn ?? this.#log.fd}`;
  }

  get #json(): string {
    const types = Object.entries(COLUMNS[this.table]).map(([name, type]) => `"${name}": '${type}'`);
    return `read_json('${this.#path}', format = 'newline_delimited', columns = {${types.join(", ")}},
      maximum_object_size = ${this.#maxLineBytes})`;
  }

  /** DuckDB would read `{}` or `null` as a row of nulls. */
  get #check(): string {
    const lacksKey = KEYS[this.table].map((name) => `"${name}" IS NULL`).join(" OR ");
    return `CASE WHEN ${lacksKey} THEN error('a line of "${this.#path}" has no key') ELSE true END`;
  }

  async #writeCache(cache: string, connection: DuckDBConnection): Promise<void> {
    const folder = resolve(dirname(cache));
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    const draft = join(folder, randomUUID());
    // DuckDB keeps a group of rows in memory whatever its bytes, and with several threads all that wait for their turn.
    const hasLongRows = this.table === "tool_calls";
    try {
      if (hasLongRows) await connection.run("SET threads = 1");
      await connection.run(`COPY (FROM ${this.#json} WHERE ${this.#check}) TO ${quotedString(draft)}
        (FORMAT parquet, PRESERVE_ORDER true${hasLongRows ? ", ROW_GROUP_SIZE 4096" : ""})`);
      this.#switchTo(openSync(draft, "r"), "cache");
      renameSync(draft, cache);
    } finally {
      // Half a cache would keep a disk full that a runner may need.
      rmSync(draft, { force: true });
      if (hasLongRows) await connection.run("RESET threads");
    }
  }

  /** The table's whole lines, as plain text. The copy has no name once it is open, so nothing stays behind. */
  #copy(): void {
    const path = temporaryPath();
    const [writer, reader] = [openSync(path, "wx", 0o600), openSync(path, "r")];
    rmSync(path);
    try {
      if (this.table === "tool_calls") this.#writeToolCalls(writer);
      else for (const chunk of chunksOf(this.#log, 0, lengthOfWholeLines(this.#log))) writeFileSync(writer, chunk);
    } catch (error) {
      closeSync(reader);
      throw isSystemError(error)
        ? new InputError(`${this.#run.dir}: cannot expand ${this.table} into ${dirname(path)}: ${error.message}.`)
        : error;
    } finally {
      closeSync(writer);
    }
    this.#switchTo(reader, "copy");
  }

  #writeToolCalls(fd: number): void {
    for (const call of readToolCalls(this.#run.dir)) {
      const line = Buffer.from(toLine(call));
      this.#maxLineBytes = Math.max(this.#maxLineBytes, line.length);
      writeFileSync(fd, line);
    }
  }

  /** Any change to the state or to the columns changes the name, so a stale cache is never read. */
  #lookForCache(state: string): void {
    const name = hash("sha256", state + JSON.stringify(COLUMNS[this.table]));
    this.#cache = join(this.#run.dir, `.${this.table}-cache`, `${name}.parquet`);
    if (existsSync(this.#cache)) this.#switchTo(openSync(this.#cache, "r"), "cache");
  }

  #isWorthCaching(bytes: number): boolean {
    return bytes >= CACHE_FROM_BYTES && mayWriteCache && this.#cache !== undefined;
  }

  #switchTo(fd: number, reads: "copy" | "cache"): void {
    if (this.#standIn !== undefined) closeSync(this.#standIn);
    [this.#standIn, this.#reads] = [fd, reads];
  }
}

export function temporaryPath(): string {
  return temporaryPrefix() + randomUUID();
}
