// One attempt's new grade, or why none can be trusted.
import { join } from "node:path";
import { type RegradeRecord, regradePath } from "../../results/regrades.ts";
import { type StepRecord, stepPath } from "../../results/steps.ts";
import { readSavedTranscript } from "../../results/transcript.ts";
import { SandboxError, SetupError } from "../../sandbox/types.ts";
import { secretsOfTask } from "../../tasks/grants.ts";
import { stepsOf } from "../../tasks/steps.ts";
import type { Task } from "../../tasks/types.ts";
import { saveFiles, withoutValues } from "../attempt-files.ts";
import { fault, type Outcome, ungraded } from "../outcome.ts";
import { isPass } from "../reward.ts";
import { gradeOf, missedMinimum, outcomeOfSteps, type Verdict, verdictOf } from "../scoring.ts";
import type { Verification } from "../verify.ts";
import {
  fromArtifacts,
  fromFiles,
  fromReplay,
  keptArtifacts,
  type Method,
  type Recorded,
  Untrusted,
} from "./methods.ts";

export interface Previous extends Pick<RegradeRecord, "previous_status" | "previous_reward" | "previous_hash"> {
  /** With the verifier that gave that grade. Undefined if there is no copy of it. */
  task(): Task | undefined;
}

export type Regraded = Verdict & Pick<RegradeRecord, "method">;

/** A status of `error` means that no grade is given. Its detail says why. */
export async function regradeAttempt(recorded: Recorded, task: Task, previous: Previous): Promise<Regraded> {
  const kept = keptArtifacts(recorded, task);
  const methods: [Regraded["method"], Method][] = kept
    ? [["artifacts", () => fromArtifacts(recorded, task, kept)]]
    : [
        ["files", fromFiles],
        ["replay", fromReplay],
      ];
  const secrets = secretsOfTask(task);
  const doubts: string[] = [];
  for (const [method, grade] of methods) {
    try {
      const verifications = await grade(recorded, task);
      const outcome = outcomeOf(task, recorded.steps, verifications);
      if (!kept) await prove(outcome, previous, recorded, grade);
      for (const [index, { files }] of verifications.entries()) {
        const dir = stepPath(regradePath(recorded.dir, task.hash), task.steps[index]?.stepName);
        saveFiles(join(dir, "verifier"), files, secrets);
      }
      return withoutValues({ ...verdictOf(outcome, [...readSavedTranscript(recorded.dir)]), method }, secrets);
    } catch (error) {
      if (!(error instanceof Untrusted || error instanceof SandboxError || error instanceof SetupError)) throw error;
      doubts.push(`From its ${method}: ${error.message.replace(/\.$/, "")}.`);
    }
  }
  return withoutValues(
    { ...verdictOf(fault("setup", `It cannot be regraded. ${doubts.join(" ")}`), []), method: null },
    secrets,
  );
}

/** A reward may change only because the verifier did, so the old verifier has to give the old one on the same state. */
async function prove(outcome: Outcome, previous: Previous, recorded: Recorded, grade: Method): Promise<void> {
  const { previous_status: status, previous_reward: reward } = previous;
  if (outcome.status === "error" || status === "error" || (outcome.status === status && outcome.reward === reward))
    return;
  const old = previous.task();
  if (!old)
    throw new Untrusted("the old verifier, which has to confirm it, is not in the cache. Name its task with --old");
  const again = outcomeOf(old, recorded.steps, await grade(recorded, old));
  if (again.status === status && again.reward === reward) return;
  throw new Untrusted(`the old verifier gave ${reward} in the run, and now gives ${again.reward ?? "no grade"}`);
}

function outcomeOf(task: Task, recorded: StepRecord[], verifications: Verification[]): Outcome {
  const records: StepRecord[] = [];
  for (const [index, step] of stepsOf(task).entries()) {
    const [record, verification] = [recorded[index], verifications[index]];
    if (!record || !verification) throw new Untrusted(`the trial never ran the step "${step.stepName}"`);
    const { grade, cause = record.cause } = verification;
    if ("fault" in grade) return ungraded(grade);
    records.push({ ...record, cause, rewards: grade.rewards });
    // Had every step passed, the run would have taken the blocked one for the task's fault.
    const blocked = records.every((it) => isPass(gradeOf(it))) ? undefined : record.blocked_next?.detail;
    const whyCutShort = missedMinimum(step, grade) ?? blocked;
    if (whyCutShort) return outcomeOfSteps(task, records, whyCutShort);
  }
  return outcomeOfSteps(task, records, undefined);
}
