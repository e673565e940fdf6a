import * as z from "zod";
import { closedObject } from "../support/schema.ts";
import { readYamlFile } from "../support/yaml-file.ts";
import type { TaskFolder } from "./folder.ts";

/** Among the tests, so that it is out of the agent's reach and in the task's hash. */
export const JUDGE_FILE = "tests/harnessgrid-judge.json";

const judgeUse = z.discriminatedUnion("kind", [
  // The judge compares /logs/verifier/answer.txt with the references.
  closedObject({ kind: z.literal("answer"), question: z.string(), references: z.array(z.string()).min(1) }),
  // The tests call the judge themselves, and write the reward.
  closedObject({ kind: z.literal("endpoint") }),
]);

export type JudgeUse = z.output<typeof judgeUse>;

export function readJudgeUse(folder: TaskFolder): JudgeUse | undefined {
  const file = folder.find(JUDGE_FILE);
  return file ? readYamlFile(file, judgeUse).value : undefined;
}
