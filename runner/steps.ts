// The heart of an attempt: for each step, the agent and then the verifier.
import { join } from "node:path";
import { nop } from "../adapters/nop.ts";
import { oracle } from "../adapters/oracle.ts";
import type { Session } from "../gateway/types.ts";
import { saveChanges } from "../results/changes.ts";
import { type StepRecord, stepPath } from "../results/steps.ts";
import { type Sandbox, SetupError } from "../sandbox/types.ts";
import { Clock } from "../support/clock.ts";
import { stepsOf } from "../tasks/steps.ts";
import type { Task } from "../tasks/types.ts";
import { runAgent } from "./agent-phase.ts";
import { saveArtifacts } from "./artifacts.ts";
import { saveFiles, secretsOfTrial } from "./attempt-files.ts";
import { blameAgent } from "./blame.ts";
import { type Baseline, takeBaseline } from "./changes/baseline.ts";
import { captureChanges, withoutSecrets } from "./changes/capture.ts";
import { collect, type Grading, gradeStep, NOTHING } from "./grade-step.ts";
import { INTERRUPTED, type Outcome, readEnding, ungraded } from "./outcome.ts";
import { awaitServices, prepareStep } from "./prepare-step.ts";
import { isPass } from "./reward.ts";
import { gradeOf, missedMinimum, outcomeOfSteps } from "./scoring.ts";
import type { Attempt } from "./trial.ts";

export interface Underway extends Attempt {
  sandbox: Sandbox;
  session: Session | undefined;
  /** Gains a record as each step's agent ends, so that a fault loses none. */
  records: StepRecord[];
}

export async function runSteps(attempt: Underway): Promise<Outcome> {
  const { sandbox, trial, provider, records, interrupt } = attempt;
  await awaitServices(sandbox, trial.task, interrupt);
  const baseline = await takeBaseline(sandbox, trial.task.environment, provider.name);
  let whyCutShort: string | undefined;
  for (const task of stepsOf(trial.task)) {
    const queuedBefore = attempt.session?.queuedMs ?? 0;
    const clock = new Clock(Infinity, () => (attempt.session?.queuedMs ?? 0) - queuedBefore);
    let fault: Outcome | undefined;
    let hasBegun = records.length > 0;
    try {
      whyCutShort = await prepareStep(sandbox, task, interrupt);
      // A step builds on the ones before, so after a failed one it is no fault of the task's that it cannot begin.
      if (whyCutShort && records.every((it) => isPass(gradeOf(it)))) throw new SetupError(whyCutShort);
      if (whyCutShort) {
        (records.at(-1) as StepRecord).blocked_next = { detail: whyCutShort };
        break;
      }
      hasBegun = true;
      fault = await runStep(attempt, task, baseline);
    } catch (error) {
      if (!hasBegun) throw error;
      return failOrThrow(error, attempt, task, clock.elapsedMs);
    }
    const record = records.at(-1) as StepRecord;
    if (interrupt.aborted) return INTERRUPTED;
    if (fault) return { ...fault, decisive: record };
    whyCutShort = missedMinimum(task, gradeOf(record));
    if (whyCutShort) break;
  }
  return interrupt.aborted ? INTERRUPTED : outcomeOfSteps(trial.task, records, whyCutShort);
}

/** If the agent caused the error, this step and all that are left score 0. */
async function failOrThrow(error: unknown, attempt: Underway, task: Task, agentMs: number): Promise<Outcome> {
  const { sandbox, session, trial, records } = attempt;
  const meter = await session?.close();
  const requests = meter?.metered.requests ?? 0;
  const hasActed = !(session && requests === 0) && !readEnding(meter?.ending).fault;
  const cause = hasActed ? await blameAgent(error, sandbox, gradingOf(attempt, task)) : undefined;
  if (!cause) throw error;
  for (const [index, { stepName: name }] of trial.task.steps.entries()) {
    const record = records[index] ?? { name, quiet: false, requests, agent_ms: name === task.stepName ? agentMs : 0 };
    if (!record.rewards) records[index] = { ...record, cause, rewards: NOTHING.rewards };
  }
  return outcomeOfSteps(trial.task, records, undefined);
}

function gradingOf(attempt: Underway, task: Task): Grading {
  const { provider, interrupt, trial } = attempt;
  return {
    provider,
    task,
    interrupt,
    judging: attempt,
    isBlameless: [oracle.name, nop.name].includes(trial.arm.harness.adapter.name),
  };
}

/** Resolves to the fault that left the step without a grade, if there was one. */
async function runStep(attempt: Underway, task: Task, baseline: Baseline | undefined): Promise<Outcome | undefined> {
  const { sandbox, session, trial, records, interrupt } = attempt;
  const dir = stepPath(attempt.dir, task.stepName);
  const secrets = secretsOfTrial(trial);

  const { record, log, fault } = await runAgent({ ...trial, task }, sandbox, session, records, interrupt);
  records.push(record);
  if (log?.length) saveFiles(dir, [["agent.log", log]], secrets);
  saveFiles(join(dir, "agent"), await sandbox.download("/logs/agent"), secrets);
  if (interrupt.aborted) return INTERRUPTED;
  saveChanges(dir, withoutSecrets(await captureChanges(sandbox, task.environment, baseline), secrets));
  // Grading these too would keep the ones that pass anyway and run only the others again, which raises the score.
  if (fault) return fault;

  const waitedBefore = attempt.provider.waitedMs ?? 0;
  const clock = new Clock(Infinity, () => (attempt.provider.waitedMs ?? 0) - waitedBefore);
  const grading = gradingOf(attempt, task);
  const collection = await collect(sandbox, grading);
  saveArtifacts(dir, collection, secrets);
  const { grade, files, cause = record.cause } = await gradeStep(sandbox, collection, grading);
  record.verifier_ms = clock.elapsedMs;
  saveFiles(join(dir, "verifier"), files, secrets);
  // Only now, or the agent's background jobs would gain the time that the provider takes over the check.
  const checked = await session?.awaitCheck?.();
  record.requests = checked?.requests ?? record.requests;
  const { fault: accountFault } = readEnding(checked?.ending);
  if (accountFault) return accountFault;
  if ("fault" in grade) return ungraded(grade);
  Object.assign(record, { cause, rewards: grade.rewards });
  return undefined;
}
