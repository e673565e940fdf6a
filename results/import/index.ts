import { copyFileSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { suggest } from "../../support/suggest.ts";
import { diagnose } from "../failures/index.ts";
import type { AttemptRecord } from "../record.ts";
import { readAttempts } from "../run-folder.ts";
import { RunWriter } from "../run-writer.ts";
import { callsIn } from "../tool-calls.ts";
import { isTurn, numbered, saveTranscript } from "../transcript.ts";
import { COLUMN_NAMES } from "./cells.ts";
import type { Found, Hints, Trajectory } from "./found.ts";
import { Ledger } from "./ledger.ts";
import { readSources } from "./sources.ts";
import { withGapsFilled } from "./usage.ts";

export interface Imported {
  added: number;
  /** Trials that the run already held. */
  skipped: number;
  notes: string[];
}

const AXES = ["model", "harness", "profile"];

/** Adds the trials of other tools to a run folder, creating it if need be. A fault in a result adds none of them. */
export async function importRuns(sources: string[], dir: string, given: Partial<Hints> = {}): Promise<Imported> {
  const hints = { columns: given.columns ?? {}, values: given.values ?? {} };
  for (const name of Object.keys({ ...hints.columns, ...hints.values })) {
    if (!COLUMN_NAMES.some((it) => it === name)) {
      throw new InputError(`"${name}" is not a column of trials. ${suggest(name, COLUMN_NAMES)}`);
    }
  }
  const { trials: listed, plannedTasks, notes } = readSources(sources, hints);
  for (const found of listed) applyValues(found, hints);
  const trials = listed.filter((it) => !it.isUnfinished);
  const unfinished = listed.filter((it) => it.isUnfinished);

  const writer = await RunWriter.open(dir);
  try {
    const ledger = new Ledger(dir, writer.manifest, readAttempts(dir));
    const fresh = trials.flatMap((found) => {
      const record = ledger.enter(found);
      return record ? [{ found, record }] : [];
    });
    for (const found of unfinished) ledger.expect(found);
    if (fresh.length + unfinished.length > 0) writer.saveManifest(ledger.manifest(sources, plannedTasks));
    for (const { found, record } of fresh) save(found, record, writer, notes);
    // A trial that was retried has several attempts.
    const added = new Set(fresh.map(({ record }) => record.trial)).size;
    const all = new Set(trials.map((found) => ledger.recordOf(found)?.trial)).size;
    return { added, skipped: all - added, notes: [...notes, ...poolingNote(fresh)] };
  } finally {
    writer.close();
  }
}

/** Pooling is right for further repeats, and wrong for a before and an after. Only the user knows which these are. */
function poolingNote(fresh: { found: Found; record: AttemptRecord }[]): string[] {
  const batches = new Map<string, string>();
  for (const {
    found: { batch },
    record,
  } of fresh) {
    if (batch === undefined) continue;
    const key = JSON.stringify([record.model, record.harness, record.profile, record.task]);
    const first = batches.get(key) ?? batch;
    batches.set(key, first);
    if (first === batch) continue;
    return [
      `"${first}" and "${batch}" ran one cell on the same tasks, so their trials are pooled as repeats. To compare them, import each into a folder of its own.`,
    ];
  }
  return [];
}

/** A table has taken its values already. A job states its own results, so only its cell can be named. */
function applyValues({ format, fields, place }: Found, { values }: Hints): void {
  if (format !== "harbor" && format !== "terminal-bench") return;
  const other = Object.keys(values).find((name) => !AXES.includes(name));
  if (other) throw new InputError(`${place}: --set ${other} does not apply to a job. It can set ${AXES.join(", ")}.`);
  Object.assign(fields, values);
}

function save(found: Found, record: AttemptRecord, writer: RunWriter, notes: string[]): void {
  const { trial, attempt } = record;
  const dir = (): string => writer.attemptDir(trial, attempt);
  if (found.verifierDir) copyFiles(found.verifierDir, () => join(dir(), "verifier"));
  const trajectory = readTrajectory(found, notes);
  if (!trajectory?.steps.length) {
    writer.appendAttempt(record);
    return;
  }
  const steps = numbered(trajectory.steps);
  saveTranscript(dir(), steps);
  writer.appendAttempt({
    ...record,
    ...withGapsFilled(record, trajectory.usage),
    turns: record.turns ?? steps.filter(isTurn).length,
    tool_calls: record.tool_calls ?? [...callsIn(record, steps)].length,
    ...diagnose(record, steps, record.label === "wrong-answer"),
  });
}

/** A killed agent leaves half a trajectory, which takes nothing from its grade. */
function readTrajectory({ trajectory }: Found, notes: string[]): Trajectory | undefined {
  try {
    return trajectory?.();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    notes.push(`${error.message} Its trial has no transcript.`);
    return undefined;
  }
}

/** An agent could write in the folder, so a link in it may point anywhere. Only plain files are taken. */
function copyFiles(from: string, destination: () => string): void {
  if (!lstatSync(from, { throwIfNoEntry: false })?.isDirectory()) return;
  const to = destination();
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    if (entry.isFile()) copyFileSync(join(from, entry.name), join(to, entry.name));
  }
}
