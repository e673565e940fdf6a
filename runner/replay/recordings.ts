// From what a user names to the recorded attempts that it stands for.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { closest } from "fastest-levenshtein";
import type { AttemptRecord } from "../../results/record.ts";
import { attemptPath, isRunFolder, readAttempts, readManifest } from "../../results/run-folder.ts";
import { shardsIn } from "../../results/shards.ts";
import { TRAJECTORY } from "../../results/stored/conversation.ts";
import { isStored } from "../../results/stored/open.ts";
import { InputError } from "../../support/errors.ts";
import { NO_MODEL } from "../axes.ts";

export interface Selection {
  runDir: string;
  attempts: AttemptRecord[];
  /** Trials that were not named one by one, and whose harness never reached its model through the gateway. */
  unreplayable: number;
}

interface Place {
  runDir: string;
  trial: string;
  attempt: number | undefined;
}

/** `first` is a run, or the folder of a trial or an attempt. The others are such folders, trial ids or task names. */
export function selectAttempts(first: string, others: string[]): Selection {
  const place = placeOf(first);
  const runDir = place?.runDir ?? first;
  const [shard] = shardsIn(runDir) ?? [];
  if (shard) throw new InputError(`${runDir} holds shards. Name one, such as ${shard}.`);
  if (readManifest(runDir).imported) throw new InputError(`${runDir}: imported trials have no trajectory to replay.`);
  const all = [...readAttempts(runDir)];
  const standing = new Map<string, AttemptRecord>();
  for (const it of all) if (it.label !== "interrupted" || !standing.has(it.trial)) standing.set(it.trial, it);
  const trials = [...standing.values()];
  if (trials.length === 0) throw new InputError(`${runDir}: the run has no recorded trial to replay.`);

  const named = (name: string): AttemptRecord[] => {
    const ofTask = trials.filter(({ task }) => task === name);
    if (ofTask.length > 0) return ofTask;
    const folder = standing.has(name) ? undefined : placeOf(name);
    if (folder && folder.runDir !== realpathSync(runDir)) {
      throw new InputError(`${name} is a trial of ${folder.runDir}, not of ${runDir}. Replay one run at a time.`);
    }
    const { trial = name, attempt } = folder ?? {};
    const found = attempt ? all.find((it) => it.trial === trial && it.attempt === attempt) : standing.get(trial);
    if (found && isReplayable(found)) return [found];
    if (found)
      throw new InputError(`${name}: the attempt has no recorded model request, so there is nothing to replay.`);
    if (folder) throw new InputError(`${name}: this attempt is not recorded. It may still be running.`);
    const nearest = closest(name, [...new Set(trials.flatMap((it) => [it.task, it.trial]))]);
    throw new InputError(`${runDir} has no trial or task "${name}". The nearest is "${nearest}".`);
  };
  const names = place ? [first, ...others] : others;
  const chosen = [...new Set(names.length > 0 ? names.flatMap(named) : trials)];
  const attempts = chosen.filter(isReplayable);
  if (attempts.length === 0) throw new InputError(`${runDir}: no chosen trial has a recorded model request to replay.`);
  for (const attempt of attempts) {
    const path = trajectoryOf(runDir, attempt);
    if (attempt.model !== NO_MODEL && !isStored(path)) throw new InputError(`${path}: the trajectory is missing.`);
  }
  return { runDir, attempts, unreplayable: chosen.length - attempts.length };
}

export function trajectoryOf(runDir: string, { trial, attempt }: AttemptRecord): string {
  return join(attemptPath(runDir, trial, attempt), TRAJECTORY);
}

/** A harness that calls no model has only its grade to repeat. */
function isReplayable({ model, requests, status, unmetered }: AttemptRecord): boolean {
  return model === NO_MODEL && !unmetered ? status !== "error" : Boolean(requests);
}

/** Reads `RUN/trials/TRIAL` and `RUN/trials/TRIAL/ATTEMPT`. */
function placeOf(path: string): Place | undefined {
  if (!existsSync(path) || isRunFolder(path)) return undefined;
  const real = realpathSync(path);
  const attempt = /^\d+$/.test(basename(real)) ? Number(basename(real)) : undefined;
  const trialDir = attempt === undefined ? real : dirname(real);
  const runDir = dirname(dirname(trialDir));
  const isTrial = basename(dirname(trialDir)) === "trials" && isRunFolder(runDir);
  return isTrial ? { runDir, trial: basename(trialDir), attempt } : undefined;
}
