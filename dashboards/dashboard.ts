// What the front end is given. It is plain JSON, so a report embeds it and `view` sends it.
import type { Summary } from "../analysis/summary.ts";
import type { AttemptRecord } from "../results/record.ts";

type Shown = "trial" | "attempt" | "task" | "repeat_index" | "status" | "label" | "detail" | "reward" | "cost";

/** The attempt that stands for a trial. */
export interface TrialRow extends Pick<AttemptRecord, Shown | "currency" | "turns" | "wall_ms"> {
  /** An index into `summary.cells`, which also names the run. */
  cell: number;
  /** The step that shows its label. */
  step: number | null;
}

export interface Dashboard {
  summary: Summary;
  trials: TrialRow[];
  /** False in a report made for sharing, which holds no text from any transcript. */
  has_trajectories: boolean;
}
