// Where a run's files are, and reading them. `RunWriter` writes them.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { type Log, parseRow } from "./columns.ts";
import { type Line, readLines, wholeLength } from "./jsonl.ts";
import { FORMAT_VERSION, type Manifest } from "./manifest.ts";
import type { AttemptRecord, RequestRecord } from "./record.ts";
import { keyOf, type RegradeRecord, regradesUnder, withRegrade } from "./regrades.ts";

export const MANIFEST = "run.json";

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

/** Names the runs that were probably meant: those in a folder or its `runs`, or beside a path that is no folder. */
function runsNear(path: string): string {
  const isFolder = (it: string): boolean => existsSync(it) && statSync(it).isDirectory();
  const home = isFolder(path) ? path : dirname(path);
  const runs = [home, join(home, "runs")]
    .filter(isFolder)
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)))
    .filter(isRunFolder);
  return runs.length > 0 ? ` Runs nearby: ${runs.slice(0, 8).join(", ")}${runs.length > 8 ? " and more" : ""}.` : "";
}

export function readManifest(dir: string): Manifest {
  if (!isRunFolder(dir)) {
    const reason = existsSync(dir) ? `it holds no ${MANIFEST}` : "there is no such folder";
    throw new InputError(`${dir}: not a run folder: ${reason}.${runsNear(dir)}`);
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
    const path = logPath(dir, log);
    const [file, advice] = existsSync(path)
      ? [path, "Repair it"]
      : [`${path}.gz`, "gunzip the file, then repair the line"];
    throw new InputError(`${file}:${number}: this line is damaged: ${messageOf(error)}. ${advice} or delete it.`);
  }
}
