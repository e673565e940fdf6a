import type { Ending } from "../gateway/types.ts";
import type { AttemptRecord, ErrorLabel } from "../results/record.ts";
import type { Cause, StepRecord } from "../results/steps.ts";
import { SandboxError, SetupError } from "../sandbox/types.ts";
import { type Grade, isPass, type NoGrade } from "./reward.ts";

export type Outcome = Pick<AttemptRecord, "status" | "label" | "detail" | "reward" | "rewards"> & {
  /** Another attempt may not meet this fault. */
  retry: boolean;
  /** The step that explains it. */
  decisive?: StepRecord;
};

const MAX_DETAIL_LENGTH = 2_000;

export function fault(label: ErrorLabel, detail: string, permanent = false): Outcome {
  const retry = !permanent && ["provider", "sandbox", "verifier"].includes(label);
  return { status: "error", label, detail: detail.slice(0, MAX_DETAIL_LENGTH), reward: null, rewards: null, retry };
}

export const INTERRUPTED = fault("interrupted", "The run was stopped.");

/** Any other error is the runner's own, and is thrown again. */
export function faultFrom(error: unknown, interrupt: AbortSignal): Outcome {
  if (!(error instanceof SetupError || error instanceof SandboxError)) throw error;
  return interrupt.aborted ? INTERRUPTED : fault(error instanceof SetupError ? "setup" : "sandbox", error.message);
}

/** What the gateway saw is either a fault, which is missing data, or something that may explain a failure. */
export function readEnding(ending: Ending | undefined): { fault?: Outcome; cause?: Cause } {
  if (!ending) return {};
  const { label, detail, permanent } = ending;
  const isFault = label === "provider" || label === "setup" || label === "budget";
  return isFault ? { fault: fault(label, detail, permanent) } : { cause: { label, detail } };
}

export function ungraded({ fault: detail, label = "verifier", permanent }: NoGrade): Outcome {
  return fault(label, detail, permanent);
}

/** Only the reward decides a pass, unless part of the task never ran. `cause` explains a failure. */
export function graded(grade: Grade, { label, detail }: Cause, isWhole: boolean): Outcome {
  if (isPass(grade) && isWhole) return { status: "passed", label: null, detail: null, ...grade, retry: false };
  return { status: "failed", label, detail: detail.slice(0, MAX_DETAIL_LENGTH), ...grade, retry: false };
}
