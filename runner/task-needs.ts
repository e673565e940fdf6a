// What a task asks of the host, and what a grid grants it.
import type { Model } from "../gateway/models.ts";
import type { Grants, SandboxProvider } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { passedVariables } from "../tasks/grants.ts";
import { environmentsOf } from "../tasks/steps.ts";
import type { Task } from "../tasks/types.ts";
import type { GridSettings } from "./grid.ts";

/** `place` is where `pass_env` was written. */
export function grantsOf(
  settings: Pick<GridSettings, "allow" | "pass_env" | "caps">,
  place: string,
  models: Pick<Model, "api_key_env">[],
): Grants {
  const { allow = [], pass_env = [], caps } = settings;
  const key = pass_env.find((name) => models.some(({ api_key_env }) => api_key_env === name));
  if (key) {
    throw new InputError(
      `${place}: ${key} is a model's key, which no sandbox may hold. Give the task a key of its own.`,
    );
  }
  return {
    access: allow,
    variables: passedVariables(pass_env, place),
    caps: caps && { processes: caps.processes, memoryMb: caps.memory_mb, diskMb: caps.disk_mb },
  };
}

/** Why the task cannot run on this sandbox, whatever the harness. Call `provider.survey` first. */
export function refusalOf(task: Task, provider: SandboxProvider): string | undefined {
  const { unsupported, missingVariables } = task;
  if (unsupported.length > 0) return `it needs what harnessgrid does not support: ${unsupported.join(", ")}`;
  if (missingVariables.length > 0) {
    return `it asks for the host variable ${missingVariables.join(", ")}, which only "pass_env:" or --pass-env gives it`;
  }
  const [own, ...verifiers] = environmentsOf(task).map((environment) => provider.refusal(environment));
  const verifier = verifiers.find(Boolean);
  return own ?? (verifier && `for its verifier, ${verifier}`);
}
