import { closeSync, existsSync, mkdirSync, openSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { LOGS, type Log } from "./columns.ts";
import { JsonlAppender } from "./jsonl.ts";
import type { Manifest } from "./manifest.ts";
import type { AttemptRecord, RequestRecord } from "./record.ts";
import type { RegradeRecord } from "./regrades.ts";
import { attemptPath, isRunFolder, logPath, MANIFEST, readManifest } from "./run-folder.ts";
import { expandFile } from "./stored/compress.ts";

const MANIFEST_DRAFT = ".run.json.draft";
const LOCK = ".lock";
/** What a folder may hold and still count as empty. */
const LEFTOVERS = [LOCK, MANIFEST_DRAFT, ".DS_Store", "lost+found"];

/** The one writer of a run folder. Save the manifest before appending: without it the folder is not a run. */
export class RunWriter {
  readonly dir: string;
  /** Node's recursive mkdir of a relative path never returns once the current folder has been deleted. */
  readonly #absoluteDir: string;
  #manifest: Manifest | undefined;
  #lock: number | undefined;
  readonly #logs = new Map<Log, JsonlAppender>();

  private constructor(dir: string, lock: number) {
    this.dir = dir;
    this.#absoluteDir = resolve(dir);
    this.#lock = lock;
  }

  /** Creates the folder or resumes it. The kernel holds the lock, so it ends with its process and moves with the folder. */
  static async open(dir: string): Promise<RunWriter> {
    const { tryLock } = await import("fs-native-extensions");
    const lock = openLockFile(dir);
    const writer = new RunWriter(dir, lock);
    try {
      if (!tryLock(lock)) {
        throw new InputError(`${dir}: another harnessgrid is writing this run. Wait for it, or choose another folder.`);
      }
      if (isRunFolder(dir)) {
        writer.#manifest = readManifest(dir);
        // Opening a log cuts its torn end. One that is compressed is left so until there is something to add.
        for (const log of LOGS) if (existsSync(logPath(dir, log))) writer.#log(log);
      }
      return writer;
    } catch (error) {
      writer.close();
      throw error;
    }
  }

  /** Undefined until a new run saves its first. */
  get manifest(): Manifest | undefined {
    return this.#manifest;
  }

  saveManifest(manifest: Manifest): void {
    const draft = join(this.dir, MANIFEST_DRAFT);
    writeFileSync(draft, `${JSON.stringify(manifest, null, 2)}\n`, { flush: true });
    renameSync(draft, join(this.dir, MANIFEST));
    this.#manifest = manifest;
  }

  appendAttempt(record: AttemptRecord): void {
    this.#log("attempts").append(record);
  }

  appendRegrade(record: RegradeRecord): void {
    this.#log("regrades").append(record);
  }

  /** Expands the log now. Left to the first request, that would hold up every trial while its clock runs. */
  expectRequests(): void {
    expandFile(logPath(this.dir, "requests"));
  }

  appendRequest(record: RequestRecord): void {
    this.#log("requests").append(record);
  }

  /** For an attempt that nothing on record has the number of. A runner killed at its start may have left files. */
  emptyAttemptDir(trial: string, attempt: number): string {
    rmSync(attemptPath(this.#absoluteDir, trial, attempt), { recursive: true, force: true });
    return this.attemptDir(trial, attempt);
  }

  /** Makes the folder for one attempt's files. */
  attemptDir(trial: string, attempt: number): string {
    const path = attemptPath(this.#absoluteDir, trial, attempt);
    mkdirSync(path, { recursive: true });
    return path;
  }

  close(): void {
    for (const log of this.#logs.values()) log.close();
    this.#logs.clear();
    if (this.#lock !== undefined) closeSync(this.#lock);
    this.#lock = undefined;
  }

  #log(name: Log): JsonlAppender {
    if (this.#lock === undefined) throw new Error(`${this.dir}: the run folder is closed`);
    let log = this.#logs.get(name);
    if (!log) {
      expandFile(logPath(this.dir, name));
      log = new JsonlAppender(logPath(this.dir, name));
      this.#logs.set(name, log);
    }
    return log;
  }
}

/** Leaves nothing in a folder that it refuses. */
function openLockFile(dir: string): number {
  try {
    mkdirSync(dir, { recursive: true });
    const names = readdirSync(dir);
    if (names.includes(MANIFEST)) readManifest(dir);
    else if (names.some((name) => !LEFTOVERS.includes(name))) {
      throw new InputError(`${dir}: this folder is not empty and is not a run. Choose a new or empty folder.`);
    }
    return openSync(join(dir, LOCK), "a");
  } catch (error) {
    if (error instanceof InputError) throw error;
    const isFile = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new InputError(`${dir}: cannot be a run folder: ${isFile ? "it is a file" : messageOf(error)}.`);
  }
}
