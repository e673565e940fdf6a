import { MINUTE_MS } from "../../billing/instant.ts";
import { cardAt } from "../../billing/tariff.ts";
import { agentTimeMs } from "../../runner/agent-phase.ts";
import type { Trial } from "../../runner/order.ts";
import type { Plan } from "../../runner/plan.ts";
import { offPeakStart, tariffsOf } from "../../runner/window.ts";

export interface Schedule {
  elapsedMs: number;
  /** The part of it in which no trial runs. */
  waitingMs: number;
  /** The trials whose middle falls in their model's peak. */
  atPeak: Set<Trial>;
}

/** Plays the runner's workers through the trials in their order, from `start`. */
export function simulate(
  { arms, judge, concurrency, window }: Pick<Plan, "arms" | "judge" | "concurrency" | "window">,
  trials: Trial[],
  durationOf: (trial: Trial) => number,
  start: number,
): Schedule {
  const tariffs = tariffsOf(arms, judge);
  const starts = new Map<string, number>();
  /** To the minute, so that the calendar is not searched anew for each of many short trials. */
  const startAfter = (trial: Trial, free: number): number => {
    const minute = free - (free % MINUTE_MS);
    const key = `${minute} ${agentTimeMs(trial)}`;
    const from = starts.get(key) ?? offPeakStart(tariffs, trial, minute);
    starts.set(key, from);
    return Math.max(free, from);
  };
  const atPeak = new Set<Trial>();
  /** Ascending. */
  const freeAt: number[] = Array(Math.min(concurrency, trials.length)).fill(start);
  const spans = trials.map((trial) => {
    const free = freeAt.shift() ?? start;
    const from = window === "any" ? free : startAfter(trial, free);
    const until = from + Math.round(durationOf(trial));
    freeAt.splice(freeAt.findLastIndex((at) => at <= until) + 1, 0, until);
    const tariff = trial.arm.link?.model.tariff;
    if (window === "any" && tariff && cardAt(tariff, (from + until) / 2).window === "peak") atPeak.add(trial);
    return { from, until };
  });

  let [end, waitingMs] = [start, 0];
  for (const { from, until } of spans.sort((a, b) => a.from - b.from)) {
    waitingMs += Math.max(0, from - end);
    end = Math.max(end, until);
  }
  return { elapsedMs: end - start, waitingMs, atPeak };
}
