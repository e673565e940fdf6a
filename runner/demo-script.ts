import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../gateway/protocols/parts.ts";
import type { Script, Turn } from "../gateway/scripted/index.ts";
import type { Task } from "../tasks/types.ts";

/**
 * Made-up models, billed at real tariffs. `skill` is the chance that a trial is handed the task's solution, when it
 * has few tools and when it has many.
 */
export const DEMO_MODELS = [
  { id: "scripted-large", tariff: "deepseek/deepseek-v4-pro", skill: [0.7, 0.95] },
  { id: "scripted-medium", tariff: "deepseek/deepseek-flash", skill: [0.75, 0.55] },
  { id: "scripted-small", tariff: { currency: "USD", input: 0.05, cache_read: 0.01, output: 0.2 }, skill: [0.4, 0.2] },
];

/** Starter tasks that are quick to solve and to grade, and need no git. */
export const DEMO_TASKS = [
  "cache-loader",
  "config-layers",
  "event-stream",
  "feed-paging",
  "fill-template",
  "invoice-totals",
  "stuck-tests",
  "visit-sessions",
];

const bash = (reasoning: string, command: string): Turn => ({
  reasoning,
  toolCalls: [{ name: "bash", arguments: { command } }],
});

const FAILURES: Turn[] = [
  { text: "I have fixed it, and all the tests pass." },
  { text: "It looks fine." },
  { text: "Let me think this through, starting with", stop: "length" },
];

/** Looks around, then runs the task's own solution, or stops short. Whether that passes is left to the verifier. */
export function demoScript(tasks: Task[]): Script {
  const tries = new Map<string, number>();
  return ({ messages, tools, settings: { model } }) => {
    const turn = messages.filter(({ role }) => role === "assistant").length;
    if (turn === 0) return bash("First, see what is here.", "find . -type f | sort | head -n 40");
    const task = tasks.find(({ instruction }) => instruction === textOf(messages[0]?.parts ?? []));
    if (turn > 1 || !task) return { text: "Done." };

    // Drawn from a hash, so that every demo tells the same story.
    const kit = tools.length > 2 ? 1 : 0;
    const key = `${model} ${kit} ${task.name}`;
    tries.set(key, (tries.get(key) ?? 0) + 1);
    const draw = hash("sha256", `${key} ${tries.get(key)}`, "buffer").readUInt16BE() / 2 ** 16;
    const skill = DEMO_MODELS.find(({ id }) => id === model)?.skill[kit] ?? 0;
    if (draw < skill) {
      const solution = readFileSync(join(task.dir, "solution", "solve.sh"), "utf8");
      return bash("I can see how to do this.", `bash <<'END_OF_SOLUTION'\n${solution}\nEND_OF_SOLUTION`);
    }
    return FAILURES[Math.floor(((draw - skill) / (1 - skill)) * FAILURES.length)] ?? {};
  };
}
