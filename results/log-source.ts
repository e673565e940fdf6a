import { createHash, randomUUID } from "node:crypto";
import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  truncateSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type DuckDBConnection, quotedString } from "@duckdb/node-api";
import { InputError, messageOf } from "../support/errors.ts";
import { temporaryPrefix } from "../support/temporary.ts";
import { COLUMNS, KEYS, type Log } from "./columns.ts";
import { wholeLength } from "./jsonl.ts";
import { checkLog, logPath } from "./run-folder.ts";
import type { Run } from "./runs.ts";

/** DuckDB's buffers grow with the longest line that it must be ready for, and only a tool's output is ever long. */
const MAX_LINE_BYTES: Record<Log, number> = {
  attempts: 2 ** 24,
  requests: 2 ** 24,
  regrades: 2 ** 24,
  tool_calls: 2 ** 28,
};

/** A smaller log of requests is parsed in a tenth of a second. A larger one is parsed once, into Parquet. */
const CACHE_FROM_BYTES = 2 ** 25;
const CACHE_FOLDER = ".requests-cache";
let mayWriteCache = true;

/** From here on, this process writes no cache into a run folder. It still reads one that is there. */
export function leaveRunsUntouched(): void {
  mayWriteCache = false;
}

/**
 * One log of one run, as SQL. A query that cannot read it as it is fails with an error that names `path`, and `recover`
 * then makes it readable. So only the logs that a query touches cost anything.
 */
export class LogSource {
  readonly log: Log;
  readonly #run: Run;
  readonly #file: string;
  /** DuckDB reads through a descriptor, because it would take `*`, `?` and `[` in a path for a glob. */
  #fd: number;
  #reads: "log" | "copy" | "cache" = "log";
  #cacheToWrite: string | undefined;

  constructor(run: Run, log: Log) {
    this.log = log;
    this.#run = run;
    this.#file = logPath(run.dir, log);
    this.#fd = openSync(this.#file, "r");
    const { ino, size, mtimeNs, ctimeNs } = fstatSync(this.#fd, { bigint: true });
    if (log !== "requests" || size < CACHE_FROM_BYTES) return;
    // Any change to the log or to the columns changes the name, so a stale cache is never read.
    const state = `${ino} ${size} ${mtimeNs} ${ctimeNs} ${JSON.stringify(COLUMNS[log])}`;
    const cache = join(run.dir, CACHE_FOLDER, `${createHash("sha256").update(state).digest("hex")}.parquet`);
    if (existsSync(cache)) this.#switchTo(cache, "cache");
    else if (mayWriteCache) this.#cacheToWrite = cache;
  }

  get select(): string {
    const columns = Object.keys(COLUMNS[this.log]).map((name) => `"${name}"`);
    const select = `SELECT ${quotedString(this.#run.run)} AS run, ${columns.join(", ")}`;
    const key = KEYS[this.log].join(", ");
    if (this.#reads === "cache") {
      const lines = `FROM read_parquet('${this.#path}')`;
      return `${select} ${lines} WHERE file_row_number IN (SELECT max(file_row_number) ${lines} GROUP BY ${key})`;
    }
    if (this.log !== "requests") return `${select} FROM ${this.#json} WHERE ${this.#check}`;
    const check = this.#cacheToWrite ? `error('"${this.#path}" has no cache yet')` : this.#check;
    return `${select} FROM ${this.#json} WITH ORDINALITY WHERE ${check}
      QUALIFY row_number() OVER (PARTITION BY ${key} ORDER BY ordinality DESC) = 1`;
  }

  caused(error: unknown): boolean {
    return messageOf(error).includes(`"${this.#path}"`);
  }

  /**
   * DuckDB can refuse every bad line or ignore every one, and only a torn last line may be ignored. So a log is read
   * strictly where it lies and, when that fails, again from a copy without its torn end. A second failure is damage.
   */
  async recover(error: unknown, connection: DuckDBConnection): Promise<void> {
    const cache = this.#cacheToWrite;
    this.#cacheToWrite = undefined;
    if (cache) {
      // A folder that cannot take a cache is only slower, and a fault in the log comes up again without one.
      await this.#writeCache(cache, connection).catch(() => {});
    } else if (this.#reads === "log") {
      this.#copyWholeLines();
    } else {
      checkLog(this.#run.dir, this.log);
      const file = this.#reads === "cache" ? join(this.#run.dir, CACHE_FOLDER) : this.#file;
      throw new InputError(messageOf(error).replace(this.#path, () => file));
    }
  }

  close(): void {
    closeSync(this.#fd);
  }

  get #path(): string {
    return `/dev/fd/${this.#fd}`;
  }

  get #json(): string {
    const types = Object.entries(COLUMNS[this.log]).map(([name, type]) => `"${name}": '${type}'`);
    return `read_json('${this.#path}', format = 'newline_delimited', columns = {${types.join(", ")}},
      maximum_object_size = ${MAX_LINE_BYTES[this.log]})`;
  }

  /** DuckDB would read `{}` or `null` as a row of nulls. */
  get #check(): string {
    const lacksKey = KEYS[this.log].map((name) => `"${name}" IS NULL`).join(" OR ");
    return `CASE WHEN ${lacksKey} THEN error('a line of "${this.#path}" has no key') ELSE true END`;
  }

  async #writeCache(cache: string, connection: DuckDBConnection): Promise<void> {
    const folder = resolve(dirname(cache));
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    const draft = join(folder, randomUUID());
    await connection.run(
      `COPY (FROM ${this.#json} WHERE ${this.#check}) TO ${quotedString(draft)} (FORMAT parquet, PRESERVE_ORDER true)`,
    );
    this.#switchTo(draft, "cache");
    renameSync(draft, cache);
  }

  /** The copy has no name once it is open, so nothing stays behind. */
  #copyWholeLines(): void {
    const copy = temporaryPath();
    try {
      const length = wholeLength(this.#file);
      copyFileSync(this.#file, copy, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      chmodSync(copy, 0o600);
      truncateSync(copy, length);
      this.#switchTo(copy, "copy");
    } finally {
      rmSync(copy, { force: true });
    }
  }

  #switchTo(file: string, reads: "copy" | "cache"): void {
    const fd = openSync(file, "r");
    this.close();
    this.#fd = fd;
    this.#reads = reads;
  }
}

export function temporaryPath(): string {
  return temporaryPrefix() + randomUUID();
}
