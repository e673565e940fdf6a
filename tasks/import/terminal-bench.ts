import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { InputError } from "../../support/errors.ts";
import { readYamlFile } from "../../support/yaml-file.ts";
import { listTree, resolveInTask } from "../tree.ts";
import { asset, filledText, isWithin, requireFolder, script } from "./parts.ts";
import { readEnvironment } from "./terminal-bench-environment.ts";
import type { Content, Entry } from "./types.ts";

const seconds = z.coerce.number().positive();

const taskSchema = z
  .looseObject({
    instruction: filledText.optional(),
    // The first releases had several, of which `base` was run.
    descriptions: z.array(z.object({ key: z.string(), description: filledText })).optional(),
    parser_name: z.string().default("pytest"),
    max_agent_timeout_sec: seconds.default(360),
    max_test_timeout_sec: seconds.default(60),
    run_tests_in_same_shell: z.boolean().default(false),
  })
  .transform(({ descriptions, ...task }, context) => {
    const instruction = task.instruction ?? descriptions?.find(({ key }) => key === "base")?.description;
    if (instruction) return { ...task, instruction };
    context.issues.push({ code: "custom", input: task, path: ["instruction"], message: "is required" });
    return z.NEVER;
  });

const typedCommands = z.array(z.object({ command: z.string(), append_enter: z.boolean().default(true) }));
const TMUX_KEY = /^([CM]-.|Enter|Escape|Tab|Space|BSpace|Up|Down|Left|Right)$/;

export function readTerminalBench(source: string): Entry[] {
  requireFolder(source);
  const isTask = (dir: string): boolean => existsSync(join(dir, "task.yaml"));
  if (isTask(source)) return [readTask(source)];
  const folders = [source, join(source, "original-tasks"), join(source, "tasks")].filter((dir) => existsSync(dir));
  const found = folders.map((dir) =>
    readdirSync(dir)
      .sort()
      .map((name) => join(dir, name))
      .filter(isTask),
  );
  return (found.find((dirs) => dirs.length > 0) ?? []).map(readTask);
}

function readTask(given: string): Entry {
  const dir = realpathSync.native(given);
  const id = basename(dir);
  const place = join(given, "task.yaml");
  const { value } = readYamlFile(resolveInTask(dir, "task.yaml"), taskSchema);
  const { instruction, parser_name, max_agent_timeout_sec, max_test_timeout_sec, ...rest } = value;
  const { run_tests_in_same_shell: isSameShell, ...metadata } = rest;
  if (parser_name !== "pytest")
    return { id, reason: `its results are read by the ${parser_name} parser, not pytest's` };

  const tree = listTree(dir, (name) => name !== ".DS_Store");
  const fileAt = (path: string): Content | undefined =>
    existsSync(join(dir, path))
      ? { type: "file", executable: true, path, source: resolveInTask(dir, path) }
      : undefined;
  const runTests = fileAt("run-tests.sh");
  if (!runTests) return { id, reason: "it has no run-tests.sh" };
  if (tree.some(({ path, type }) => path === "tests" && type === "link")) {
    throw new InputError(`${join(given, "tests")}: is a link. Copy what it points to into the task.`);
  }
  const tests = tree.filter(({ path }) => isWithin(path, "tests"));
  if (tests.some(({ path }) => path === "tests/test.sh"))
    return { id, reason: "it has a tests/test.sh, which in Harbor is the verifier" };
  const environment = readEnvironment(dir, tree);
  if ("reason" in environment) return { id, ...environment };
  const solution = fileAt("solution.sh") ?? typedSolution(dir);

  return {
    id,
    place,
    instruction,
    config: {
      metadata,
      agent: { timeout_sec: max_agent_timeout_sec },
      verifier: {
        // test.sh keeps the limit itself, since tests that the agent's code holds up have failed.
        env: { TESTS_TIME_LIMIT: String(Math.ceil(max_test_timeout_sec)) },
        timeout_sec: max_test_timeout_sec + 60,
        user: isSameShell ? undefined : "root",
      },
      environment: environment.settings,
    },
    files: {
      ...environment.files,
      ...Object.fromEntries(tests.map((entry) => [entry.path, entry])),
      "tests/run-tests.sh": runTests,
      "tests/test.sh": asset("terminal-bench-test.sh"),
      ...(solution && {
        "solution/solution.sh": solution,
        "solution/solve.sh": script(
          "# Terminal-Bench runs it in tmux, whose shell is a login shell.",
          "exec bash +m -lic 'bash /solution/solution.sh'",
        ),
      }),
    },
    notes: [
      ...environment.notes,
      ...(isSameShell ? ["its tests ran in the agent's shell, and now run in a new one"] : []),
      ...(solution ? [] : ["no oracle: it has no solution that is a list of commands"]),
    ],
  };
}

/** solution.yaml is what to type into a terminal. Keys pressed inside a program make no script. */
function typedSolution(dir: string): string | undefined {
  if (!existsSync(join(dir, "solution.yaml"))) return undefined;
  const typed = readYamlFile(resolveInTask(dir, "solution.yaml"), typedCommands).value;
  if (typed.some(({ command, append_enter }) => !append_enter || TMUX_KEY.test(command))) return undefined;
  return script(...typed.map(({ command }) => command));
}
