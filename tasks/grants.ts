import type { Environment, Grants } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { readTask } from "./read.ts";
import type { Step, Task } from "./types.ts";

/** The values of the host variables that a user passes by name. `place` is where the names were written. */
export function passedVariables(names: readonly string[], place: string): Record<string, string> {
  const entries = names.map((name) => {
    if (!/^[A-Za-z_]\w*$/.test(name))
      throw new InputError(`${place}: give only a variable's name, and set it in the shell.`);
    const value = process.env[name];
    if (typeof value !== "string") throw new InputError(`${place}: the variable ${name} is not set.`);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

/** The task with what its user grants. Of the variables it gets only those that it names. */
export function withGrants<Found extends Task>(
  found: Found,
  { variables, ...others }: Grants,
  verifierDir = found.dir,
): Found {
  const isAsRead = Object.keys(variables).length === 0 && verifierDir === found.dir;
  const task = isAsRead
    ? found
    : {
        ...found,
        ...readTask(found.dir, { passed: variables, verifierDir }),
        name: found.name,
        unsupported: found.unsupported,
      };
  const grants = { ...others, variables: task.environment.grants?.variables ?? {} };
  const granted = (environment: Environment): Environment => ({ ...environment, grants });
  const steps = task.steps.map(({ verifier, ...step }) => ({
    ...step,
    verifier: { ...verifier, environment: verifier.environment && granted(verifier.environment) },
  }));
  return { ...task, ...(steps[0] as Step), steps, environment: granted(task.environment) };
}

/** The passed values that no file may hold. Hiding a shorter one, such as `1`, would garble every log. */
export function secretsOfTask({ environment }: Task): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment.grants?.variables ?? {}).filter(([, { length }]) => length >= 4),
  );
}
