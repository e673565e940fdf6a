import { existsSync } from "node:fs";
import { isRunFolder } from "../results/run-folder.ts";
import { shardsIn } from "../results/shards.ts";
import { InputError } from "../support/errors.ts";

export function holdsRun(path: string): boolean {
  return existsSync(path) && (isRunFolder(path) || shardsIn(path) !== undefined);
}

/** For a command that takes its runs last, given one first. `usage` is the command up to its runs. */
export function refuseRunFirst(first: string, runs: string[], usage: string): void {
  if (!holdsRun(first) || (runs.length > 0 && runs.every(holdsRun))) return;
  throw new InputError(`${first} is a run, and runs go last: harnessgrid ${usage} ${first}`);
}
