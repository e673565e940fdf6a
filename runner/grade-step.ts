// From a sandbox that an agent has finished with to the grade of one step.
import { oracleSolves } from "../adapters/oracle.ts";
import {
  CommandError,
  type Environment,
  type Sandbox,
  SandboxError,
  type SandboxProvider,
  SetupError,
} from "../sandbox/types.ts";
import { Clock } from "../support/clock.ts";
import { stepsOf } from "../tasks/steps.ts";
import type { Task } from "../tasks/types.ts";
import { type Collection, collectArtifacts, placeArtifacts } from "./artifacts.ts";
import { failedFetch, fatalFetch } from "./fetch-failure.ts";
import { ANSWER_FILE, isJudgesFault, withJudge } from "./judge/grade.ts";
import type { Judging } from "./judge/session.ts";
import { awaitServices, prepareStep } from "./prepare-step.ts";
import { type Grade, isPass } from "./reward.ts";
import { type Verification, verify } from "./verify.ts";

export interface Grading {
  provider: SandboxProvider;
  /** At the step to grade. */
  task: Task;
  interrupt: AbortSignal;
  /** Absent when no model may be called. */
  judging?: Judging | undefined;
  /** `oracle` and `nop` test the task, so what goes wrong with them is the task's fault. */
  isBlameless?: boolean;
  /** What is graded is the task's own solution. */
  isControl?: boolean;
}

export const NOTHING: Grade = { reward: 0, rewards: { reward: 0 } };

export async function inSandbox<Result>(
  provider: SandboxProvider,
  environment: Environment,
  use: (sandbox: Sandbox) => Promise<Result>,
): Promise<Result> {
  const sandbox = await provider.start(environment, []);
  try {
    return await use(sandbox);
  } finally {
    await sandbox.close();
  }
}

/** Takes the artifacts. A sandbox that neither the verifier nor a later step needs is closed. */
export async function collect(sandbox: Sandbox, { task, interrupt }: Grading): Promise<Collection> {
  const isDone = task.verifier.environment !== undefined && task.stepName === task.steps.at(-1)?.stepName;
  const collection = await collectArtifacts(sandbox, task, isDone, interrupt);
  if (isDone) await sandbox.close();
  return collection;
}

/**
 * A verifier may hang, crash, or write 0 because it could not download its tools. Its output cannot say whose fault that
 * is, so the same verifier is tried on the task's own solution, in a sandbox that no agent has touched.
 */
export async function gradeStep(
  sandbox: Sandbox | undefined,
  collection: Collection,
  grading: Grading,
): Promise<Verification> {
  const first = await verifyOnce(sandbox, collection, grading);
  if (grading.interrupt.aborted || isJudgesFault(first)) return first;
  const again = (): Promise<Verification> => verifyOnce(sandbox, collection, grading);
  if (grading.task.verifier.fetches && grading.task.judge?.kind !== "answer" && fatalFetch(first))
    return afterFailedFetch(first, again, grading);
  if ("reward" in first.grade || !(await gradesSolution(grading))) return first;

  // The cause may have passed, as when the machine was busy.
  const second = await again();
  if ("reward" in second.grade || grading.interrupt.aborted || isJudgesFault(second)) return second;
  return agentsDoing(second, second.grade.fault);
}

/** Whether a fresh sandbox gets as far as a grade, or as an answer for a judge. */
export async function gradesSolution(grading: Grading): Promise<boolean> {
  if (grading.isBlameless || grading.interrupt.aborted) return false;
  try {
    const { grade, files } = await gradeSolution(grading);
    const hasAnswer = grading.task.judge?.kind === "answer" && files.has(ANSWER_FILE);
    return ("reward" in grade || hasAnswer) && !grading.interrupt.aborted;
  } catch (error) {
    if (error instanceof SandboxError || error instanceof SetupError) return false;
    throw error;
  }
}

function agentsDoing({ files, grade }: Verification, symptom: string): Verification {
  const detail = `The verifier works in a fresh sandbox, and not on what the agent left: ${symptom}`;
  return { files, grade: "reward" in grade ? grade : NOTHING, cause: { label: "wrong-answer", detail } };
}

async function afterFailedFetch(
  first: Verification,
  again: () => Promise<Verification>,
  grading: Grading,
): Promise<Verification> {
  const control = await gradeSolution(grading);
  const line = fatalFetch(control);
  if (line) {
    const permanent = grading.task.verifier.policy.network === "no-network";
    return { files: first.files, grade: { fault: `The verifier could not fetch its tools: ${line}`, permanent } };
  }
  // It can do without whatever it failed to fetch.
  if (isPass(control.grade) && failedFetch(control)) return first;

  const second = await again();
  if (isJudgesFault(second)) return second;
  const symptom = fatalFetch(second) || ("reward" in control.grade && "fault" in second.grade && second.grade.fault);
  return symptom && !grading.interrupt.aborted ? agentsDoing(second, symptom) : second;
}

/** `sandbox` is not needed by a verifier that has a machine of its own. */
async function verifyOnce(
  sandbox: Sandbox | undefined,
  collection: Collection,
  { provider, task, interrupt, judging, isControl = false }: Grading,
): Promise<Verification> {
  const runIn = (place: Sandbox): Promise<Verification> => {
    const run = (added: Record<string, string>): Promise<Verification> =>
      verify(place, { ...task, verifier: { ...task.verifier, env: { ...task.verifier.env, ...added } } }, interrupt);
    const use = task.judge;
    // Tests that only hand an answer over have shown that they work before the judge is paid.
    if (!judging || !use || (isControl && use.kind === "answer")) return run({});
    return withJudge({ judging, use, isControl }, place, run);
  };
  const { environment } = task.verifier;
  if (!environment) return runIn(sandbox as Sandbox).catch(unlessDamaged);
  const fault = collection.artifacts.find((artifact) => artifact.fault)?.fault;
  if (fault)
    return {
      files: new Map(),
      grade: { fault: `The verifier cannot be given its artifacts: ${fault}.`, permanent: true },
    };
  return inSandbox(provider, environment, async (own) => {
    try {
      await placeArtifacts(own, collection);
      return await runIn(own);
    } catch (error) {
      const wreck = await own.wreck();
      return unlessDamaged(wreck ? new CommandError(wreck.reason) : error);
    }
  });
}

/** A full disk or a missing tool leaves the verifier without a grade, as its own crash would. */
function unlessDamaged(error: unknown): Verification {
  if (!(error instanceof CommandError)) throw error;
  return { files: new Map(), grade: { fault: error.message, label: "sandbox" } };
}

/** With no solution, it grades the task as it is given. */
function gradeSolution(grading: Grading): Promise<Verification> {
  const { provider, task, interrupt } = grading;
  return inSandbox(provider, task.environment, async (sandbox) => {
    await awaitServices(sandbox, task, interrupt);
    for (const step of stepsOf(task)) {
      const failure = await prepareStep(sandbox, step, interrupt);
      if (failure) throw new SetupError(failure);
      await sandbox.setNetwork(step.agent.policy);
      const clock = new Clock(step.solution && step.agent.timeoutMs);
      if (step.solution)
        await oracleSolves(sandbox, step, AbortSignal.any([clock.expired, interrupt])).finally(() => clock.stop());
      if (step.stepName === task.stepName) break;
    }
    return verifyOnce(sandbox, await collect(sandbox, grading), { ...grading, isControl: true });
  });
}
