import type { Command } from "commander";
import type { GridKey } from "../../runner/grid.ts";
import { overridesOf, withSettingFlags } from "../flags/grid.ts";
import { positive, repeated } from "../flags/values.ts";
import type { FromGitFlags } from "../tasks/from-git.ts";
import type { ShellFlags } from "../tasks/shell.ts";
import { registerTasksImport } from "./tasks-import.ts";

const SOURCES = "a suite's name, a git URL, a task folder or a folder of tasks; or one grid file";
const FILTERS: GridKey[] = ["include", "exclude", "tags", "exclude_tags", "difficulty", "sample", "seed", "max_tasks"];
const SANDBOX: GridKey[] = ["sandbox", "allow", "pass_env", "judge", "budget"];

export function registerTasks(program: Command): void {
  const tasks = program
    .command("tasks")
    .description("list, write, import and check tasks")
    .addHelpText("after", "\nExample:\n  harnessgrid tasks check starter");
  for (const register of [
    registerList,
    registerCheck,
    registerNew,
    registerFromGit,
    registerTasksImport,
    registerShell,
  ])
    register(tasks);
}

function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  harnessgrid tasks ${command}`).join("\n")}`;
}

function registerList(tasks: Command): void {
  withSettingFlags(tasks.command("list").argument("<tasks...>", SOURCES), FILTERS)
    .description("show the tasks that a source holds, or that filters keep")
    .option("--json", "print JSON")
    .addHelpText("after", examples("list starter", "list terminal-bench@2.1 --difficulty hard --sample 10 --json"))
    .action(async (sources: string[], flags: { json?: boolean }) => {
      (await import("../tasks/list.ts")).listTasks(sources, overridesOf(flags), flags);
    });
}

function registerCheck(tasks: Command): void {
  withSettingFlags(tasks.command("check").argument("<tasks...>", SOURCES), [...FILTERS, ...SANDBOX, "concurrency"])
    .description(
      "prove that the oracle passes, nop fails, both do so every time, and no answer is in the agent's reach",
    )
    .option("-k, --n-attempts <count>", "repeats of the oracle and of nop (default: 3)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("check ./my-tasks", "check grid.yaml -k 5"))
    .action(async (sources: string[], flags: { json?: boolean }) => {
      await (await import("../tasks/check.ts")).check(sources, overridesOf(flags), flags);
    });
}

function registerNew(tasks: Command): void {
  tasks
    .command("new")
    .description("write a small task that passes its check, to turn into your own")
    .argument("<folder>", "a new or empty folder, which names the task")
    .option("--image <image>", "the base image (default: debian:bookworm-slim)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("new my-tasks/fix-login", "new my-tasks/slow-query --image node:20-bookworm-slim"))
    .action(async (dir: string, flags: { image?: string; json?: boolean }) => {
      (await import("../tasks/new.ts")).newTask(dir, flags);
    });
}

function registerFromGit(tasks: Command): void {
  const command = tasks
    .command("from-git")
    .description("turn a repository's fix commits into tasks, keeping those whose tests fail before and pass after")
    .argument("<repository>", "a folder or a git URL")
    .requiredOption("--test <command>", "runs the tests in the sandbox; {tests} stands for the commit's test files")
    .option("-o, --output <folder>", "where the tasks go (default: NAME-tasks)")
    .option("--image <image>", "the base image (default: by the test command and the project's files)")
    .option("--install <command>", "a build step before the project is copied in, shared by all tasks")
    .option("--setup <command>", 'a build step in the project, such as "npm ci"')
    .option("--limit <count>", "stop at so many tasks", positive, 50)
    .option("--ref <revision>", "a branch, a commit or a range such as v1..v2", "HEAD")
    .option("--max-commits <count>", "look at so many commits, newest first", positive, 1000)
    .option("--grep <pattern>", "only the commits whose message matches")
    .option("--test-files <glob>", "which files are tests; repeatable (default: the usual names)", repeated)
    .option("--timeout <seconds>", "tests that take longer have failed", positive, 600)
    .option("--network", "give the tasks a network, by which an agent could find the fix")
    .option("--with-body", "put the message's body in the instruction too; read it for hints")
    .option("-k, --n-attempts <count>", "repeats that a verdict must hold for (default: 2)");
  withSettingFlags(command, ["sandbox", "concurrency"])
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      examples(
        'from-git . --test "node --test" -o ../tasks',
        'from-git . --test "pytest {tests}" --setup "pip install -e . pytest"',
      ),
    )
    .action(async (repository: string, flags: FromGitFlags) => {
      await (await import("../tasks/from-git.ts")).fromGit(repository, overridesOf({ ...flags }), flags);
    });
}

function registerShell(tasks: Command): void {
  withSettingFlags(tasks.command("shell"), ["include", ...SANDBOX])
    .description("open a task's sandbox as its agent finds it; nothing done there is kept")
    .argument("<task>", "a task folder, or a suite and -i NAME")
    .argument("[command...]", "run this, written after --, in place of a shell")
    .option("--solved", "run the oracle first")
    .option("--grade", "run the verifier afterwards, and exit 0 only if it passes")
    .addHelpText("after", examples("shell my-tasks/fix-login --grade", "shell starter -i version-order -- ls -la"))
    .action(async (source: string, words: string[], flags: ShellFlags) => {
      await (await import("../tasks/shell.ts")).shell(source, words, overridesOf({ ...flags }), flags);
    });
}
