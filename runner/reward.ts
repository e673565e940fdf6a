import type { ErrorLabel } from "../results/record.ts";
import { overallReward, PASSING_REWARD } from "../results/reward.ts";

export interface Grade {
  reward: number;
  rewards: Record<string, number>;
}

/** The verifier gave no grade. That is missing data, not a zero. */
export interface NoGrade {
  fault: string;
  /** Another attempt would meet it too. */
  permanent?: boolean | undefined;
  /** Default: `verifier`. */
  label?: ErrorLabel | undefined;
}

const REWARD_FILES = ["reward.json", "reward.txt"];
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export function isPass(grade: Grade | NoGrade): boolean {
  return "reward" in grade && grade.reward >= PASSING_REWARD;
}

export function hasReward(files: Map<string, Buffer>): boolean {
  return REWARD_FILES.some((name) => files.has(name));
}

/** The grade in the files of /logs/verifier. As in Harbor, reward.json wins over reward.txt. */
export function readGrade(files: Map<string, Buffer>, crashReward?: number): Grade | NoGrade {
  const name = REWARD_FILES.find((candidate) => files.has(candidate));
  if (!name) return { fault: "The verifier wrote neither reward.json nor reward.txt in /logs/verifier." };
  const text = new TextDecoder().decode(files.get(name)).trim();
  const isJson = name === "reward.json";
  const rewards = isJson ? namedNumbers(text) : DECIMAL.test(text) ? { reward: Number(text) } : undefined;
  const values = Object.values(rewards ?? {});
  if (!rewards || values.length === 0 || !values.every(Number.isFinite)) {
    const wanted = isJson ? "an object of numbers" : "a number";
    return { fault: `The verifier's ${name} is not ${wanted}: ${JSON.stringify(text.slice(0, 80))}.` };
  }

  const reward = overallReward(rewards);
  if (!isJson && reward === crashReward) return { fault: `The verifier crashed, which it reports as ${reward}.` };
  if (reward !== undefined) return { reward, rewards };
  return { fault: `The verifier's reward.json has no "reward", and its numbers are not all scores from 0 to 1.` };
}

function namedNumbers(text: string): Record<string, number> | undefined {
  try {
    // Harbor reads true and false as 1 and 0.
    const parsed = JSON.parse(text, (_, value) => (typeof value === "boolean" ? Number(value) : value));
    return parsed?.constructor === Object ? parsed : undefined;
  } catch {
    return undefined;
  }
}
