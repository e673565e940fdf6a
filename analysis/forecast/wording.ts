import { formatMoney } from "../../billing/money.ts";
import { modelsOf } from "../../runner/cells.ts";
import type { Plan } from "../../runner/plan.ts";
import { groupBy } from "../../support/group.ts";
import { counted, formatDuration } from "../formats.ts";
import type { Estimate } from "./estimate.ts";
import type { BudgetCheck, CellForecast, Costs, Duration, Forecast } from "./forecast.ts";

const VERDICTS: Record<BudgetCheck["verdict"], string> = {
  enough: "should be enough: it covers the high end of the range",
  "may-fall-short": "may fall short: the high end of the range is above it",
  "likely-short": "is likely to fall short, and the run would stop there",
  short: "falls short of even the low end of the range, so the run would stop early",
  unknown: "cannot be judged on this evidence",
};

export function moneyIn(currency: string | null): (amount: number) => string {
  return (amount) => (currency ? formatMoney(amount, currency) : "none");
}

export function formatRange({ range }: Estimate, format: (value: number) => string): string {
  return range ? `${format(range.low)} to ${format(range.high)}` : "no range";
}

function about(estimate: Estimate, format: (value: number) => string): string {
  return `about ${format(estimate.estimate)} (${formatRange(estimate, format)})`;
}

function costInWords({ currency, scheduled, peak, off_peak }: Costs): string {
  const money = moneyIn(currency);
  return scheduled ? about(scheduled, money) : `${about(off_peak, money)} off-peak or ${about(peak, money)} at peak`;
}

function durationInWords(duration: Duration): string {
  const waiting =
    duration.waiting_ms > 0 ? `, with ${formatDuration(duration.waiting_ms)} of waiting for off-peak` : "";
  return about(duration, formatDuration) + waiting;
}

/** The answer in plain words, a sentence a line. */
export function forecastHeadline(forecast: Forecast, plan: Plan): string[] {
  const { trials, costs, unknown_cells, duration, budget, starts_at, scripted } = forecast;
  if (trials === 0) return ["Every trial has a grade, so nothing is left to run."];
  const subject = `${counted(trials, "trial")}${trials < plan.trials ? " still to run" : ""}`;
  const known = costs.map(costInWords).join(" + ");
  let cost = `${subject} should cost ${known || "nothing"}.`;
  if (unknown_cells > 0) {
    const rest = known ? `: ${known}, plus ${counted(unknown_cells, "cell")} with no forecast` : "";
    cost = `The cost of ${subject} is unknown${rest}.`;
  }

  const [planned, other] =
    plan.window === "any" ? [duration.any, duration.off_peak] : [duration.off_peak, duration.any];
  const otherWindow = plan.window === "any" ? "off-peak" : "any";
  const minute = (instant: string): string => `${instant.slice(0, 16)}Z`;
  const money = moneyIn(plan.budget?.currency ?? null);
  return [
    `${scripted ? "SCRIPTED forecast" : "Forecast"}: ${cost}`,
    planned
      ? `Started at ${minute(starts_at)}, the run should take ${durationInWords(planned)}, and end near ${minute(planned.ends_at)}.`
      : "How long the run takes is unknown.",
    !!planned &&
      !!other &&
      other.estimate !== planned.estimate &&
      `With --window ${otherWindow} it should take ${durationInWords(other)}.`,
    !!budget &&
      `The ${budget.spent > 0 ? `${money(budget.left)} left of the budget` : `budget of ${money(budget.left)}`} ${VERDICTS[budget.verdict]}.`,
  ].filter((line) => line !== false);
}

/** What the forecast rests on, and what it leaves out. A note that holds for several cells is given once. */
export function forecastNotes({ cells, confidence, scripted }: Forecast, plan: Plan): string[] {
  const pending = cells.filter(({ trials }) => trials > 0);
  const ofCells = pending.flatMap((cell) => cellNotes(cell).map((note) => ({ cell, note })));
  const named = groupBy(ofCells, ({ note }) => [note]).map((group) => {
    const names = group.map(({ cell }) => `${cell.model} · ${cell.harness} · ${cell.profile}`);
    return `${names.length > 1 && names.length === cells.length ? "Every cell" : names.join(", ")}: ${group[0].note}.`;
  });
  const queued = modelsOf(plan.arms).filter(({ concurrency }) => (concurrency ?? Infinity) < plan.concurrency);
  return [
    ...named,
    ...queued.map(
      (it) => `${it.id} takes ${counted(it.concurrency ?? 0, "request")} at once. Time in its queue is left out.`,
    ),
    pending.some(({ trial_ms }) => trial_ms?.range) &&
      `Ranges are ${confidence * 100}% prediction intervals. They cannot foresee a rare runaway trial: limits.cost caps one.`,
    scripted && "SCRIPTED: cells marked scripted rest on a scripted model. They say nothing about a real one.",
  ].filter((note) => note !== false);
}

function cellNotes({ basis, unknown, cost, trial_ms }: CellForecast): string[] {
  const notes = unknown ? [`unknown, since ${unknown}`] : [];
  if (!basis) return notes;
  const { other_tasks, differences, ungraded_trials, incomplete_trials } = basis;
  return [
    ...notes,
    other_tasks && "none of the earlier tasks is in this plan, so it is a guess with no range",
    !other_tasks && trial_ms?.range === null && "a range needs trials of at least 3 tasks",
    differences.length > 0 && `the earlier trials differ in ${differences.join(", ")}`,
    ungraded_trials > 0 &&
      `left out for lack of a grade: ${counted(ungraded_trials, "trial")}. Long ones are cut short most, so it may be low`,
    !!cost &&
      incomplete_trials > 0 &&
      `the cost of ${counted(incomplete_trials, "trial")} is not fully known, so it may be low`,
  ].filter((note) => note !== false);
}
