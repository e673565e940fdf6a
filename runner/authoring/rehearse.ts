// Trials without a model go through the runner itself, so that they meet exactly what a paid trial would.

import { join } from "node:path";
import { nop } from "../../adapters/nop.ts";
import type { Adapter } from "../../adapters/types.ts";
import { VARIANT_KEYS } from "../../profiles/variants.ts";
import type { AttemptRecord } from "../../results/record.ts";
import { attemptPath } from "../../results/run-folder.ts";
import { readSteps, stepPath } from "../../results/steps.ts";
import { readStored } from "../../results/stored/open.ts";
import type { Task } from "../../tasks/types.ts";
import type { Arm } from "../cells.ts";
import { type Overrides, readGrid } from "../grid.ts";
import { type Plan, planGrid } from "../plan.ts";
import { isPass } from "../reward.ts";
import { runPlan } from "../run.ts";
import { gradeOf } from "../scoring.ts";

const MAX_TAIL_LINES = 12;
const MAX_TAIL_LENGTH = 1_500;

export interface Rehearsal {
  plan: Plan;
  /** The run folder. A trial that it has graded is not run again. */
  dir: string;
  interrupt: AbortSignal;
  onAttempt?(record: AttemptRecord): void;
}

/** Plans a grid's tasks and sandbox, without its cells. Its budget stays, since a judge costs money. */
export function planTasks(file: string | undefined, overrides: Overrides): Promise<Plan> {
  const grid = readGrid(file, overrides);
  const dropped = ["models", "profiles", "limits", "window", ...Object.keys(VARIANT_KEYS)];
  const kept = Object.entries(grid.settings).filter(([key]) => !dropped.includes(key));
  return planGrid({ ...grid, settings: { ...Object.fromEntries(kept), harnesses: [nop.name] } });
}

/** An adapter that does something of ours in the agent's place. */
export function standIn(name: string, run: Adapter["run"]): Adapter {
  return { ...nop, name, run };
}

/** For a stand-in that takes its own time. */
export function withoutAgentClock(task: Task): Task {
  const steps = task.steps.map((step) => ({ ...step, agent: { ...step.agent, timeoutMs: undefined } }));
  return { ...task, ...steps[0], steps };
}

/** What a stand-in returns to end its trial with no verifier. */
export const UNGRADED = { setupFault: "It was not to be graded." };

/** Runs the adapters on the plan's tasks. Nothing is retried, since that would hide a verifier that fails now and then. */
export async function rehearse(
  { plan, dir, interrupt, onAttempt }: Rehearsal,
  adapters: Adapter[],
): Promise<AttemptRecord[]> {
  const arms = plan.arms.flatMap((arm) =>
    adapters.map((adapter): Arm => {
      const harness = { id: adapter.name, adapter, version: adapter.version };
      return { ...arm, harness, cell: { ...arm.cell, harness: harness.id } };
    }),
  );
  const trials = arms.length * plan.tasks.length * plan.repeats;
  const records: AttemptRecord[] = [];
  const ignore = (): void => {};
  const attempt = (record: AttemptRecord): void => {
    records.push(record);
    onAttempt?.(record);
  };
  const reporter = { attempt, note: ignore, begin: ignore, request: ignore, waiting: ignore };
  if (trials > 0) await runPlan({ ...plan, arms, trials, retries: 0 }, dir, reporter, interrupt);
  return records;
}

/** The last lines that an attempt's verifier printed, or its agent if that crashed, in the first step that failed. */
export function outputOf(dir: string, { trial, attempt, label }: AttemptRecord): string | undefined {
  const file = label === "harness-crash" ? "agent.log" : "verifier/test-stdout.txt";
  try {
    const attemptDir = attemptPath(dir, trial, attempt);
    const steps = readSteps(attemptDir);
    const step = (label !== "verifier" && steps.find((it) => !isPass(gradeOf(it)))) || steps.at(-1);
    const text = readStored(join(stepPath(attemptDir, step?.name), file)).toString();
    return text.trimEnd().slice(-MAX_TAIL_LENGTH).split(/\r?\n/).slice(-MAX_TAIL_LINES).join("\n") || undefined;
  } catch {
    return undefined;
  }
}
