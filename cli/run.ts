import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { Summary } from "../analysis/summary.ts";
import { isRunFolder } from "../results/run-folder.ts";
import { shardPath, shardsIn } from "../results/shards.ts";
import { type Grid, type Overrides, readGrid } from "../runner/grid.ts";
import { type Plan, planGrid } from "../runner/plan.ts";
import { type RunResult, runPlan, type StopRule } from "../runner/run.ts";
import { parseShard, shardOf } from "../runner/shard.ts";
import { InputError } from "../support/errors.ts";
import { EXIT } from "./exit-codes.ts";
import { planHeadline, planNotes } from "./plan.ts";
import { print, printJson, printNote } from "./print.ts";
import { Progress } from "./progress.ts";
import { untilStopped } from "./stopping.ts";
import { summaryTable } from "./summary-table.ts";
import type { DecisionFlags } from "./until-decided.ts";

export type RunFlags = DecisionFlags & { output?: string; json?: boolean; untilDecided?: boolean; shard?: string };

export async function runGrid(file: string | undefined, overrides: Overrides, flags: RunFlags): Promise<void> {
  const { output, json, untilDecided, baseline, baselineCell, margin } = flags;
  if (!untilDecided && (baseline ?? baselineCell ?? margin) !== undefined) {
    throw new InputError("--baseline, --baseline-cell and --margin need --until-decided.");
  }
  const grid = readGrid(file, overrides);
  const shard = flags.shard === undefined ? undefined : parseShard(flags.shard);
  if (shard && untilDecided) throw new InputError("--until-decided needs every task, and --shard runs only some.");
  const home = output ?? defaultRunDir(grid);
  if (shard && isRunFolder(home)) throw new InputError(`${home} holds a run that has no shards. Give another -o.`);
  if (!shard && shardsIn(home))
    throw new InputError(`${home} holds shards. Resume each with --shard, or give another -o.`);
  const runDir = shard ? shardPath(home, shard) : home;
  const whole = await planGrid(grid, { runDir: home });
  const plan = shard ? shardOf(whole, shard, home) : whole;
  const decider = untilDecided ? new (await import("./until-decided.ts")).Decider(plan, runDir, flags) : undefined;
  const summary = await runWithProgress(plan, runDir, decider);
  const outcome = decider?.conclude(summary);
  if (json) printJson({ ...outcome, ...summary });
  else print((outcome ? `${outcome.headline}\n\n` : "") + summaryTable(summary));
}

export function defaultRunDir({ name }: Grid): string {
  return join("runs", name.replace(/^\.|[^\p{L}\p{N}._-]+/gu, "-"));
}

/** Runs a plan with progress on stderr, and sets the exit code. */
export async function runWithProgress(plan: Plan, runDir: string, stopRule?: StopRule): Promise<Summary> {
  for (const line of [`${planHeadline(plan)}, into ${runDir}`, ...planNotes(plan)]) printNote(line);
  const { ungraded, isOutOfBudget, providerFault, wasInterrupted } = await runUntilStopped(plan, runDir, stopRule);
  if (ungraded > 0 && !stopRule?.enough.aborted) {
    const remedy = isOutOfBudget ? "The budget is spent: raise it" : providerFault && "Put that right";
    const advice = remedy ? `${remedy}, and the same command` : "The same command";
    if (providerFault) printNote(`The run stopped. ${providerFault}`);
    printNote(`${ungraded} of ${plan.trials} trials have no grade. ${advice} runs them.`);
    process.exitCode = wasInterrupted ? EXIT.interrupted : EXIT.incomplete;
  }
  const { summarize } = await import("../analysis/summary.ts");
  // Its siblings may be anywhere, or not yet begun.
  if (plan.shard)
    printNote(`This is shard ${plan.shard.index} of ${plan.shard.count}. The others' trials count as not finished.`);
  return summarize([runDir]);
}

/** Shows progress, and stops cleanly at Ctrl-C. */
export function runUntilStopped(
  plan: Plan,
  runDir: string,
  stopRule?: StopRule,
): Promise<RunResult & { wasInterrupted: boolean }> {
  // Left to itself, V8 lets a long run's garbage grow to four times its live heap.
  setFlagsFromString("--heap-growing-percent=100");
  // Optimising undici's parser takes a tenth of a short run's CPU. V8 would do it after a few replies, not thousands.
  setFlagsFromString("--wasm-tiering-budget=1000000000");
  const progress = new Progress(plan.trials);
  return untilStopped(async (interrupt) => {
    interrupt.addEventListener("abort", () => progress.note("Stopping. Press Ctrl-C again to stop at once."));
    const result = await runPlan(plan, runDir, progress, interrupt, stopRule).finally(() => progress.stop());
    return { ...result, wasInterrupted: interrupt.aborted };
  });
}
