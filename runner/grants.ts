// What a grid grants its tasks of the host.
import type { Model } from "../gateway/models.ts";
import type { Grants } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { passedVariables } from "../tasks/grants.ts";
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
