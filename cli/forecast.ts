import type { Estimate } from "../analysis/forecast/estimate.ts";
import { type Costs, type Forecast, type ForecastOptions, forecastPlan } from "../analysis/forecast/forecast.ts";
import { forecastHeadline, forecastNotes, formatRange, moneyIn } from "../analysis/forecast/wording.ts";
import { counted, formatDuration } from "../analysis/formats.ts";
import { cellHeading } from "../analysis/wording.ts";
import { readRuns } from "../results/runs.ts";
import { type Overrides, readGrid } from "../runner/grid.ts";
import { type Plan, planGrid } from "../runner/plan.ts";
import { InputError } from "../support/errors.ts";
import { EXIT } from "./exit-codes.ts";
import { instantFlag } from "./flags/values.ts";
import { showPlan } from "./plan.ts";
import { printNote } from "./print.ts";
import { defaultRunDir, runWithProgress } from "./run.ts";
import { table } from "./table.ts";

export interface ForecastFlags {
  from?: string[];
  pilot?: string;
  output?: string;
  at?: string;
  json?: boolean;
}

export async function printForecast(
  file: string | undefined,
  overrides: Overrides,
  flags: ForecastFlags,
): Promise<void> {
  const { from = [], output, at = "now", json } = flags;
  // Every flag is checked before a pilot spends anything.
  const pilot = flags.pilot === undefined ? undefined : pilotSize(flags.pilot);
  instantFlag(at);
  readRuns(from);
  if (from.length === 0 && !pilot && output === undefined) {
    throw new InputError("--at sets the start of a forecast, which needs --from RUN or --pilot N.");
  }
  const grid = readGrid(file, overrides);
  const runDir = output ?? (pilot ? defaultRunDir(grid) : undefined);
  const plan = await planGrid(grid, { runDir });
  if (pilot && runDir) await runPilot(plan, pilot, runDir);
  if (process.exitCode === EXIT.interrupted) return;

  const { forecast, text } = await forecastOf(plan, { from, runDir, start: instantFlag(at) });
  showPlan(plan, json, { forecast, text });
  if (pilot && forecast.trials > 0) printNote(`To go on from the pilot, use run with the same grid and -o ${runDir}.`);
}

export async function forecastOf(plan: Plan, options: ForecastOptions): Promise<{ forecast: Forecast; text: string }> {
  const forecast = await forecastPlan(plan, options);
  const sections = [forecastHeadline(forecast, plan), [forecastTable(forecast)], forecastNotes(forecast, plan)];
  return { forecast, text: sections.flatMap((lines) => lines.join("\n") || []).join("\n\n") };
}

function pilotSize(text: string): number {
  if (/^[1-9]\d{0,6}$/.test(text.trim())) return Number(text);
  throw new InputError(`--pilot: "${text}" is not a number of trials per cell. Write a whole number, like 5.`);
}

/** The run's own first trials, so that `run` goes on from them. */
export async function runPilot(plan: Plan, perCell: number, runDir: string): Promise<void> {
  const trials = Math.min(perCell * plan.arms.length, plan.trials);
  const limit = plan.budget ? "They count against the budget" : "No budget limits them";
  printNote(`The pilot spends money: it runs ${counted(trials / plan.arms.length, "trial")} of each cell. ${limit}.`);
  await runWithProgress({ ...plan, trials }, runDir);
}

function forecastTable({ cells, costs, trials, unknown_cells }: Forecast): string {
  const lines = (estimate: Estimate | null | undefined, format: (value: number) => string): string[] => {
    if (!estimate) return ["unknown"];
    const isCertain = estimate.range && estimate.range.low === estimate.range.high;
    return [format(estimate.estimate), ...(isCertain ? [] : [formatRange(estimate, format)])];
  };
  const both = (cost: Costs | null): string[][] =>
    [cost?.off_peak, cost?.peak].map((estimate) => lines(estimate, moneyIn(cost?.currency ?? null)));
  const rows = cells.map(({ basis, ...cell }) => [
    cellHeading({ ...cell, scripted: basis?.scripted ?? false }),
    cell.trials.toLocaleString("en-US"),
    ...both(cell.cost),
    lines(cell.trial_ms, formatDuration),
    basis
      ? [`${counted(basis.trials, "trial")} of ${counted(basis.tasks, "task")}`, `in ${basis.runs.join(", ")}`]
      : "nothing",
  ]);
  const isWhole = unknown_cells === 0 && costs.length === 1;
  const totals = costs.map((cost) => [
    unknown_cells > 0 ? "Known cells" : "Total",
    isWhole ? trials.toLocaleString("en-US") : "",
    ...both(cost),
  ]);
  const headings = ["Cell", "To run", "All off-peak", "All peak", "Sum of trial times", "Rests on"];
  return table(headings, cells.length > 1 ? [...rows, ...totals] : rows);
}
