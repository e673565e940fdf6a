// `steps.json`: how each step of an attempt ended. A task without steps has one, with no name.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import type { FailureLabel } from "./record.ts";

export interface Cause {
  label: FailureLabel;
  detail: string;
}

export interface StepRecord {
  name?: string | undefined;
  /** What ended the agent, if not its own choice. */
  cause?: Cause | undefined;
  /** The harness ended by itself and reported no failure. */
  quiet: boolean;
  /** The attempt's requests so far, and so the number of the step's last. */
  requests: number;
  agent_ms: number;
  verifier_ms?: number;
  /** Absent when the step got no grade. */
  rewards?: Record<string, number>;
  /** Set when the trial ended here because the next step could not begin on what the agent had left. */
  blocked_next?: Pick<Cause, "detail">;
}

const FILE = "steps.json";

/** Where a step's logs, artifacts and changes are. */
export function stepPath(attemptDir: string, name: string | undefined): string {
  if (name === undefined) return attemptDir;
  if (/^\.{0,2}$|[/\\]/.test(name)) throw new InputError(`${attemptDir}: the step "${name}" is not a file name.`);
  return join(attemptDir, "steps", name);
}

export function saveSteps(attemptDir: string, steps: StepRecord[]): void {
  writeFileSync(join(attemptDir, FILE), `${JSON.stringify(steps)}\n`);
}

/** The steps that began, in order. An imported attempt has none. */
export function readSteps(attemptDir: string): StepRecord[] {
  const file = join(attemptDir, FILE);
  try {
    return existsSync(file) ? [...JSON.parse(readFileSync(file, "utf8"))] : [];
  } catch (error) {
    throw new InputError(`${file}: is damaged: ${messageOf(error)}.`);
  }
}
