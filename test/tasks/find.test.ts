import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { InputError } from "../../support/errors.ts";
import { findTasks } from "../../tasks/find.ts";
import { scratch } from "../support/cli.ts";
import { taskFiles, taskIn, taskWith } from "./task-folder.ts";

describe("finding", () => {
  test("a folder of tasks is sorted by name, follows links to tasks and passes over other things", () => {
    const dir = scratch({
      ...taskFiles({}, "suite/b/"),
      ...taskFiles({ "task.toml": 'task.name = "org/z"' }, "suite/a/"),
      ...taskFiles({}, "elsewhere/c/"),
      "suite/dataset.toml": "",
      "suite/scripts/tests": "",
    });
    symlinkSync("../elsewhere/c", join(dir, "suite/c"));
    expect(findTasks("suite", dir).map((task) => task.name)).toEqual(["b", "c", "org/z"]);
    expect(findTasks("suite/b/", dir).map((task) => task.name)).toEqual(["b"]);
  });

  test.each([
    [{ "task.toml": undefined }, "broken: the task has no task.toml."],
    [{ "instruction.md": undefined }, "broken: the task has no instruction.md."],
    [{ "instruction.md": "# canary\n\n" }, "instruction.md: the instruction is empty."],
    [{ "instruction.md": Buffer.from("\uFEFFHello", "utf16le") }, "instruction.md: cannot be read: it is not UTF-8"],
    [{ "tests/test.sh": undefined }, "broken: the task has no tests/test.sh."],
    [{ "tests/test.sh": undefined, "tests/test.sh/x": "" }, "tests/test.sh: must be a file."],
    [{ "environment/Dockerfile": undefined }, "broken: the task has no environment/Dockerfile"],
  ])("a broken task among good ones is an error (%#)", (changes, message) => {
    const dir = scratch({ ...taskFiles({}, "good/"), ...taskFiles(changes, "broken/") });
    expect(() => taskIn(dir)).toThrow(InputError);
    expect(() => taskIn(dir)).toThrow(message);
  });

  test.each([
    [{ "notes.txt": "" }, "holds no task. A task is a folder with a task.toml."],
    [taskFiles({}, "python/one/"), /holds no task\. There are tasks in .*python\./],
    [taskFiles({ "task.toml": undefined }), "the task has no task.toml."],
    [{ "old/task.yaml": "" }, "old: is a Terminal-Bench 1 task"],
    [{ ...taskFiles({}, "a/"), ...taskFiles({ "task.toml": 'task.name = "a"' }, "b/") }, 'are both named "a"'],
  ])("a folder that cannot be run says why (%#)", (files, message) => {
    expect(() => taskIn(scratch(files))).toThrow(message);
  });

  test("a missing folder is an error", () => {
    expect(() => findTasks("startr", scratch())).toThrow(/startr: there is no such folder.*"starter"/);
  });
});

describe("parts", () => {
  test("leading canary lines are cut, whatever the line ends", () => {
    const instruction = "\uFEFF<!-- CANARY 26b5 -->\r\n# harbor-canary\r\n\r\n  Feed it.\r\n# The canary\r\n";
    expect(taskWith({ "instruction.md": instruction }).instruction).toBe("  Feed it.\n# The canary\n");
  });

  test("a prebuilt image needs no environment folder, and no task needs a solution", () => {
    const task = taskWith({
      "task.toml": 'environment.docker_image = "debian"',
      "environment/Dockerfile": undefined,
      "solution/solve.sh": undefined,
    });
    expect(task).toMatchObject({ solution: undefined, environment: { image: "debian", hasDockerfile: false } });
  });

  test("an environment folder with nothing to build is unsupported", () => {
    const task = taskWith({ "environment/Dockerfile": undefined, "environment/.gitkeep": "" });
    expect(task.unsupported).toEqual(["an environment with no Dockerfile and no docker_image"]);
  });

  test("the script that installs packages is named", () => {
    expect(taskWith().environment.packageInstaller).toBeUndefined();
    for (const script of ["tests/test.sh", "solution/solve.sh"]) {
      expect(taskWith({ [script]: "pip install pytest" }).environment.packageInstaller).toBe(script);
    }
  });

  test.each([
    "task.toml",
    "instruction.md",
    "environment",
    "environment/Dockerfile",
    "tests",
    "tests/test.sh",
    "solution",
  ])("%s may not be a link out of the task", (part) => {
    const dir = scratch({ ...taskFiles({}, "task/"), ...taskFiles({}, "private/") });
    rmSync(join(dir, "task", part), { recursive: true });
    symlinkSync(join(dir, "private", part), join(dir, "task", part));
    expect(() => findTasks("task", dir)).toThrow("outside the task");
  });

  test("a link that would dangle in the sandbox is unsupported", () => {
    const dir = scratch(taskFiles());
    symlinkSync("../../common/lib.sh", join(dir, "tests/lib.sh"));
    expect(taskIn(dir).unsupported).toEqual(["a link out of its folder (tests/lib.sh)"]);
  });

  test("a named pipe is refused, not waited on", () => {
    const dir = scratch(taskFiles());
    execFileSync("mkfifo", [join(dir, "environment/pipe")]);
    expect(() => taskIn(dir)).toThrow("pipe: only files, folders and links can go into a sandbox.");
  });
});

describe("hashes", () => {
  const hashesOf = (task) => ({ task: task.hash, context: task.environment.contextHash });

  test("place, time, umask, comments and metadata change neither", () => {
    const dir = scratch(taskFiles({ "task.toml": '# note\nmetadata.tag = "x"', "README.md": "Notes" }));
    chmodSync(join(dir, "environment/Dockerfile"), 0o600);
    utimesSync(join(dir, "environment/Dockerfile"), 0, 0);
    expect(hashesOf(taskIn(dir))).toEqual(hashesOf(taskWith()));
  });

  test.each([
    { "instruction.md": "Say goodbye.\n" },
    { "task.toml": "agent.timeout_sec = 5" },
    { "task.toml": "environment.memory_mb = 64" },
    { "tests/data.txt": "" },
    { "solution/solve.sh": "true" },
  ])("%j changes the task's hash and keeps its image", (changes) => {
    const [before, after] = [hashesOf(taskWith()), hashesOf(taskWith(changes))];
    expect(after.task).not.toBe(before.task);
    expect(after.context).toBe(before.context);
  });

  test("a name, a last byte, an execute bit or a link target in the environment changes both", () => {
    const big = (last) => Buffer.concat([Buffer.alloc(3 * 2 ** 20), Buffer.from(last)]);
    const variants = [
      ["a", "1", 0o644, "x"],
      ["b", "1", 0o644, "x"],
      ["a", "2", 0o644, "x"],
      ["a", "1", 0o755, "x"],
      ["a", "1", 0o644, "y"],
    ].map(([name, last, mode, target]) => {
      const dir = scratch(taskFiles({ [`environment/${name}`]: big(last) }));
      chmodSync(join(dir, "environment", name), mode);
      symlinkSync(target, join(dir, "environment/link"));
      return Object.values(hashesOf(taskIn(dir)));
    });
    expect(new Set(variants.flat()).size).toBe(10);
  });
});
