import { setTimeout as sleep } from "node:timers/promises";
import { nextOffPeakStart, nextPeakStart } from "../billing/outlook.ts";
import type { Tariff } from "../billing/tariff.ts";
import type { Model } from "../gateway/models.ts";
import { InputError } from "../support/errors.ts";
import type { Task } from "../tasks/types.ts";
import { agentTimeMs } from "./agent-phase.ts";
import { type Arm, modelsOf } from "./cells.ts";
import type { Trial } from "./order.ts";

const HOUR_MS = 3_600_000;
const LOOK_AHEAD_MS = 31 * 24 * HOUR_MS;
/** Allowed to an agent whose task sets no timeout. */
const UNLIMITED_AGENT_MS = HOUR_MS;
/** For starting the sandbox and the harness. */
const START_UP_MS = 60_000;
/** Short enough to notice that the machine has slept. */
const LONGEST_NAP_MS = 30_000;

/** Every arm waits for every model's window, so that the arms stay interleaved. */
export function tariffsOf(arms: Arm[], judge?: Model): Tariff[] {
  return [...modelsOf(arms), ...(judge ? [judge] : [])].flatMap(({ tariff }) => tariff ?? []);
}

/** Throws if the longest trial fits no window, which would otherwise stop the run halfway. */
export function requireWindow(arms: Arm[], tasks: Task[], judge?: Model): void {
  const trials = arms.flatMap((arm) => tasks.map((task) => ({ arm, task })));
  const longest = trials.reduce((a, b) => (neededMs(b) > neededMs(a) ? b : a));
  offPeakStart(tariffsOf(arms, judge), longest, Date.now());
}

function neededMs(trial: Pick<Trial, "arm" | "task">): number {
  const agentMs = agentTimeMs(trial);
  return START_UP_MS + (agentMs === Infinity ? UNLIMITED_AGENT_MS : agentMs);
}

/** The first instant from `from` on at which a trial can run to its timeout and meet no tariff's peak. */
export function offPeakStart(tariffs: Tariff[], trial: Pick<Trial, "arm" | "task">, from: number): number {
  for (let start = from; start < from + LOOK_AHEAD_MS; ) {
    const afterPeaks = tariffs.map((tariff) => {
      const peak = nextPeakStart(tariff, start) ?? Infinity;
      return peak >= start + neededMs(trial) ? start : (nextOffPeakStart(tariff, peak) ?? Infinity);
    });
    const next = Math.max(start, ...afterPeaks);
    if (next === start) return start;
    start = next;
  }
  throw new InputError(
    `window: off-peak: no off-peak stretch in the next 31 days holds the ${Math.ceil(neededMs(trial) / 60_000)} minutes that ` +
      `${trial.task.name} may take. Lower limits.time_sec, or use window: any.`,
  );
}

/** Waits for `offPeakStart`, or until `signal` aborts. */
export async function waitForOffPeak(
  tariffs: Tariff[],
  trial: Trial,
  signal: AbortSignal,
  onWait: (until: number) => void,
): Promise<void> {
  while (!signal.aborted) {
    const now = Date.now();
    const start = offPeakStart(tariffs, trial, now);
    if (start === now) return;
    onWait(start);
    await sleep(Math.min(start - now, LONGEST_NAP_MS), undefined, { signal }).catch(() => {});
  }
}
