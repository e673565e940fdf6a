// From a sandbox that an agent has finished with to the grade of one step.
import { oracleSolves } from "../adapters/oracle.ts";
import { type Environment, type Sandbox, type SandboxProvider, SetupError } from "../sandbox/types.ts";
import { judgeUseOf } from "../tasks/judged.ts";
import { stepsOf } from "../tasks/steps.ts";
import type { Task } from "../tasks/types.ts";
import { type Collection, collectArtifacts, placeArtifacts } from "./artifacts.ts";
import { Clock } from "./clock.ts";
import { failedFetch, fatalFetch } from "./fetch-failure.ts";
import { type Judging, withJudge } from "./judge.ts";
import { awaitServices, prepareStep } from "./prepare-step.ts";
import { isPass } from "./reward.ts";
import { type Verification, verify } from "./verify.ts";

export interface Grading {
  provider: SandboxProvider;
  /** At the step to grade. */
  task: Task;
  interrupt: AbortSignal;
  /** Absent when no model may be called. */
  judging?: Judging;
}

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
 * Many verifiers download their tools, and write 0 when they cannot. Their output cannot say whose fault that is, so
 * the same verifier is tried on the task's own solution, in a sandbox that no agent has touched.
 */
export async function gradeStep(
  sandbox: Sandbox | undefined,
  collection: Collection,
  grading: Grading,
): Promise<Verification> {
  const first = await verifyOnce(sandbox, collection, grading);
  // A judge is paid for each grading.
  const mayTryAgain = grading.task.verifier.fetches && !grading.interrupt.aborted && !judgeUseOf(grading.task);
  if (!mayTryAgain || !fatalFetch(first)) return first;

  const control = await gradeSolution(grading);
  const line = fatalFetch(control);
  if (line) {
    const permanent = grading.task.verifier.policy.network === "no-network";
    return { files: first.files, grade: { fault: `The verifier could not fetch its tools: ${line}`, permanent } };
  }
  // It can do without whatever it failed to fetch.
  if (isPass(control.grade) && failedFetch(control)) return first;

  const second = await verifyOnce(sandbox, collection, grading);
  const again = fatalFetch(second);
  if (!again) return second;
  const detail = `The verifier works in a fresh sandbox, and not on what the agent left: ${again}`;
  const grade = "reward" in second.grade ? second.grade : { reward: 0, rewards: { reward: 0 } };
  return { files: second.files, grade, cause: { label: "wrong-answer", detail } };
}

/** `sandbox` is not needed by a verifier that has a machine of its own. */
async function verifyOnce(
  sandbox: Sandbox | undefined,
  collection: Collection,
  { provider, task, interrupt, judging }: Grading,
): Promise<Verification> {
  const runIn = (place: Sandbox): Promise<Verification> => {
    const run = (added: Record<string, string>): Promise<Verification> =>
      verify(place, { ...task, verifier: { ...task.verifier, env: { ...task.verifier.env, ...added } } }, interrupt);
    return judging ? withJudge(judging, place, run) : run({});
  };
  const { environment } = task.verifier;
  if (!environment) return runIn(sandbox as Sandbox);
  const fault = collection.artifacts.find((artifact) => artifact.fault)?.fault;
  if (fault)
    return {
      files: new Map(),
      grade: { fault: `The verifier cannot be given its artifacts: ${fault}.`, permanent: true },
    };
  return inSandbox(provider, environment, async (own) => {
    await placeArtifacts(own, collection);
    return runIn(own);
  });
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
    return verifyOnce(sandbox, await collect(sandbox, grading), grading);
  });
}
