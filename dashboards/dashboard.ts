// What the front end is given. It is plain JSON, so a report embeds it and `view` sends it.
import type { Answer, Section } from "../analysis/answer.ts";
import type { Bill } from "../analysis/bill.ts";
import type { CellName } from "../analysis/cells.ts";
import type { Interaction } from "../analysis/compare/interaction.ts";
import type { Efficiency } from "../analysis/cost/efficiency.ts";
import type { Timeline } from "../analysis/cost/over-time.ts";
import type { Overhead } from "../analysis/cost/overhead.ts";
import type { Line } from "../analysis/cost/statement.ts";
import type { Failures } from "../analysis/failures/counts.ts";
import type { ClaimVerdict } from "../analysis/reproduce/judge.ts";
import type { Interval } from "../analysis/stats/intervals.ts";
import type { Summary } from "../analysis/summary.ts";
import type { ForcedWindow } from "../billing/tariff.ts";
import type { AttemptRecord } from "../results/record.ts";
import type { PackedEvidence } from "./evidence.ts";

type Shown = "trial" | "attempt" | "task" | "repeat_index" | "status" | "label" | "detail" | "reward" | "cost";

/** The attempt that stands for a trial. */
export interface TrialRow
  extends Pick<AttemptRecord, Shown | "currency" | "incomplete_requests" | "turns" | "wall_ms"> {
  /** An index into `summary.cells`, which also names the run. */
  cell: number;
  /** The step that shows its label. */
  step: number | null;
  has_transcript: boolean;
}

/** What `compare` says of the runs when it is given no flag. */
export interface Verdict {
  headline: string[];
  /** For each pair that the headline speaks of and that has some. */
  confounds: Section[];
  notes: string[];
  interactions: (Interaction & { words: string[] })[];
}

/** The bill on one set of terms. */
export interface CostView {
  /** Null is as billed. */
  window: ForcedWindow | null;
  cells: (CellName & { bill: Bill; lines: Line[]; per_success: string })[];
  timelines: Timeline[];
}

export interface Costs {
  headline: string[];
  notes: string[];
  /** As billed, and then all peak and all off-peak if some request was billed at either. */
  views: CostView[];
  /** As billed. */
  efficiency: Efficiency[];
  overheads: Overhead[];
}

/** What `reproduce` says of one claim and one run. */
export interface JudgedClaim {
  name: string;
  run: string;
  answer: Answer;
  /** Null when no one cell could be judged, and the answer says why. */
  figures: { verdict: ClaimVerdict; score: number; margin: number; cell: CellName; measured: Interval | null } | null;
}

export interface Dashboard {
  summary: Summary;
  trials: TrialRow[];
  verdict: Verdict;
  /** From which the page compares any two cells or runs. */
  evidence: PackedEvidence;
  costs: Costs;
  failures: Pick<Answer, "headline" | "notes"> & Pick<Failures, "cells" | "suspicions">;
  claims: JudgedClaim[];
  /** False in a report made for sharing, which holds no text from any transcript. */
  has_trajectories: boolean;
}
