// A fork is a run of one trial, whose first model requests its parent's recording answers.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { handingOver } from "../../adapters/builtin/handover.ts";
import { builtin } from "../../adapters/builtin/index.ts";
import type { Money } from "../../billing/money.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { requirePrice } from "../../gateway/models.ts";
import { Prelude } from "../../gateway/prelude.ts";
import { recordOf } from "../../profiles/record.ts";
import type { AttemptRecord, ForkPoint } from "../../results/record.ts";
import type { Run } from "../../results/runs.ts";
import { isStored } from "../../results/stored/open.ts";
import type { Step } from "../../results/transcript.ts";
import { InputError } from "../../support/errors.ts";
import { type Arm, requirePrices } from "../cells.ts";
import { isJudge } from "../judge/session.ts";
import { fault } from "../outcome.ts";
import { type Plan, warningsOf } from "../plan.ts";
import { rebuild, type Whereabouts } from "../replay/rebuild.ts";
import { trajectoryOf } from "../replay/recordings.ts";
import type { Attempt } from "../trial.ts";
import { refuseUnfitTasks } from "../unfit.ts";
import { type Changes, forkedArm, forkedJudge } from "./arm.ts";

export interface ForkOptions extends Whereabouts, Changes {
  step: number;
  budget: Money | undefined;
}

export function nextForkDir(runDir: string): string {
  for (let number = 1; ; number++) {
    const dir = join(runDir, "forks", String(number));
    if (!existsSync(dir)) return dir;
  }
}

export async function planFork(run: Run, parent: AttemptRecord, steps: Step[], options: ForkOptions): Promise<Plan> {
  const trajectory = trajectoryOf(run.dir, parent);
  if (!isStored(trajectory)) throw new InputError(`${parent.trial} has no recorded model request to fork from.`);
  const requests = requestsUpTo(options.step, steps);
  const { provider, trials } = await rebuild({ runDir: run.dir, attempts: [parent], unreplayable: 0 }, options);
  const [{ trial, changes }] = trials as [(typeof trials)[number]];
  const arm = await forkedArm(run, trial.arm, options);
  if (trial.task.steps.length > 1) throw new InputError(`${trial.task.name} has several steps, and cannot be forked.`);
  await refuseUnfitTasks([trial.task], [arm], provider);
  requirePrices([arm], options.budget);
  const judge = forkedJudge(run, trial.task, options);
  if (judge && options.budget) requirePrice(judge, options.budget.currency);

  const point: ForkPoint = { run: run.run, trial: parent.trial, attempt: parent.attempt, step: options.step };
  const newPrelude = (): Prelude =>
    new Prelude(trajectory, requests, arm.link?.model.model === trial.arm.link?.model.model);
  const stepOf = (request: number): number | undefined =>
    steps.find((it) => it.request === request && it.role === "agent")?.step;
  return {
    ...{
      name: `${run.manifest.name}, fork`,
      source: run.manifest.source,
      arms: [arm],
      leftOut: [],
      tasks: [trial.task],
    },
    ...{ repeats: 1, trials: 1, seed: 0, provider, concurrency: 1, retries: 2, budget: options.budget, window: "any" },
    caps: run.manifest.caps,
    judge,
    warnings: [...changes.map((change) => `Not as recorded: ${change}`), ...warningsOf([arm])],
    fork: { point, prepare: (attempt) => forked(attempt, { point, parent, from: trial.arm, stepOf }, newPrelude()) },
  };
}

function requestsUpTo(step: number, steps: Step[]): Map<number, { isSide: boolean }> {
  if (step > steps.length)
    throw new InputError(`--at ${step}: the trial has ${steps.length} steps. \`show\` lists them.`);
  const replies = steps.filter(({ role, error }) => role === "agent" && error === undefined);
  const last = replies.findLast(({ side }) => side === undefined);
  if (last && last.step <= step && !last.calls?.length && !steps.some((it) => it.error && it.step > last.step)) {
    throw new InputError(
      `--at ${step}: the agent ended at step ${last.step}, so nothing would run live. Give an earlier step.`,
    );
  }
  return new Map(
    replies.flatMap((it) =>
      it.step <= step && it.request !== undefined ? [[it.request, { isSide: it.side !== undefined }] as const] : [],
    ),
  );
}

interface Origin {
  point: ForkPoint;
  parent: AttemptRecord;
  from: Arm;
  stepOf(request: number): number | undefined;
}

function forked(attempt: Attempt, origin: Origin, prelude: Prelude): Attempt {
  const { arm } = attempt.trial;
  const handsOver =
    arm.harness.adapter === builtin && recordOf(arm.profile).hash !== recordOf(origin.from.profile).hash;
  const adapter = handsOver
    ? handingOver(origin.from.profile, () => prelude.nextRequest === undefined)
    : arm.harness.adapter;
  const trial = { ...attempt.trial, arm: { ...arm, harness: { ...arm.harness, adapter } } };
  const open = async (): Promise<Pick<Gateway, "open">> => {
    const gateway = await attempt.gateway();
    // A judge's request could pass for a turn of an agent that has no tools.
    return { open: (options) => gateway.open(isJudge(options) ? options : { ...options, prelude }) };
  };
  return {
    ...attempt,
    trial,
    gateway: open,
    onEnd(record, mayRetry) {
      const forked_from = { ...origin.point, drift: driftOf(prelude, origin) };
      const scripted = record.scripted || origin.parent.scripted;
      attempt.onEnd({ ...(prelude.isLive ? record : neverLive(record)), forked_from, scripted }, mayRetry);
    },
  };
}

/** Such as one whose last replayed call hangs again. A grade would be put down to a model that had no say. */
function neverLive(record: AttemptRecord): AttemptRecord {
  if (record.status === "error") return record;
  const { retry: _, ...outcome } = fault(
    "setup",
    `It ended before it went live. Give an earlier step. ${record.detail ?? ""}`.trim(),
  );
  return { ...record, ...outcome };
}

function driftOf({ drift, nextRequest }: Prelude, { stepOf }: Origin): string | undefined {
  if (nextRequest !== undefined) return `The harness ended before step ${stepOf(nextRequest)} of the recording.`;
  if (!drift) return undefined;
  const [recorded, actual] = [drift.recorded, drift.actual].map((text) => JSON.stringify(text));
  return `A tool's result before step ${stepOf(drift.request)} was ${recorded}, and in the replay ${actual}.`;
}
