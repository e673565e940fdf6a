import { gradedIn, trialVariance } from "../pass-rate.ts";
import { criticalT } from "./distributions.ts";
import { differenceOf, type Paired } from "./intervals.ts";
import { covariance, mean } from "./moments.ts";

/** The normal quantile at 80% power. */
const Z_POWER = 0.8416212335729143;
/** So many degrees of freedom make t the normal quantile, to more digits than a plan needs. */
const MANY = 100_000;

/** Either of two ways to find a true `gap` four times in five. */
export interface Settling {
  gap: number;
  /** In all, with the repeats as they are. */
  tasks: number;
  /** In all, on the tasks as they are. Null when no number is enough. */
  repeats: number | null;
  /** Nothing was repeated, so `repeats` assumes that all the spread is luck and none of it is the tasks. */
  repeats_is_least: boolean;
}

type Question = "difference" | "margin" | "margin on a fixed suite";

/** How many standard errors a gap must span to be found four times in five by a two-sided test at this confidence. */
export function errorsNeeded(confidence: number): number {
  return criticalT(confidence, MANY) + Z_POWER;
}

export function toSettle(tasks: Paired[], gap: number, confidence: number, question: Question): Settling {
  const differences = tasks.map(differenceOf);
  const repeats = 1 / mean(tasks.flatMap((task) => task.map((arm) => 1 / gradedIn(arm))));
  const within = tasks.flatMap(([a, b]) => {
    const [ofA, ofB] = [trialVariance(a), trialVariance(b)];
    return ofA === null || ofB === null ? [] : [ofA + ofB];
  });
  // Arms that have not differed yet would vary at least this much with such a gap between them.
  const floor = gap * (1 - gap);
  const spread = Math.max(covariance(differences, differences) || 0, floor / repeats);
  const luck = within.length > 0 ? Math.max(mean(within), floor) : spread * repeats;
  const ofTasks = question === "margin on a fixed suite" ? 0 : Math.max(0, spread - luck / repeats);
  const allowed = (gap / errorsNeeded(confidence)) ** 2;
  // Whatever the repeats, the tasks must be too many to all agree by luck, or to all miss a rare break.
  const byLuck = { difference: 0.5, margin: 1 - gap, "margin on a fixed suite": 0 }[question];
  const fewest = Math.ceil(Math.log((1 - confidence) / 2) / Math.log(byLuck));
  const room = tasks.length < fewest ? 0 : tasks.length * allowed - ofTasks;
  return {
    gap,
    tasks: Math.max(tasks.length + 1, fewest, Math.ceil((ofTasks + luck / repeats) / allowed)),
    repeats: room > 0 ? Math.max(Math.round(repeats) + 1, Math.ceil(luck / room)) : null,
    repeats_is_least: within.length === 0,
  };
}
