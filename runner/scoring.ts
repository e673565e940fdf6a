// From the grades of a task's steps to the outcome of its attempt.
import { diagnose } from "../results/failures/index.ts";
import type { AttemptRecord, Findings } from "../results/record.ts";
import { overallReward } from "../results/reward.ts";
import type { StepRecord } from "../results/steps.ts";
import type { Step } from "../results/transcript.ts";
import type { Task } from "../tasks/types.ts";
import { graded, type Outcome } from "./outcome.ts";
import { type Grade, isPass } from "./reward.ts";

export type Verdict = Pick<AttemptRecord, "status" | "label" | "detail" | "reward" | "rewards"> & Partial<Findings>;

export function gradeOf({ rewards = {} }: StepRecord): Grade {
  return { reward: overallReward(rewards) ?? 0, rewards };
}

/** A sentence on the `min_reward` that the step missed, if it did. As in Harbor, a key that is absent misses. */
export function missedMinimum({ verifier }: Task, { rewards }: Grade): string | undefined {
  const missed = Object.entries(verifier.minRewards).find(([key, least]) => !((rewards[key] ?? -Infinity) >= least));
  return missed && `Its ${missed[0]} was below the min_reward of ${missed[1]}, so no later step ran.`;
}

/** As in Harbor, `mean` is over the steps that ran. Unlike there, a trial that did not get to its last step never passes. */
export function outcomeOfSteps(task: Task, records: StepRecord[], whyCutShort: string | undefined): Outcome {
  const counted = task.rewardStrategy === "final" ? records.slice(-1) : records;
  const meanOf = (value: (grade: Grade) => number): number =>
    counted.reduce((sum, it) => sum + value(gradeOf(it)), 0) / counted.length;
  const keys = [...new Set(counted.flatMap(({ rewards = {} }) => Object.keys(rewards)))];
  const rewards = Object.fromEntries(keys.map((key) => [key, meanOf((grade) => grade.rewards[key] ?? 0)]));
  const decisive = counted.find((it) => !isPass(gradeOf(it))) ?? (counted.at(-1) as StepRecord);
  const isWhole = records.length === task.steps.length;
  const detail = (!isWhole && whyCutShort) || `The reward was ${gradeOf(decisive).reward}.`;
  const cause = decisive.cause ?? { label: "wrong-answer", detail };
  const outcome = graded({ reward: meanOf(({ reward }) => reward), rewards }, cause, isWhole);
  return { ...outcome, decisive };
}

/** The findings cover the whole transcript. The label comes from the step that decided the outcome. */
export function verdictOf(outcome: Outcome, transcript: Step[]): Verdict {
  const { retry: _, decisive, ...grade } = outcome;
  const whole = { ...grade, ...diagnose(grade, transcript, decisive?.quiet ?? false) };
  if (decisive?.name === undefined || grade.status === "passed") return whole;
  const untilThen = transcript.filter(({ request = 0 }) => request <= decisive.requests);
  const verdict = { ...whole, ...diagnose(grade, untilThen, decisive.quiet) };
  const { tool_failures, tool_recoveries, suspicions } = whole;
  const counts = suspicions && ({ tool_failures, tool_recoveries, suspicions } as Partial<Findings>);
  return { ...verdict, ...counts, detail: `Step "${decisive.name}": ${verdict.detail}` };
}
