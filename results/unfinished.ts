// A planned trial that has not ended is missing data. An export that left it out would be read as a smaller, complete run.
import type { Cell } from "./record.ts";

export const UNFINISHED = "unfinished";

export interface UnfinishedRow extends Cell {
  run: string;
  task: string;
  status: typeof UNFINISHED;
  scripted: boolean;
}

/** Beside exported trajectories: a row for each trial that has none. */
export const OTHER_TRIALS = "other-trials.jsonl";
