// The host's variables that an unmetered harness's file names. They enter its sandbox, and no file of the run.
import { InputError } from "../../support/errors.ts";

export function hostValues(harness: string, names: readonly string[]): Record<string, string> {
  const entries = names.map((name) => {
    const value = process.env[name]?.trim();
    if (!value) throw new InputError(`${harness} needs the variable ${name}, which is not set.`);
    return [name, value];
  });
  return Object.fromEntries(entries);
}
