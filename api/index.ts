// The package's exports. docs/api.md describes them. Nothing here prints, exits or listens for a signal.
/// <reference types="node" preserve="true" />
import type { CompareOptions, Comparison } from "../analysis/compare/compare.ts";
import { compareRuns } from "../analysis/compare/compare-runs.ts";
import { type Summary, summarize } from "../analysis/summary.ts";
import { transcriptOf, trialsOf } from "../analysis/transcripts.ts";
import { overridesFrom } from "../cli/overrides.ts";
import type { AttemptRecord } from "../results/record.ts";
import { readRuns } from "../results/runs.ts";
import type { Step } from "../results/transcript.ts";
import type { GridInput } from "../runner/grid.ts";

export type { Agent, Hooks, Plugin, Tool, ToolCall, ToolResult } from "../adapters/builtin/types.ts";
export { InputError } from "../support/errors.ts";
export type { AttemptRecord, CompareOptions, Comparison, GridInput, Step, Summary };

export interface RunOptions {
  /** The run folder. One that holds a run is resumed. */
  output: string;
  /** Stops the run, which then resolves with what it has. */
  signal?: AbortSignal;
  /** Told of each attempt once it is recorded. */
  onAttempt?: (attempt: AttemptRecord) => void;
  /** Told what the command line would print as a note, such as that a harness is being installed. */
  onNote?: (note: string) => void;
}

export interface Trial extends AttemptRecord {
  run: string;
  /** Empty when it called no model, or was imported without a trajectory. */
  transcript(): Promise<Step[]>;
}

/** Runs a grid file, or the same settings as an object whose paths are relative to the working directory. */
export async function run(grid: string | GridInput, options: RunOptions): Promise<Summary> {
  const { output, signal = new AbortController().signal, onAttempt = ignore, onNote = ignore } = options;
  const [{ readGrid }, { planGrid }, { runPlan }, { planNotes }] = await Promise.all([
    import("../runner/grid.ts"),
    import("../runner/plan.ts"),
    import("../runner/run.ts"),
    import("../cli/plan.ts"),
  ]);
  const settings = typeof grid === "string" ? readGrid(grid, {}) : readGrid(undefined, overridesFrom("grid", grid));
  const plan = await planGrid(settings, { runDir: output });
  for (const note of planNotes(plan)) onNote(note);
  const reporter = {
    note: onNote,
    attempt: (record: AttemptRecord) => onAttempt(record),
    begin: ignore,
    request: ignore,
    waiting: ignore,
  };
  const { ungraded, isOutOfBudget, providerFault } = await runPlan(plan, output, reporter, signal);
  if (ungraded > 0 && providerFault) onNote(`The run stopped. ${providerFault}`);
  if (ungraded > 0 && isOutOfBudget) onNote("The run stopped. The budget is spent.");
  return summarize([output]);
}

/** The figures of the closing table, and the trials behind them. */
export async function load(runs: string | string[]): Promise<{ summary: Summary; trials: Trial[] }> {
  const dirs = [runs].flat();
  const trials = readRuns(dirs)
    .flatMap(trialsOf)
    .map((located) => ({
      ...located.record,
      run: located.run.run,
      transcript: async () => [...transcriptOf(located)],
    }));
  return { summary: await summarize(dirs), trials };
}

/** What `harnessgrid compare --json` prints, without its headline. */
export function compare(runs: string | string[], options?: CompareOptions): Promise<Comparison> {
  return compareRuns([runs].flat(), options);
}

function ignore(): void {}
