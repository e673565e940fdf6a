import { betaQuantile, criticalT } from "./stats/distributions.ts";
import { covariance, mean, sum } from "./stats/moments.ts";

export interface Outcomes {
  passed: number;
  failed: number;
}

export interface PassRate {
  estimate: number;
  /** The 95% interval for tasks like these. */
  low: number;
  high: number;
  /** The tasks with a graded trial. */
  tasks: number;
}

const Z = 1.959963984540054;

/**
 * The mean of the tasks' own pass rates, or null when nothing was graded. Repeats of a task are not independent, so
 * the interval is Clopper–Pearson's at an effective sample size between the number of tasks and that of trials.
 */
export function passRate(outcomesByTask: Outcomes[]): PassRate | null {
  const graded = outcomesByTask.filter((it) => gradedIn(it) > 0);
  const rates = graded.map(rateOf);
  const tasks = rates.length;
  if (tasks === 0) return null;
  const estimate = mean(rates);
  if (tasks === 1) return { estimate, low: 0, high: 1, tasks };

  const trials = sum(graded.map(gradedIn));
  const variance = covariance(rates, rates) / tasks;
  // Rounding can leave a tiny variance among equal rates, which would claim the most evidence instead of the least.
  const isConstant = rates.every((rate) => rate === rates[0]);
  const effective = isConstant ? tasks : Math.min(Math.max((estimate * (1 - estimate)) / variance, tasks), trials);
  const size = effective * (Z / criticalT(0.95, tasks - 1)) ** 2;
  const [passes, failures] = [estimate * size, (1 - estimate) * size];
  return {
    estimate,
    low: passes === 0 ? 0 : betaQuantile(0.025, passes, failures + 1),
    high: failures === 0 ? 1 : betaQuantile(0.975, passes + 1, failures),
    tasks,
  };
}

/** The chance that some of k tries at a task passes, and that all do. Both are unbiased. */
export interface PassesInK {
  k: number;
  pass_at_k: number;
  pass_all_k: number;
  /** The tasks with at least k graded trials. */
  tasks: number;
}

export function passesInK(outcomesByTask: Outcomes[], k: number): PassesInK | null {
  const tasks = outcomesByTask.filter((it) => gradedIn(it) >= k);
  if (tasks.length === 0) return null;
  const drawsOnly = (kind: keyof Outcomes, task: Outcomes): number => {
    let chance = 1;
    for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, task[kind] - drawn) / (gradedIn(task) - drawn);
    return chance;
  };
  return {
    k,
    pass_at_k: mean(tasks.map((task) => 1 - drawsOnly("failed", task))),
    pass_all_k: mean(tasks.map((task) => drawsOnly("passed", task))),
    tasks: tasks.length,
  };
}

export function gradedIn({ passed, failed }: Outcomes): number {
  return passed + failed;
}

export function rateOf(outcomes: Outcomes): number {
  return outcomes.passed / gradedIn(outcomes);
}

/** The variance of one trial at a task, without bias. It takes two trials to know. */
export function trialVariance(outcomes: Outcomes): number | null {
  const trials = gradedIn(outcomes);
  return trials < 2 ? null : (outcomes.passed * outcomes.failed) / (trials * (trials - 1));
}
