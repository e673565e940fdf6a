import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { LOGS, type Log, parseRow } from "./columns.ts";
import { JsonlAppender, type Line, readLines, wholeLength } from "./jsonl.ts";
import { FORMAT_VERSION, type Manifest } from "./manifest.ts";
import { isPack } from "./pack/format.ts";
import type { AttemptRecord, RequestRecord, ToolCallRecord } from "./record.ts";
import { keyOf, type RegradeRecord, regradesUnder, withRegrade } from "./regrades.ts";

const MANIFEST = "run.json";
const MANIFEST_DRAFT = ".run.json.draft";
const LOCK = ".lock";
/** What a folder may hold and still count as empty. */
const LEFTOVERS = [LOCK, MANIFEST_DRAFT, ".DS_Store", "lost+found"];

export function logPath(dir: string, log: Log): string {
  return join(dir, `${log}.jsonl`);
}

/** Where one attempt's files are. A trial's id is one file name. */
export function attemptPath(dir: string, trial: string, attempt: number): string {
  if (/^\.{0,2}$|[/\\]/.test(trial)) throw new InputError(`${dir}: the trial id "${trial}" is not a file name.`);
  return join(dir, "trials", trial, String(attempt));
}

export function isRunFolder(dir: string): boolean {
  return existsSync(join(dir, MANIFEST));
}

export function readManifest(dir: string): Manifest {
  if (!isRunFolder(dir)) {
    const lack = isPack(dir) ? "it is a pack, so `harnessgrid unpack` it first" : `it holds no ${MANIFEST}`;
    const reason = existsSync(dir) ? lack : "there is no such folder";
    throw new InputError(`${dir}: not a run folder: ${reason}.`);
  }
  const file = join(dir, MANIFEST);
  let manifest: Manifest | null;
  try {
    manifest = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new InputError(`${file}: cannot be read: ${messageOf(error)}.`);
  }
  if (typeof manifest?.format === "number" && manifest.format > FORMAT_VERSION) {
    throw new InputError(
      `${file}: this run has format ${manifest.format}, and this harnessgrid reads up to ${FORMAT_VERSION}. Upgrade harnessgrid.`,
    );
  }
  if (manifest?.format !== FORMAT_VERSION || !Array.isArray(manifest.cells) || !manifest.models || !manifest.tasks) {
    throw new InputError(`${dir}: not a run folder: its ${MANIFEST} is not one that harnessgrid wrote.`);
  }
  return manifest;
}

/** Every attempt, in the order written, with the grade that the scores use. Needs no lock. */
export function* readAttempts(dir: string): Generator<AttemptRecord> {
  const regraded = regrader(dir);
  for (const record of readAttemptsAsRun(dir)) yield regraded(record);
}

export function* readAttemptsAsRun(dir: string): Generator<AttemptRecord> {
  for (const line of readLines(logPath(dir, "attempts"))) yield parseLine(dir, "attempts", line) as AttemptRecord;
}

export function hasRegrades(dir: string): boolean {
  return Boolean(statSync(logPath(dir, "regrades"), { throwIfNoEntry: false })?.size);
}

export function* readRegrades(dir: string): Generator<RegradeRecord> {
  for (const line of readLines(logPath(dir, "regrades"))) yield parseLine(dir, "regrades", line) as RegradeRecord;
}

/** Gives a line of the attempts' log the grade that counts now. */
export function regrader(dir: string): (record: AttemptRecord) => AttemptRecord {
  if (!hasRegrades(dir)) return (record) => record;
  const inForce = regradesUnder(readRegrades(dir), readManifest(dir).tasks);
  return (record) => withRegrade(record, inForce.get(keyOf(record)));
}

/** The latest line of each request. Needs no lock. It reads twice, so as to hold a number per request, not a row. */
export function* readRequests(dir: string, fromByte = 0): Generator<RequestRecord> {
  const file = logPath(dir, "requests");
  const length = wholeLength(file);
  const latestByAttempt = new Map<string, number[]>();
  const replaced = new Set<number>();
  for (const line of readLines(file, length, fromByte)) {
    const { trial, attempt, request } = parseLine(dir, "requests", line, fromByte > 0) as RequestRecord;
    const key = `${attempt} ${trial}`;
    const latest = latestByAttempt.get(key) ?? [];
    const earlier = latest[request];
    if (earlier) replaced.add(earlier);
    latest[request] = line.number;
    latestByAttempt.set(key, latest);
  }
  for (const line of readLines(file, length, fromByte)) if (!replaced.has(line.number)) yield JSON.parse(line.text);
}

/** Throws for the first damaged line of a log. */
export function checkLog(dir: string, log: Log): void {
  for (const line of readLines(logPath(dir, log))) parseLine(dir, log, line);
}

function parseLine(dir: string, log: Log, { number, text }: Line, isFromMiddle = false): unknown {
  try {
    return parseRow(log, text);
  } catch (error) {
    // This throws, with the line's true number.
    if (isFromMiddle) checkLog(dir, log);
    const place = `${logPath(dir, log)}:${number}`;
    throw new InputError(`${place}: this line is damaged: ${messageOf(error)}. Repair it or delete it.`);
  }
}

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
        for (const log of LOGS) writer.#log(log);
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

  appendRequest(record: RequestRecord): void {
    this.#log("requests").append(record);
  }

  appendToolCall(record: ToolCallRecord): void {
    this.#log("tool_calls").append(record);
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
    const log = this.#logs.get(name) ?? new JsonlAppender(logPath(this.dir, name));
    this.#logs.set(name, log);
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
