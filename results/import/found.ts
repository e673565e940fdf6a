// What every importer produces.
import { type AttemptRecord, ERROR_LABELS, type ErrorLabel, type FailureLabel } from "../record.ts";
import { PASSING_REWARD } from "../reward.ts";
import type { StepContent } from "../transcript.ts";

export type Outcome = Pick<AttemptRecord, "status" | "label" | "detail" | "reward">;
export type Usage = Pick<
  AttemptRecord,
  "cost" | "currency" | "input_tokens" | "cache_read_tokens" | "cache_write_tokens" | "output_tokens"
>;

export interface Trajectory {
  steps: StepContent[];
  /** The totals that it states, which may cover more than its steps. */
  usage: Partial<Usage>;
}

export interface Found {
  format: "harbor" | "terminal-bench" | "table" | "atif" | "dsh";
  /** The same whenever this trial is read again, from wherever its files have been moved. */
  id: string;
  /** A file, with its line if it has one. */
  place: string;
  /** Whatever is left out or null is unknown. */
  fields: Outcome & { task: string } & { [Name in keyof AttemptRecord]?: AttemptRecord[Name] | null | undefined };
  /** It was planned and has no result, so it enters the plan and not the record. */
  isUnfinished?: boolean;
  /** The job or run that its source puts it in. */
  batch?: string | undefined;
  harnessVersion?: string | undefined;
  /** The settings that its profile's name stands for. Only from a source that also states any change to a timeout. */
  options?: Record<string, unknown>;
  taskHash?: string | undefined;
  dataset?: string | undefined;
  /** Read only for a trial that is new to the run, and one at a time. */
  trajectory?: () => Trajectory | undefined;
  /** The folder with its verifier's output. */
  verifierDir?: string;
}

/** What the user said on the command line, by the name of a column of `trials`. */
export interface Hints {
  /** A table's own heading for it. */
  columns: Record<string, string>;
  /** Its value for every trial. */
  values: Record<string, string>;
}

/** Everything that was read from the sources. */
export interface Haul {
  trials: Found[];
  /** Tasks that the source set out to run, whether or not it did. */
  plannedTasks: Set<string>;
  notes: string[];
}

export interface Cause {
  label: FailureLabel;
  detail: string | null;
}

export function fault(label: ErrorLabel, detail: string | null): Outcome {
  return { status: "error", label, detail, reward: null };
}

export const UNGRADED = fault("verifier", "The source holds no grade.");

export function graded(reward: number | null, cause?: Cause, isPass = (reward ?? 0) >= PASSING_REWARD): Outcome {
  if (isPass) return { status: "passed", label: null, detail: null, reward };
  const detail = reward === null ? "The source says that it failed." : `The reward was ${reward}.`;
  return { status: "failed", label: "wrong-answer", detail, reward, ...cause };
}

export function isErrorLabel(label: string | null | undefined): label is ErrorLabel {
  return ERROR_LABELS.some((it) => it === label);
}

/** For a source that states a label itself. `isPass` is null when it has no grade, and `detail` goes with the label. */
export function labelledOutcome(
  isPass: boolean | null,
  reward: number | null,
  label: AttemptRecord["label"],
  detail: string | null,
): Outcome {
  if (isPass) return graded(reward, undefined, true);
  if (isErrorLabel(label)) return fault(label, detail);
  if (isPass === null) return label ? fault("verifier", `No grade followed its ${label}.`) : UNGRADED;
  return graded(reward, label ? { label, detail } : undefined, false);
}
