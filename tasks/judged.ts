import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { closedObject } from "../support/schema.ts";
import { readYamlFile } from "../support/yaml-file.ts";
import { resolveInTask } from "./tree.ts";
import type { Task } from "./types.ts";

/** Among the tests, so that it is out of the agent's reach and in the task's hash. */
export const JUDGE_FILE = "tests/harnessgrid-judge.json";

const judgeUse = z.discriminatedUnion("kind", [
  // The judge compares /logs/verifier/answer.txt with the references.
  closedObject({ kind: z.literal("answer"), question: z.string(), references: z.array(z.string()).min(1) }),
  // The tests call the judge themselves, and write the reward.
  closedObject({ kind: z.literal("endpoint") }),
]);

export type JudgeUse = z.output<typeof judgeUse>;

/** What the task needs a judge model for. Undefined when its tests grade it alone. */
export function judgeUseOf({ dir }: Pick<Task, "dir">): JudgeUse | undefined {
  if (!existsSync(join(dir, JUDGE_FILE))) return undefined;
  return readYamlFile(resolveInTask(dir, JUDGE_FILE), judgeUse).value;
}
