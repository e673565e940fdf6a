import { join } from "node:path";
import { expectedTools } from "../adapters/fit.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Model } from "../gateway/models.ts";
import { transcribe } from "../gateway/transcript.ts";
import type { Session, SessionOptions } from "../gateway/types.ts";
import type { AttemptRecord, Metered, RequestRecord } from "../results/record.ts";
import { type StepRecord, saveSteps } from "../results/steps.ts";
import { TRAJECTORY } from "../results/stored/conversation.ts";
import { saveTranscript } from "../results/transcript.ts";
import type { Mount, Platform, Sandbox, SandboxProvider } from "../sandbox/types.ts";
import { withWaits } from "../sandbox/waits.ts";
import { Clock } from "../support/clock.ts";
import { isOffline } from "../tasks/steps.ts";
import { secretsOfTrial, withoutValues } from "./attempt-files.ts";
import type { Trial } from "./order.ts";
import { faultFrom, type Outcome } from "./outcome.ts";
import { prepareImages } from "./prepare-step.ts";
import { verdictOf } from "./scoring.ts";
import { runSteps } from "./steps.ts";

export interface Attempt extends Pick<SessionOptions, "onRequest"> {
  trial: Trial;
  number: number;
  /** Where its files go. */
  dir: string;
  provider: SandboxProvider;
  install(platform: Platform): Promise<Mount[]>;
  gateway(): Promise<Pick<Gateway, "open">>;
  /** For a task that a model grades. */
  judge?: Model | undefined;
  interrupt: AbortSignal;
  /** Called before the sandbox is torn down, so that a grade is on disk as soon as it can be. */
  onEnd(record: AttemptRecord, mayRetry: boolean): void;
}

type Times = Pick<AttemptRecord, "started_at" | "wall_ms">;

const GRACE_MS = 5_000;
const NO_TOKENS = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
const NOTHING_USED: Metered = {
  ...NO_TOKENS,
  cost: "0",
  currency: null,
  requests: 0,
  incomplete_requests: 0,
  turns: 0,
  tool_calls: 0,
};

const UNMETERED = {
  ...{ input_tokens: null, cache_read_tokens: null, cache_write_tokens: null, output_tokens: null },
  ...{ cost: null, currency: null, requests: null, incomplete_requests: null, turns: null, tool_calls: null },
  unmetered: true,
};

/** One try at a trial: prepare, run and grade each step, record. */
export async function runAttempt(attempt: Attempt): Promise<void> {
  const { trial, provider, interrupt } = attempt;
  const { task, arm } = trial;
  const times: Times = { started_at: new Date().toISOString(), wall_ms: null };
  const requests = new Map<number, RequestRecord>();
  const records: StepRecord[] = [];
  let sandbox: Sandbox | undefined;
  let session: Session | undefined;
  let outcome: Outcome;
  // An agent may have jammed the sandbox, which Ctrl-C must not wait for.
  const abandon = (): unknown => setTimeout(() => sandbox?.close(), GRACE_MS).unref();
  interrupt.addEventListener("abort", abandon);
  try {
    try {
      // Images are built and a harness installed once for many trials, so that time belongs to none of them.
      const mounts = await attempt.install(await prepareImages(provider, task, interrupt));
      await provider.share?.(task.environment, mounts);
      times.started_at = new Date().toISOString();
      const timed = withWaits(provider);
      const wall = new Clock(Infinity, () => (session?.queuedMs ?? 0) + timed.waitedMs);
      sandbox = await timed.start(task.environment, mounts);
      session = await openSession(attempt, requests);
      outcome = await runSteps({ ...attempt, provider: timed, sandbox, session, records });
      times.wall_ms = wall.elapsedMs;
    } catch (error) {
      outcome = faultFrom(error, interrupt);
    }

    const { metered = NOTHING_USED, scripted = false, translated, unsentResults } = (await session?.close()) ?? {};
    const transcript = await transcribe(join(attempt.dir, TRAJECTORY), requests.values(), unsentResults);
    if (transcript.length > 0) saveTranscript(attempt.dir, transcript);
    const hide = <Value>(value: Value): Value => withoutValues(value, secretsOfTrial(trial));
    if (records.length > 0) saveSteps(attempt.dir, hide(records));
    const record: AttemptRecord = {
      ...{ trial: trial.id, attempt: attempt.number, ...arm.cell, task: task.name, repeat_index: trial.repeat },
      ...hide(verdictOf(outcome, transcript)),
      ...(outcome.status !== "error" && task.judge && { model_graded: true }),
      ...(arm.harness.adapter.unmetered ? UNMETERED : metered),
      ...{ sandbox: provider.name, scripted, translated: Boolean(translated || arm.link?.translated) },
      ...{ ...times, agent_ms: totalMs(records, "agent_ms"), verifier_ms: totalMs(records, "verifier_ms") },
    };
    attempt.onEnd(record, outcome.retry);
  } finally {
    interrupt.removeEventListener("abort", abandon);
    await sandbox?.close();
  }
}

function totalMs(records: StepRecord[], phase: "agent_ms" | "verifier_ms"): number | null {
  const times = records.flatMap((record) => record[phase] ?? []);
  return times.length > 0 ? times.reduce((total, ms) => total + ms) : null;
}

async function openSession(
  { trial, number, dir, gateway, onRequest, interrupt }: Attempt,
  requests: Map<number, RequestRecord>,
): Promise<Session | undefined> {
  const { link, profile, harness } = trial.arm;
  if (!link) return undefined;
  const { effort, temperature, top_p, limits } = profile;
  return (await gateway()).open({
    trial: trial.id,
    attempt: number,
    model: link.model,
    pins: { effort, temperature, top_p },
    tools: expectedTools(harness.adapter, link.model.model, profile, trial.task),
    isOffline: isOffline(trial.task),
    secrets: Object.values(secretsOfTrial(trial)),
    limits: { cost: limits.cost?.amount, tokens: limits.tokens, requests: limits.requests },
    interrupt,
    trajectoryPath: join(dir, TRAJECTORY),
    onRequest: (row) => {
      onRequest(row);
      requests.set(row.request, row);
    },
  });
}
