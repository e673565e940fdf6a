import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseRow } from "../../results/columns.ts";
import { wholeLength } from "../../results/jsonl.ts";
import type { AttemptRecord } from "../../results/record.ts";
import { attemptPath, checkLog, logPath, readManifest, regrader } from "../../results/run-folder.ts";
import type { Run } from "../../results/runs.ts";
import { TRAJECTORY, TRANSCRIPT } from "../../results/stored/conversation.ts";
import { trialId } from "../../results/trial-id.ts";
import { type AttemptFiles, attemptFiles, foldersIn } from "./attempt-folder.ts";
import { linesBetween } from "./lines.ts";
import { RunningSteps } from "./running-steps.ts";
import { SavedSteps } from "./saved-steps.ts";
import type { StepReader } from "./step-reader.ts";
import type { AttemptInfo, Listed } from "./types.ts";

type Names = Pick<AttemptRecord, "model" | "harness" | "profile" | "task" | "repeat_index">;

/** A run's attempts, ended or not. Each `refresh` reads only what has been added to its log. */
export class RunIndex {
  readonly run: string;
  /** The folder's real path. */
  readonly root: string;
  /** By trial, in the order of their numbers. */
  readonly records = new Map<string, AttemptRecord[]>();
  readonly #names = new Map<string, Names | undefined>();
  #read = { born: "", offset: 0 };

  constructor({ run, dir }: Run) {
    [this.run, this.root] = [run, realpathSync.native(dir)];
  }

  refresh(): this {
    const log = logPath(this.root, "attempts");
    const { ino, birthtimeMs, size = 0 } = statSync(log, { throwIfNoEntry: false }) ?? {};
    // A regrade changes what earlier lines mean, and takes effect when the manifest is saved.
    const changed = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    const born = [
      ino,
      birthtimeMs,
      changed(logPath(this.root, "regrades")),
      changed(join(this.root, "run.json")),
    ].join();
    if (born !== this.#read.born || size < this.#read.offset) {
      this.#read = { born, offset: 0 };
      this.records.clear();
    }
    if (size === this.#read.offset) return this;
    const regraded = regrader(this.root);
    try {
      for (const { bytes, end } of linesBetween(realpathSync(log), this.#read.offset, wholeLength(log))) {
        const text = bytes.toString().trim();
        const record = text ? regraded(parseRow("attempts", text) as AttemptRecord) : undefined;
        if (record && !this.records.get(record.trial)?.push(record)) this.records.set(record.trial, [record]);
        this.#read.offset = end;
      }
    } catch (error) {
      // This names the line.
      checkLog(this.root, "attempts");
      throw error;
    }
    return this;
  }

  /** None for a trial that has not begun. */
  attemptsOf(trial: string): AttemptInfo[] {
    const ended = this.records.get(trial) ?? [];
    const open = this.#open(trial);
    return open ? [...ended, open] : ended;
  }

  /** The attempts that have a folder and no record: they are running, or their runner was killed. */
  unfinished(): AttemptInfo[] {
    return foldersIn(join(this.root, "trials")).flatMap((trial) => this.#open(trial) ?? []);
  }

  /** A fork is a run of its own, and in no list of trials. */
  forks(): Listed[] {
    const latest = Array.from(this.records.values(), (records) => records.at(-1));
    return latest.flatMap((info) => (info?.forked_from ? { run: this.run, info } : []));
  }

  filesOf({ trial, attempt }: AttemptInfo): AttemptFiles {
    return attemptFiles(this.root, trial, attempt);
  }

  /** Close it after use. */
  openSteps(info: AttemptInfo, files: AttemptFiles): StepReader {
    const [transcript, trajectory] = [files.get(TRANSCRIPT), files.get(TRAJECTORY)];
    if (transcript || !trajectory) return new SavedSteps(transcript);
    return new RunningSteps(trajectory, logPath(this.root, "requests"), info);
  }

  #open(trial: string): AttemptInfo | undefined {
    const last = this.records.get(trial)?.at(-1);
    if (last && last.status !== "error") return undefined;
    const attempt = (last?.attempt ?? 0) + 1;
    const dir = attemptPath(this.root, trial, attempt);
    if (!existsSync(dir) || realpathSync.native(dir) !== dir) return undefined;
    const { mtime } = lstatSync(join(dir, TRAJECTORY), { throwIfNoEntry: false }) ?? statSync(dir);
    const { model, harness, profile, task = trial, repeat_index } = last ?? this.#namesOf(trial) ?? {};
    return { trial, attempt, model, harness, profile, task, repeat_index, written_at: mtime.toISOString() };
  }

  /** Nothing but its id says yet what a trial is, so this looks for the names that give that id. */
  #namesOf(trial: string): Names | undefined {
    if (this.#names.has(trial)) return this.#names.get(trial);
    const { cells, tasks } = readManifest(this.root);
    const repeat_index = Number(trial.split("_").at(-2));
    const [first] = cells;
    const begins = (task: string): boolean => !!first && trialId(first, task, 0).split("_")[0] === trial.split("_")[0];
    const names = Object.keys(tasks)
      .filter(begins)
      .flatMap((task) => cells.map((cell) => ({ ...cell, task, repeat_index })))
      .find((it) => trialId(it, it.task, repeat_index) === trial);
    this.#names.set(trial, names);
    return names;
  }
}
