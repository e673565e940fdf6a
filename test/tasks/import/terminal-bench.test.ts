import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { readTask } from "../../../tasks/read.ts";
import { SHARED_DATA } from "../../support/needs.ts";
import { BASE_IMAGE } from "../../support/sandboxes.ts";
import { importing } from "./support.ts";

const REAL = `${SHARED_DATA}/task-yaml-tb1`;
const SUMMARY = "echo '=== test session starts ==='; echo '=== short test summary info ==='";

function task(name, runTests, more = {}) {
  const files = {
    "task.yaml": "instruction: Do it.\n",
    Dockerfile: `FROM ${BASE_IMAGE}\nWORKDIR /app\n`,
    "run-tests.sh": runTests,
    ...more,
  };
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`tb/tasks/${name}/${path}`, content]));
}

test("pytest's summary decides, as in Terminal-Bench's runner, and the exit code does not", async () => {
  const typed = stringify([{ command: "cd /app && name=done" }, { command: "touch $name" }]);
  const it = importing(
    {
      ...task("typed", `${SUMMARY}; [[ -e done && -e $TEST_DIR/t.py ]] && echo PASSED t.py::a`, {
        "solution.yaml": typed,
        "tests/t.py": "",
      }),
      ...task(
        "skips",
        `${SUMMARY}; echo 'PASSED t.py::a'; echo 'SKIPPED [1] t.py:3: no'; echo 'XFAIL t.py::b'; exit 1`,
        { "solution.sh": "" },
      ),
      ...task("fails", `${SUMMARY}; echo 'PASSED t.py::a'; echo 'FAILED t.py::b[$(x)] - no'; exit 0`, {
        "solution.sh": "",
      }),
      ...task("xpass", `${SUMMARY}; echo 'PASSED t.py::a'; printf 'XPASS t.py::b'`, { "solution.sh": "" }),
      ...task("cut-short", "echo 'Could not resolve host'; echo '=== test session starts ==='; echo PASSED t.py::a", {
        "solution.sh": "",
      }),
      ...task("hangs", "echo '=== test session starts ==='; sleep 600", {
        "solution.sh": "",
        "task.yaml": "instruction: Do it.\nmax_test_timeout_sec: 2",
      }),
      ...task("no-tools", "echo 'curl: (6) Could not resolve host: astral.sh'; exit 127", { "solution.sh": "" }),
    },
    { harnesses: ["oracle"] },
  );
  await it.import("terminal-bench-1", "tb");
  await it.run();
  expect((await it.outcomes()).oracle).toEqual({
    ...{ typed: "passed", skips: "passed", fails: "failed", xpass: "failed" },
    ...{ "cut-short": "failed", hangs: "failed", "no-tools": "verifier" },
  });
});

test("the environment holds what the Dockerfile names, and sidecars lose what would clash between trials", async () => {
  const variable = (name) => `\${T_BENCH_${name}}`;
  const client = {
    build: { dockerfile: "Dockerfile" },
    image: variable("TASK_DOCKER_CLIENT_IMAGE_NAME"),
    container_name: variable("TASK_DOCKER_CLIENT_CONTAINER_NAME"),
    environment: [`TEST_DIR=${variable("TEST_DIR")}`, "A=1"],
    volumes: [`${variable("TASK_LOGS_PATH")}:${variable("CONTAINER_LOGS_PATH")}`],
  };
  const db = { image: "db:1", container_name: "store", ports: ["5432:5432"], depends_on: ["client"] };
  const it = importing({
    ...task("all", "", {
      Dockerfile: "FROM x\nCOPY . /app\nCOPY tests/data/ /app/\n",
      "docker-compose.yaml": stringify({ services: { client, db } }),
      ...{ "tests/data/in.txt": "", "tests/test_outputs.py": "", "solution.sh": "", "given.txt": "" },
    }),
    ...task("other-parser", "", { "task.yaml": "instruction: Do it.\nparser_name: swebench\n" }),
  });
  const refused = await it.import("terminal-bench-1", "tb");
  expect([refused.exitCode, refused.stderr]).toEqual([
    2,
    expect.stringMatching(/other-parser: .*swebench.*--skip-unfit/s),
  ]);
  expect(existsSync(join(it.dir, "tasks"))).toBe(false);

  expect((await it.import("terminal-bench-1", "tb", "--skip-unfit")).stderr).toMatch(
    /all: .*lacks the tests.*other-parser/s,
  );
  expect(it.list("all/environment")).toEqual([
    "Dockerfile",
    "docker-compose.yaml",
    "given.txt",
    "tests",
    "tests/data",
    "tests/data/in.txt",
  ]);
  expect(parse(it.read("all/environment/docker-compose.yaml")).services).toEqual({
    main: { command: null, environment: ["A=1"], networks: { default: { aliases: ["client"] } } },
    db: { image: "db:1", depends_on: ["main"], networks: { default: { aliases: ["store"] } } },
  });
});

test.skipIf(!existsSync(REAL))("every real task.yaml loads, with its instruction and timeouts", async () => {
  const names = readdirSync(REAL).filter((name) => name !== "SOURCE.md");
  const yamlOf = (name) => readFileSync(join(REAL, name, "task.yaml"), "utf8");
  const it = importing(Object.assign({}, ...names.map((name) => task(name, "", { "task.yaml": yamlOf(name) }))));
  expect((await it.import("terminal-bench-1", "tb/tasks")).stdout).toBe("Wrote 14 tasks to tasks.");
  for (const name of names) {
    const source = parse(yamlOf(name));
    expect(it.read(`${name}/instruction.md`)).toBe(`${source.instruction.trimEnd()}\n`);
    expect(readTask(join(it.dir, "tasks", name))).toMatchObject({
      agent: { timeoutMs: source.max_agent_timeout_sec * 1000 },
      metadata: { difficulty: source.difficulty, tags: source.tags },
    });
  }
});
