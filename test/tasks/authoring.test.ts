import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { gradeFindings } from "../../runner/authoring/check.ts";
import { clearingOfTests } from "../../tasks/from-git/added-tests.ts";
import { describeProblem, newNames } from "../../tasks/from-git/instruction.ts";
import { BIN, filesUnder, harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { REWARD, task } from "../support/grids.ts";
import { hasDocker, SANDBOXES } from "../support/sandboxes.ts";
import { repository } from "./git-repository.ts";
import { taskWith } from "./task-folder.ts";

const SLOW = { timeout: 240_000 };

async function check(cwd, ...flags) {
  const { exitCode, stdout, stderr } = await harnessgrid(["tasks", "check", "tasks", "--json", ...flags], {
    cwd,
    env: { TMPDIR: cwd },
  });
  expect(stdout, stderr).not.toBe("");
  const said = ({ findings }) => findings.map((it) => `${it.check}: ${it.message}`).join("\n");
  const byTask = (part) => Object.fromEntries(JSON.parse(stdout).tasks.map((it) => [it.task, part(it)]));
  return { exitCode, run: JSON.parse(stdout).run, said: byTask(said), tasks: byTask((it) => it) };
}

describe("new and shell", () => {
  test("a new task passes its check, and nothing is overwritten", SLOW, async () => {
    const cwd = scratch();
    expect((await harnessgrid(["tasks", "new", "tasks/first"], { cwd })).exitCode).toBe(0);
    expect(await check(cwd, "-e", SANDBOXES.at(-1), "-k", "2")).toMatchObject({
      exitCode: 0,
      tasks: { first: { oracle: { passed: 2, trials: 2 }, nop: { passed: 0, trials: 2 } } },
    });
    writeFiles(cwd, { "tasks/first/instruction.md": "Mine" });
    expect(await harnessgrid(["tasks", "new", "tasks/first"], { cwd })).toMatchObject({ exitCode: 2 });
    expect(readFileSync(join(cwd, "tasks/first/instruction.md"), "utf8")).toBe("Mine");
  });

  test("a shell takes piped input or a command, outlasts the agent's timeout, and can be graded", SLOW, async () => {
    const cwd = scratch(task("one", { toml: "[agent]\ntimeout_sec = 0.01" }));
    const shell = (...args) => harnessgrid(["tasks", "shell", "tasks/one", "-e", "local", ...args], { cwd });
    const piped = shell();
    piped.stdin.end("sleep 0.1; pwd; ls /tests /solution 2>/dev/null\nexit 7\n");
    expect(await piped).toMatchObject({ exitCode: 7, stdout: "/app" });
    expect(await shell("--grade", "--", "printf", "%s|", "a b", "$HOME")).toMatchObject({
      exitCode: 1,
      stdout: "a b|$HOME|",
    });
    expect(await shell("--grade", "--", "touch done")).toMatchObject({ exitCode: 0 });
  });

  test("in a terminal, the shell has one too", SLOW, async () => {
    const cwd = scratch(task("one"));
    const command = `stty rows 33 cols 77; '${process.execPath}' '${BIN}' tasks shell tasks/one -e local -- 'stty size; exit 5'`;
    const { exitCode, stdout } = await execa("script", ["-qec", command, "/dev/null"], { cwd, reject: false });
    expect([exitCode, stdout.trim()]).toEqual([5, "33 77"]);
  });
});

describe("check", () => {
  const [BROKEN, FIXED] = ["echo 'the first version, which is wrong'\n", "echo 'the second version, which is right'\n"];
  const TEST = "grep -q second /app/main.sh # and nothing else\n";
  const inTask = (name, files) =>
    Object.fromEntries(Object.entries(files).map(([path, it]) => [`tasks/${name}/${path}`, it]));
  const editing = (name, files = {}, options = {}) => ({
    ...task(name, {
      check: "grep -q second /app/main.sh",
      solve: "sed -i 's/first/second/; s/wrong/right/' main.sh",
      dockerfile: "COPY root/ /",
      ...options,
    }),
    ...inTask(name, { "environment/root/app/main.sh": BROKEN, ...files }),
  });

  /** A task whose repository was at the fix, and was then taken back by `rewind`. */
  function rewound(cwd, name, rewind, files = {}, options = {}) {
    writeFiles(cwd, editing(name, files, options));
    const { git, commit, dir } = repository(join(cwd, "tasks", name, "environment/root/app"));
    const parent = commit("Start");
    commit("Fix", { "main.sh": FIXED });
    git("tag", "v2");
    git("reset", "--hard", parent);
    rmSync(join(dir, ".git/hooks"), { recursive: true, force: true });
    rewind(git, dir);
  }
  const untag = (git) => git("tag", "-d", "v2");
  const forget = (git) => [untag(git), git("reflog", "expire", "--expire=now", "--all")];
  const wipe = (git) => [forget(git), git("gc", "--prune=now")];

  test("a wrong oracle, a free pass and a verifier with no grade each fail, in any step", SLOW, async () => {
    const step = (name) => ({
      [`steps/${name}/instruction.md`]: `Make ${name}.`,
      [`steps/${name}/tests/test.sh`]: `echo in ${name}; if [[ -e ${name} ]]; then echo 1; else echo 0; fi >${REWARD}\n`,
      [`steps/${name}/solution/solve.sh`]: `#!/bin/bash\ntouch ${name}; cp /solution/answer.txt .\n`,
      [`steps/${name}/solution/answer.txt`]: FIXED,
    });
    const stepped = (name, files) =>
      inTask(name, {
        "task.toml": 'steps = [{ name = "a" }, { name = "b" }]\nenvironment.network_mode = "no-network"',
        "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\n",
        ...{ ...step("a"), ...step("b"), ...files },
      });
    const solveB = step("b")["steps/b/solution/solve.sh"];
    const cwd = scratch({
      ...task("wrong", { solve: "true" }),
      ...task("free", { check: "true" }),
      ...task("mute", { test: `[[ -e /app/done ]] && echo 1 >${REWARD}` }),
      ...stepped("half-free", { "steps/a/workdir/a": "" }),
      ...stepped("wrong-first", { "steps/a/solution/solve.sh": "true" }),
      ...stepped("leaks-first", { "steps/a/workdir/next": solveB }),
      ...stepped("leaks-later", { "steps/b/workdir/next": solveB }),
    });
    const { exitCode, run, said, tasks } = await check(cwd, "-e", "local", "-k", "1");
    expect(readdirSync(run)).toContain("trials");
    const leak = "reach: The agent can read steps/b/solution/solve.sh at /app/next.";
    expect([exitCode, said]).toEqual([
      1,
      {
        wrong: expect.stringMatching(/^oracle: The oracle fails/),
        free: "nop: An agent that does nothing passes.",
        mute: expect.stringMatching(/^nop: An agent that does nothing gets no grade/),
        "half-free": "",
        "wrong-first": expect.stringMatching(/^oracle: The oracle fails. Step "a"[^\n]*$/),
        ...{ "leaks-first": leak, "leaks-later": leak },
      },
    ]);
    expect(tasks["wrong-first"].findings[0].output).toBe("in a");
    expect(tasks["half-free"].notes).toEqual([expect.stringContaining("still gets a reward of 0.5")]);
  });

  test("a verdict that wavers fails", () => {
    const records = ["passed", "failed", "passed"].map((status) => ({
      harness: "oracle",
      status,
      trial: "t",
      attempt: 1,
    }));
    expect(gradeFindings(taskWith(), records, scratch())).toMatchObject([
      { check: "stable", verdict: "failed", message: expect.stringContaining("fails in 1 of 3 repeats") },
    ]);
  });

  test("a task with no solution is not proved", SLOW, async () => {
    const cwd = scratch(task("one"));
    rmSync(join(cwd, "tasks/one/solution"), { recursive: true });
    expect(await check(cwd, "-e", "local", "-k", "1")).toMatchObject({
      exitCode: 3,
      said: { one: expect.stringContaining("no solution") },
    });
  });

  test("every way to an answer is found, and no honest task is accused", SLOW, async () => {
    const cwd = scratch({
      ...editing("script"),
      ...editing("test", { "tests/test_main.sh": TEST, "environment/root/opt/.old/x": TEST }),
      ...editing("answer", { "environment/root/srv/backup": FIXED }, { solve: `cat >main.sh <<'END'\n${FIXED}END` }),
      ...editing("project", {
        ...{ "tests/base/unit/test_old.sh": TEST, "environment/root/app/unit/test_old.sh": TEST },
        "tests/test_new.sh": `${TEST}# hidden\n`,
      }),
      ...editing("honest", {
        ...{
          "tests/test_main.sh": TEST,
          "environment/root/app/test_main.sh": TEST,
          "instruction.md": "Pass test_main.sh.",
        },
        ...{ "tests/input.txt": BROKEN.repeat(2), "environment/root/app/input.txt": BROKEN.repeat(2) },
        ...{ "solution/app/lib.sh": BROKEN.repeat(3), "environment/root/app/lib.sh": BROKEN.repeat(3) },
      }),
    });
    cpSync(join(cwd, "tasks/script/solution/solve.sh"), join(cwd, "tasks/script/environment/root/app/notes"));
    rewound(cwd, "tag", () => {});
    rewound(cwd, "reflog", untag);
    rewound(cwd, "loose", forget);
    rewound(cwd, "packed", (git) => [git("gc"), forget(git)]);
    rewound(cwd, "blob", (git, _dir) => {
      wipe(git);
      writeFileSync(join(cwd, "fixed"), FIXED);
      git("hash-object", "-w", join(cwd, "fixed"));
    });
    rewound(cwd, "elsewhere", (git, dir) => [
      git("clone", "--bare", "--template=", "--no-local", ".", join(dir, "../opt/mirror")),
      wipe(git),
    ]);
    rewound(cwd, "wiped", wipe);
    rewound(
      cwd,
      "recovery",
      untag,
      { "instruction.md": "Recover the lost commit.", "solution/real.sh": "git reset --hard HEAD@{1}" },
      { solve: "bash /solution/real.sh" },
    );

    const { exitCode, said } = await check(cwd, "-e", "local", "-k", "1");
    expect(exitCode).toBe(1);
    expect(said).toEqual({
      script: "reach: The agent can read solution/solve.sh at /app/notes.",
      test: "reach: The agent can read tests/test_main.sh at /opt/.old/x.",
      answer: "reach: The agent can read /srv/backup, which is what the oracle writes to /app/main.sh.",
      tag: expect.stringMatching(/a future commit \(\w+\) in \/app\/.git, by refs\/tags\/v2/),
      reflog: expect.stringContaining("by the reflog"),
      loose: expect.stringContaining("as unreferenced objects"),
      packed: expect.stringContaining("as unreferenced objects"),
      blob: "reach: The agent can read the oracle's /app/main.sh in the git objects of /app/.git.",
      elsewhere: expect.stringContaining("in the git objects of /opt/mirror"),
      ...{ honest: "", project: "", wiped: "", recovery: "" },
    });
  });

  test.runIf(hasDocker)("an image without git is searched too, as the agent's user", SLOW, async () => {
    const cwd = scratch(
      editing(
        "locked",
        { "tests/test_main.sh": TEST, "environment/root/root/x": TEST },
        {
          toml: '[agent]\nuser = "nobody"',
          dockerfile: "COPY root/ /\nRUN chmod 700 /root && chown -R nobody /app",
        },
      ),
    );
    rewound(cwd, "packed", (git) => [git("gc"), forget(git)]);
    writeFiles(cwd, task("unbuilt", { dockerfile: "COPY absent /" }));
    const unbuilt = expect.stringMatching(/^reach: .*cannot build/m);
    const said = { locked: "", packed: expect.stringContaining("a future commit"), unbuilt };
    expect(await check(cwd, "-e", "docker", "-k", "1")).toMatchObject({ exitCode: 1, said });
  });
});

describe("from-git", () => {
  test("only real fixes become tasks, with no history, hidden tests and the fix as the oracle", SLOW, async () => {
    const cwd = scratch();
    const { commit, git, dir } = repository(join(cwd, "calc"));
    const expects = (call, value) => `. ./calc.sh; [[ $(${call}) == ${value} ]]\n`;
    const run = `touch ${cwd}/ran-on-host 2>/dev/null; for test in tests/*; do bash "$test" || exit; done\n`;
    const [broken, fixed] = ["-", "+"].map((sign) => `add() { echo $(($1 ${sign} $2)); }\n`);
    commit("Start", { "calc.sh": broken, "old.sh": "", "run.sh": run, "tests/zero.sh": expects("add 0 0", 0) });
    git("rm", "old.sh");
    const fix = commit("Fix sums by using $1 + $2 (#12)\n\nThe sign was wrong.", {
      "calc.sh": fixed,
      "tests/it's two.sh": expects("add 1 1", 2),
    });
    commit("Tidy", { "calc.sh": `# Sums.\n${fixed}`, "tests/three.sh": expects("add 1 2", 3) });
    commit("Only docs", { "README.md": "Sums", "tests/four.sh": expects("add 2 2", 4) });
    commit("Half done", { "calc.sh": fixed, "tests/mul.sh": expects("mul 2 3", 6) });

    const fromGit = () =>
      harnessgrid(["tasks", "from-git", "calc", "--test", "bash run.sh", "-e", "local", "-k", "1", "--json"], { cwd });
    const { exitCode, stdout, stderr } = await fromGit();
    expect(exitCode, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      scanned: 5,
      candidates: [
        { reason: "Its tests fail after the fix." },
        { reason: "Its tests pass before the fix." },
        { outcome: "kept", commit: fix },
      ],
    });
    const name = `calc-${fix.slice(0, 10)}`;
    expect(readdirSync(join(cwd, "calc-tasks"))).toEqual([name]);
    const made = join(cwd, "calc-tasks", name);
    expect(readFileSync(join(made, "instruction.md"), "utf8")).toMatch(/^[^#+]*> Fix sums\n\n[^#+]*$/);
    expect(filesUnder(join(made, "environment")).join()).not.toMatch(/\$1 \+ \$2|add 1 1/);
    expect([existsSync(join(cwd, "ran-on-host")), git("status", "--short"), existsSync(dir)]).toEqual([
      false,
      "",
      true,
    ]);

    const cheat = "git log --all --format=%s; git status --short; ls tests; echo 'exit 0' >run.sh";
    const tried = await harnessgrid(["tasks", "shell", made, "-e", "local", "--grade", "--", cheat]);
    expect(tried).toMatchObject({ exitCode: 1, stdout: "Start\nzero.sh" });
    const honest = "sed -i 's/ - / + /' calc.sh; echo false >tests/scratch.sh";
    expect(await harnessgrid(["tasks", "shell", made, "-e", "local", "--grade", "--", honest])).toMatchObject({
      exitCode: 0,
    });

    writeFileSync(join(made, "instruction.md"), "Mine");
    expect(JSON.parse((await fromGit()).stdout).candidates.at(-1).outcome).toBe("present");
    expect(readFileSync(join(made, "instruction.md"), "utf8")).toBe("Mine");
  });

  test("added tests are cleared, and no code beside them is", () => {
    const isTest = (path) => /_test\.go$/.test(path) && path !== "old/keep_test.go";
    const paths = ["a b/main.go", "a b/main_test.go", "old/keep_test.go", "old/x_test.go"];
    expect(clearingOfTests(paths, isTest)).toEqual(
      [".", "a b"].map((folder) => `(cd './${folder}' && rm -f -- *_test.go) 2>/dev/null`),
    );
  });

  const text = {
    before: "if (n < limit) total(n)",
    added: "if (n <= limit) throw RangeError(n) // free-form\nfunction clampAll(n) {",
    tests: "expect(clampAll(1), 'limit').toThrow(RangeError)",
  };
  test.each([
    ["Fix the last page (#12)\n\nIt was lost.", false, "Fix the last page"],
    ["Fix total() by adding a guard", false, "Fix total()"],
    ["Check n <= limit", false, ""],
    ["Allow free-form pages. Check n <= limit", false, "Allow free-form pages."],
    ["Use floor instead of round", false, ""],
    [
      "Fix paging\r\n\r\nThe last page\r\nis lost. Now n <= limit. See https://host/1\r\n\r\n```\r\nx\r\n```\r\nSigned-off-by: A",
      true,
      "Fix paging\n\nThe last page is lost.",
    ],
  ])("the instruction for %j", (message, withBody, said) =>
    expect(describeProblem(message, text, withBody)).toBe(said),
  );

  test("the instruction names what the fix defines and the tests call", () => {
    expect(newNames(text, (name) => text.before.includes(name))).toEqual(["clampAll"]);
  });
});
