import { posix } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gist } from "../adapters/cli-harness.ts";
import { quote } from "../sandbox/quote.ts";
import { type Platform, type Sandbox, SandboxError, type SandboxProvider } from "../sandbox/types.ts";
import { Clock } from "../support/clock.ts";
import { ENTRY_SCRIPTS, placedIn } from "../tasks/files.ts";
import { environmentsOf } from "../tasks/steps.ts";
import type { Healthcheck, Task } from "../tasks/types.ts";
import { HARNESS_STATE } from "./changes/scan.ts";

/** The last step's tests and grade are not for the next step's agent, whose harness starts afresh. */
const FOLDERS_OF_A_STEP = {
  "/tests": 0o755,
  "/logs/verifier": 0o777,
  "/logs/agent": 0o777,
  "/logs/artifacts": 0o777,
  [HARNESS_STATE]: 0o1777,
};

/** A verifier's image that does not build should be known before an agent is paid for. Resolves to the agent's platform. */
export async function prepareImages(provider: SandboxProvider, task: Task, interrupt: AbortSignal): Promise<Platform> {
  const [platform] = await Promise.all(environmentsOf(task).map((it) => provider.prepare(it, interrupt)));
  return platform as Platform;
}

/** Waits for the task's own services. One that never comes up may do so in another sandbox. */
export async function awaitServices(sandbox: Sandbox, task: Task, interrupt: AbortSignal): Promise<void> {
  const failure = await healthFailure(sandbox, task.healthcheck, undefined, interrupt);
  if (failure) throw new SandboxError(failure);
}

/** Resolves to why the step cannot begin, if it cannot. */
export async function prepareStep(sandbox: Sandbox, task: Task, interrupt: AbortSignal): Promise<string | undefined> {
  if (task.stepName === undefined) return undefined;
  if (task.stepName !== task.steps[0]?.stepName) {
    await sandbox.setNetwork(task.environment);
    await Promise.all(Object.entries(FOLDERS_OF_A_STEP).map(([dir, mode]) => sandbox.emptyFolder(dir, mode)));
  }
  await sandbox.upload(placedIn(sandbox.workdir, task.workdirFiles));
  const { user } = task.agent;
  const failure =
    (await setupFailure(sandbox, task, interrupt)) ??
    (await healthFailure(sandbox, task.stepHealthcheck, user, interrupt));
  return failure && `Step "${task.stepName}" could not begin. ${failure}`;
}

async function setupFailure(sandbox: Sandbox, task: Task, interrupt: AbortSignal): Promise<string | undefined> {
  if (!task.workdirFiles.some(({ path }) => path === ENTRY_SCRIPTS.workdir)) return undefined;
  const command = `exec bash ${quote(posix.join(sandbox.workdir, ENTRY_SCRIPTS.workdir))}`;
  const failure = await failureOf(sandbox, command, task.agent.user, task.environment.buildTimeoutMs, interrupt);
  return failure && `${ENTRY_SCRIPTS.workdir} failed: ${failure}`;
}

/** As in Docker, failures during the start period do not count. */
async function healthFailure(
  sandbox: Sandbox,
  check: Healthcheck | undefined,
  user: string | undefined,
  interrupt: AbortSignal,
): Promise<string | undefined> {
  if (!check) return undefined;
  const clock = new Clock();
  for (let failures = 0; ; ) {
    const isStarting = clock.elapsedMs < check.startPeriodMs;
    const failure = await failureOf(sandbox, check.command, user, check.timeoutMs, interrupt);
    if (!failure) return undefined;
    if (interrupt.aborted || (!isStarting && ++failures >= check.retries)) return `The health check failed: ${failure}`;
    await setTimeout(isStarting ? check.startIntervalMs : check.intervalMs, null, { signal: interrupt }).catch(
      () => {},
    );
  }
}

/** What the command leaves running is the task's own, and outlives an agent that is stopped. */
async function failureOf(
  sandbox: Sandbox,
  command: string,
  user: string | undefined,
  timeoutMs: number,
  interrupt: AbortSignal,
): Promise<string | undefined> {
  const timeout = AbortSignal.timeout(timeoutMs);
  const { exitCode, output } = await sandbox.exec(command, {
    user,
    isService: true,
    signal: AbortSignal.any([timeout, interrupt]),
  });
  if (exitCode === 0) return undefined;
  return timeout.aborted ? `it did not end within ${timeoutMs / 1000} s.` : gist(output, exitCode);
}
