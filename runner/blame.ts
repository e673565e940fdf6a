// Whose doing a broken sandbox is. An error is tried again and left out of the score, so an agent must not earn one.
import type { Cause } from "../results/steps.ts";
import { CommandError, type Sandbox, SetupError } from "../sandbox/types.ts";
import { messageOf } from "../support/errors.ts";
import { type Grading, gradesSolution } from "./grade-step.ts";

/**
 * The cause of the agent's failure, if `error` is its doing. That takes evidence that the fault came from within the
 * sandbox, and a fresh sandbox in which the task's own solution meets no such fault.
 */
export async function blameAgent(error: unknown, sandbox: Sandbox, grading: Grading): Promise<Cause | undefined> {
  const wreck = sandbox.lost.aborted ? await sandbox.wreck() : undefined;
  const isDamaged = !sandbox.lost.aborted && (error instanceof CommandError || error instanceof SetupError);
  if (!wreck && !isDamaged) return undefined;
  await sandbox.close();
  if (!(await gradesSolution(grading))) return undefined;
  const detail = `The agent broke its sandbox: ${(wreck?.reason ?? messageOf(error)).replace(/\.$/, "")}.`;
  return { label: wreck?.isOverCap ? "limit" : "wrong-answer", detail };
}
