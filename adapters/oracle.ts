import type { Sandbox } from "../sandbox/types.ts";
import { readTaskFiles } from "../tasks/files.ts";
import type { Step } from "../tasks/types.ts";
import type { Adapter, AgentOutcome } from "./types.ts";

/** Runs the task's own solution, which shows that the task can be passed. */
export const oracle: Adapter = {
  name: "oracle",
  version: "1",
  protocols: [],
  profiles: ["standard"],
  refusal({ steps }) {
    const unsolved = steps.find(({ solution }) => !solution);
    const folder = unsolved?.stepName ? `steps/${unsolved.stepName}/` : "";
    return unsolved && `it has no ${folder}solution/solve.sh for the oracle to run`;
  },
  run: ({ sandbox, task, signal }) => oracleSolves(sandbox, task, signal),
};

export async function oracleSolves(sandbox: Sandbox, step: Step, signal: AbortSignal): Promise<AgentOutcome> {
  await sandbox.upload(readTaskFiles(step, "solution", "/solution"));
  const env = { DEBIAN_FRONTEND: "noninteractive", ...step.solution?.env };
  const { exitCode, output } = await sandbox.exec("exec bash -c /solution/solve.sh", {
    user: step.agent.user,
    env,
    signal,
  });
  return { log: output, crash: exitCode === 0 ? undefined : `solve.sh exited with code ${exitCode}.` };
}
