import * as z from "zod";
import { asset, filledText, networkMode, script } from "./parts.ts";
import { readCheckedRows } from "./rows.ts";
import type { Draft, ImportOptions } from "./types.ts";

const problem = z.object({
  task_id: z.union([filledText, z.int().transform(String)]),
  prompt: filledText,
  entry_point: z.string().regex(/^[\p{ID_Start}_]\p{ID_Continue}*$/u, "must be the name of a Python function"),
  canonical_solution: z.string().nullish(),
  test: filledText,
});

const SOLUTION = "/app/solution.py";

export async function readHumanEval(source: string, options: ImportOptions): Promise<Draft[]> {
  const rows = await readCheckedRows(source, problem);
  return rows.map(({ place, value: { task_id, prompt, entry_point, canonical_solution, test } }) => {
    const longestRun = (prompt.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = "`".repeat(longestRun + 1);
    return {
      id: task_id,
      place,
      instruction: `Complete the Python function \`${entry_point}\`, and save the whole of it in ${SOLUTION}. Only that file is tested, with the standard library alone.\n\n${fence}python\n${prompt.trim()}\n${fence}`,
      config: {
        artifacts: [SOLUTION],
        metadata: { language: "python" },
        agent: { timeout_sec: 600 },
        verifier: { timeout_sec: 120, environment_mode: "separate" },
        environment: { network_mode: networkMode(options) },
      },
      files: {
        // The prompt is only in the instruction, so that one image serves every problem.
        "environment/Dockerfile": "FROM python:3.11-slim-bookworm\nWORKDIR /app\n",
        "tests/test.sh": script("exec python3 -I /tests/grade.py"),
        "tests/grade.py": asset("humaneval-grade.py"),
        "tests/candidate.py": asset("humaneval-candidate.py"),
        "tests/problem.json": JSON.stringify({ prompt, entry_point, test }),
        ...(canonical_solution && {
          "solution/solve.sh": script(`cp /solution/solution.py ${SOLUTION}`),
          "solution/solution.py": prompt + canonical_solution,
        }),
      },
    };
  });
}
