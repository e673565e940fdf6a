import { modeOf } from "../sandbox/network/policy.ts";
import type { Environment } from "../sandbox/types.ts";
import type { Step, Task } from "./types.ts";

/** The task as it stands at each of its steps. */
export function stepsOf(task: Task): Task[] {
  return task.steps.map((step) => ({ ...task, ...step }));
}

export function isLastStep({ stepName, steps }: Task): boolean {
  return stepName === steps.at(-1)?.stepName;
}

/** Every machine that a trial starts, the agent's first. */
export function environmentsOf({ environment, steps }: Task): Environment[] {
  return [environment, ...steps.flatMap(({ verifier }) => verifier.environment ?? [])];
}

/** The agent has the whole web in none of its steps, or only in some. */
export function isOffline({ steps }: Task): boolean {
  return steps.some(({ agent }) => agent.policy.network !== "public");
}

/** In the agent's own phase, which need not be as the environment starts. */
export function hasNetwork({ agent }: Step): boolean {
  return modeOf(agent.policy) !== "no-network";
}
