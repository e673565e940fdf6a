// Finds trials and reads what happened in them.
import { join } from "node:path";
import type { AttemptRecord } from "../results/record.ts";
import { attemptPath, readAttempts } from "../results/run-folder.ts";
import { type Run, readRuns } from "../results/runs.ts";
import { readSavedTranscript, type Step } from "../results/transcript.ts";
import { InputError } from "../support/errors.ts";

export interface Located {
  run: Run;
  record: AttemptRecord;
}

/** The attempt that stands for each trial, as in the `trials` table. */
export function trialsOf(run: Run): Located[] {
  const latest = new Map<string, AttemptRecord>();
  for (const record of readAttempts(run.dir)) {
    const isLater = record.attempt > (latest.get(record.trial)?.attempt ?? 0);
    if (isLater && record.label !== "interrupted") latest.set(record.trial, record);
  }
  return Array.from(latest.values(), (record) => ({ run, record }));
}

/** `name` is a trial's id, or any part of it that no other has. */
export function findAttempt(dirs: string[], name: string, attempt?: number): Located {
  const matching = readRuns(dirs).flatMap((run) =>
    [...readAttempts(run.dir)].filter(({ trial }) => trial.includes(name)).map((record) => ({ run, record })),
  );
  const exact = matching.filter(({ record }) => record.trial === name);
  const attempts = exact.length > 0 ? exact : matching;
  const trials = [...new Set(attempts.map(({ run, record }) => join(run.dir, "trials", record.trial)))];
  if (trials.length === 0) throw new InputError(`no trial in ${dirs.join(", ")} has "${name}" in its id.`);
  if (trials.length > 1) {
    const listed = trials.slice(0, 20).map((it) => `\n  ${it}`);
    throw new InputError(`${trials.length} trials have "${name}" in their ids. Name one:${listed.join("")}`);
  }
  const found =
    attempt === undefined
      ? (attempts.findLast(({ record }) => record.label !== "interrupted") ?? attempts.at(-1))
      : attempts.find(({ record }) => record.attempt === attempt);
  if (!found) throw new InputError(`${trials[0]} has no attempt ${attempt}. It has ${attempts.length}.`);
  return found;
}

/** An attempt's steps, read as they are asked for. It has none if it called no model, or was imported without them. */
export function transcriptOf({ run, record }: Located): Iterable<Step> {
  return readSavedTranscript(attemptPath(run.dir, record.trial, record.attempt));
}
