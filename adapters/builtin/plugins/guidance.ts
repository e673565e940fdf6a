import type { Agent, Hooks } from "../types.ts";

const HABITS = [
  "Nobody can answer a question, so decide for yourself and finish the task.",
  "Look at the code before you change it, and keep to its conventions.",
  "Change what the task needs and no more.",
  "Run what you changed, and read a failure before you try again.",
  "End with a short account of what you did, and say plainly what does not work.",
];

/** It gives no date or host name, which would make every trial's prompt a cache miss. */
export function guidance({ sandbox }: Agent): Hooks {
  const habits = HABITS.map((habit) => `- ${habit}`).join("\n");
  return { prompt: `You are on Linux, and the work directory is ${sandbox.workdir}.\n${habits}` };
}
