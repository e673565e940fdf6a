import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { findAttempt, type Located } from "../analysis/transcripts.ts";
import { isRunFolder } from "../results/run-folder.ts";
import { InputError } from "../support/errors.ts";
import { holdsRun, refuseRunFirst } from "./operands.ts";

/** A trial as a user names it to `command`: by its folder, or by its id in these runs or in those nearby. */
export function locateTrial(command: string, name: string, runs: string[], attempt: number | undefined): Located {
  const [, run, trial, number] = /^(?:(.*)\/)?trials\/([^/]+)(?:\/(\d+))?\/?$/.exec(name) ?? [];
  if (trial) return findAttempt([run ?? "."], trial, attempt ?? (number ? Number(number) : undefined));
  refuseRunFirst(name, runs, `${command} TRIAL`);
  if (runs.length > 0) return findAttempt(runs, name, attempt);
  const nearby = isRunFolder(".") ? ["."] : existsSync("runs") ? readdirSync("runs").map((it) => join("runs", it)) : [];
  const found = nearby.filter(holdsRun);
  if (found.length === 0) throw new InputError(`say which run holds "${name}", as in: ${command} ${name} RUN`);
  return findAttempt(found, name, attempt);
}
