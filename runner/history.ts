// What a run folder already holds, for a resume.
import { totalOf } from "../gateway/meter.ts";
import type { Manifest } from "../results/manifest.ts";
import type { AttemptRecord, Cell, RequestRecord, Status } from "../results/record.ts";
import { readAttempts } from "../results/run-folder.ts";
import { trialId } from "../results/trial-id.ts";
import { type Ledger, readLedger } from "./ledger.ts";
import { INTERRUPTED } from "./outcome.ts";

export type Axis = "models" | "harnesses" | "profiles" | "tasks";

export interface History {
  /** The number and status of each trial's latest attempt. */
  latest: Map<string, { attempt: number; status: Status }>;
  /** The names that results already stand under. */
  used: Record<Axis, Set<string>>;
  spend: Ledger["spend"];
  /** Some attempt's cost is unknown, in whole or in part, so `spend` is a lower bound. */
  isSpendPartial: boolean;
  /** A judge model gave some of the grades. */
  isJudged?: boolean;
  /** Records for the attempts of a runner that was killed. Their requests were paid for, so they are kept. */
  abandoned: Abandoned[];
}

export interface Abandoned {
  record: AttemptRecord;
  requests: RequestRecord[];
}

export function readHistory(dir: string, manifest: Manifest | undefined): History {
  const used = { models: new Set(), harnesses: new Set(), profiles: new Set(), tasks: new Set() } as History["used"];
  const history: History = { latest: new Map(), used, spend: new Map(), isSpendPartial: false, abandoned: [] };
  if (!manifest) return history;

  for (const record of readAttempts(dir)) {
    const { trial, attempt, status, model, harness, profile, task } = record;
    history.isSpendPartial ||= lacksSomeCost(record);
    history.latest.set(trial, { attempt, status });
    if (status === "error") continue;
    if (record.model_graded) history.isJudged = true;
    used.models.add(model);
    used.harnesses.add(harness);
    used.profiles.add(profile);
    used.tasks.add(task);
  }

  const unrecorded = new Map<string, RequestRecord[]>();
  const { spend, models } = readLedger(dir, (request) => {
    // An attempt that died while it was judged keeps its number too, or the next one's rows would replace the judge's.
    const trial = request.judged_trial ?? request.trial;
    if (request.attempt <= (history.latest.get(trial)?.attempt ?? 0)) return;
    if (!unrecorded.get(trial)?.push(request)) unrecorded.set(trial, [request]);
  });
  history.spend = spend;
  for (const model of models) used.models.add(model);

  if (unrecorded.size > 0) history.abandoned = [...abandonedAttempts(manifest, unrecorded)];
  for (const { record } of history.abandoned) {
    history.isSpendPartial ||= lacksSomeCost(record);
    history.latest.set(record.trial, { attempt: record.attempt, status: record.status });
  }
  return history;
}

export function lacksSomeCost({ cost, incomplete_requests }: AttemptRecord): boolean {
  return cost === null || (incomplete_requests ?? 0) > 0;
}

function* abandonedAttempts(manifest: Manifest, unrecorded: Map<string, RequestRecord[]>): Generator<Abandoned> {
  const { retry: _, ...outcome } = INTERRUPTED;
  for (const place of placesIn(manifest)) {
    const trial = trialId(place, place.task, place.repeat_index);
    const all = unrecorded.get(trial) ?? [];
    // A power cut can take several of a trial's lines from one log and none from the other.
    const firsts = all.filter((it, index) => it.attempt !== all[index - 1]?.attempt);
    for (const { attempt, started_at } of firsts) {
      const requests = all.filter((it) => it.attempt === attempt && !it.judged_trial);
      const record: AttemptRecord = {
        ...{ trial, attempt, ...place, ...outcome, ...totalOf(requests, null) },
        ...{ turns: null, tool_calls: null, wall_ms: null, agent_ms: null, verifier_ms: null },
        sandbox: manifest.sandbox,
        scripted: requests.some(({ scripted }) => scripted),
        translated: requests.some(({ protocol, upstream_protocol }) => protocol !== upstream_protocol),
        started_at,
      };
      yield { record, requests };
    }
  }
}

function* placesIn({ cells, tasks, repeats }: Manifest): Generator<Cell & { task: string; repeat_index: number }> {
  for (const cell of cells) {
    for (const task of Object.keys(tasks)) {
      for (let repeat = 0; repeat < repeats; repeat++) yield { ...cell, task, repeat_index: repeat };
    }
  }
}
