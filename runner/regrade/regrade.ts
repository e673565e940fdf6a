import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Model } from "../../gateway/models.ts";
import type { Manifest } from "../../results/manifest.ts";
import { gradeIn, type RegradeRecord } from "../../results/regrades.ts";
import { attemptPath, readManifest } from "../../results/run-folder.ts";
import { RunWriter } from "../../results/run-writer.ts";
import { shardsIn } from "../../results/shards.ts";
import { readSteps } from "../../results/steps.ts";
import type { SandboxProvider } from "../../sandbox/types.ts";
import type { Task } from "../../tasks/types.ts";
import { RecordedJudge } from "../judge/record.ts";
import { recordOfTask } from "../manifest.ts";
import type { Whereabouts } from "../replay/rebuild.ts";
import { regradeAttempt } from "./attempt.ts";
import { cacheVerifiers } from "./kept-verifiers.ts";
import { type Candidate, planRegrade, providerFor, type TaskPlan } from "./plan.ts";

export interface RegradeOptions extends Whereabouts {
  /** A task takes its new verifier even if some trials cannot be regraded. Those become errors. */
  partial: boolean;
  /** The tasks as they were, for when the cache lacks their verifiers. */
  old: string[];
  concurrency: number;
  interrupt: AbortSignal;
  note(line: string): void;
  onResult(result: RegradeRecord, total: number): void;
}

export interface TaskRegrade {
  task: string;
  verifier_changed: boolean;
  /** The scores now use the verifier that the task has on disk. */
  scored: boolean;
  /** Some trial is of a scripted model. */
  scripted: boolean;
  trials: RegradeRecord[];
}

/** Grades again the trials whose verifier has changed or gave no grade. It adds to the run, and calls no model. */
export async function regradeRun(runDir: string, names: string[], options: RegradeOptions): Promise<TaskRegrade[]> {
  const regrades: TaskRegrade[] = [];
  for (const dir of shardsIn(runDir) ?? [runDir]) regrades.push(...(await regradeFolder(dir, names, options)));
  return regrades;
}

async function regradeFolder(runDir: string, names: string[], options: RegradeOptions): Promise<TaskRegrade[]> {
  readManifest(runDir);
  const writer = await RunWriter.open(runDir);
  try {
    const manifest = writer.manifest as Manifest;
    const plans = planRegrade(runDir, manifest, names, options);
    if (plans.length === 0) return [];
    const provider = await providerFor(runDir, manifest, plans);
    cacheVerifiers(plans.map(({ task }) => task));

    const judge = manifest.judge as unknown as Model | undefined;
    const failed = new AbortController();
    const interrupt = AbortSignal.any([options.interrupt, failed.signal]);
    setMaxListeners(0, interrupt);
    const limit = pLimit(options.concurrency);
    const total = plans.reduce((sum, { candidates }) => sum + candidates.length, 0);
    const regradeOne = async (candidate: Candidate, task: Task): Promise<RegradeRecord[]> => {
      const row = interrupt.aborted
        ? undefined
        : (candidate.done ?? (await rowOf(runDir, candidate, task, provider, judge, { ...options, interrupt })));
      if (!row || interrupt.aborted) return [];
      if (row !== candidate.done && row.status !== "error") writer.appendRegrade(row);
      options.onResult(row, total);
      return [row];
    };
    const regrades = plans.map(async (plan) => {
      const results = plan.candidates.map((it) =>
        limit(regradeOne, it, plan.task).catch((error) => failed.abort(error)),
      );
      return settle(
        writer,
        plan,
        (await Promise.all(results)).flatMap((it) => it ?? []),
        options.partial,
      );
    });
    return await Promise.all(regrades).finally(() => failed.signal.throwIfAborted());
  } finally {
    writer.close();
  }
}

async function rowOf(
  runDir: string,
  { attempt, previous }: Candidate,
  task: Task,
  provider: SandboxProvider,
  judge: Model | undefined,
  options: RegradeOptions,
): Promise<RegradeRecord> {
  const dir = attemptPath(runDir, attempt.trial, attempt.attempt);
  const { interrupt, note } = options;
  const recorded = { runDir, attempt, dir, steps: readSteps(dir), provider, where: options, interrupt, note };
  // The old verifier may need the judge where the new one does not.
  const judged = judge && !task.judge ? (previous.task() ?? task) : task;
  const regraded = await RecordedJudge.lend(dir, judged, (record) => {
    const judging = record && {
      ...{ trial: { id: attempt.trial }, number: attempt.attempt, dir, judge, interrupt },
      ...{ gateway: async () => record, onRequest() {} },
    };
    return regradeAttempt({ ...recorded, judging }, task, previous);
  });
  const { task: _, ...before } = previous;
  return {
    ...{ trial: attempt.trial, attempt: attempt.attempt, task: task.name, task_hash: task.hash },
    ...gradeIn(regraded),
    ...{ method: regraded.method, regraded_at: new Date().toISOString(), ...before },
  };
}

/** A task's trials change their verifier together, in every cell, or not at all. */
function settle(
  writer: RunWriter,
  { task, hasChanged, candidates }: TaskPlan,
  trials: RegradeRecord[],
  partial: boolean,
): TaskRegrade {
  const lost = trials.filter(({ status, previous_status }) => status === "error" && previous_status !== "error");
  const scored = !hasChanged || (trials.length === candidates.length && (partial || lost.length === 0));
  if (hasChanged && scored) {
    for (const row of lost) writer.appendRegrade(row);
    const manifest = writer.manifest as Manifest;
    writer.saveManifest({ ...manifest, tasks: { ...manifest.tasks, [task.name]: recordOfTask(task) } });
  }
  const scripted = candidates.some(({ attempt }) => attempt.scripted);
  return { task: task.name, verifier_changed: hasChanged, scored, scripted, trials };
}
