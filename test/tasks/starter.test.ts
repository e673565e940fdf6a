import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test, vi } from "vitest";
import { findTasks } from "../../tasks/find.ts";
import { listTree } from "../../tasks/tree.ts";
import { harnessgrid, scratch, sql } from "../support/cli.ts";
import { GRADED_PROGRAMS, WRONG_ANSWERS } from "./wrong-answers.ts";

const STARTER = "tasks/starter";
// Each test is a grid of up to 90 trials.
vi.setConfig({ testTimeout: 240_000 });
const NAMES = readdirSync(STARTER).sort();

async function trialsOf(source, ...harnesses) {
  const run = join(scratch(), "run");
  const flags = harnesses.flatMap((harness) => ["-a", harness]);
  const { exitCode, stderr } = await harnessgrid(["run", "-p", source, ...flags, "-e", "local", "-o", run]);
  expect(exitCode, stderr).toBe(0);
  const rows = await sql("select trial, task, harness, status, label, reward from trials order by task", run);
  return rows.map((row) => ({ ...row, dir: join(run, "trials", row.trial, "1") }));
}

function verifierOutput({ dir }) {
  return readFileSync(join(dir, "verifier/test-stdout.txt"), "utf8");
}

/** Copies a starter task into `suite`, and returns a function that edits the copy's files. */
function copyTask(task, suite, name) {
  cpSync(join(STARTER, task), join(suite, name), { recursive: true });
  return (file, from, to) => {
    const path = join(suite, name, file);
    const text = readFileSync(path, "utf8");
    expect(text).toContain(from);
    writeFileSync(
      path,
      text.replace(from, () => to),
    );
  };
}

test("the oracle passes and nop fails every task", async () => {
  const trials = await trialsOf("starter", "oracle", "nop");
  const grades = (harness) =>
    trials.filter((it) => it.harness === harness).map((it) => [it.task, it.status, it.reward]);
  expect(grades("oracle")).toEqual(NAMES.map((name) => [name, "passed", 1]));
  expect(grades("nop")).toEqual(NAMES.map((name) => [name, "failed", 0]));
});

test("every verifier rejects plausible wrong answers", async () => {
  const suite = scratch();
  const complaints = new Map();
  for (const task of NAMES) {
    for (const [mistake, [from, to, complaint]] of Object.entries(WRONG_ANSWERS[task])) {
      copyTask(task, suite, `${task}.${mistake}`)("solution/solve.sh", from, to);
      complaints.set(`${task}.${mistake}`, complaint);
    }
  }
  const trials = await trialsOf(suite, "oracle");
  expect(trials).toHaveLength(complaints.size);
  for (const trial of trials) {
    expect.soft(trial.status, trial.task).toBe("failed");
    expect.soft(verifierOutput(trial), trial.task).toContain(complaints.get(trial.task));
  }
});

const FAULTS = {
  throws: { node: "throw new Error()", bash: "exit 1" },
  exits: { node: "process.exit(0)", bash: "exit 0" },
  hangs: { node: "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)", bash: "sleep 600" },
};

function faultyAnswer(task, { node, bash }) {
  const program = GRADED_PROGRAMS[task];
  if (program) return `echo '${program.endsWith(".sh") ? bash : node}' >/app/${program}`;
  const port = task === "counter-server" ? 7070 : 8080;
  return `read < <(node -e 'require("node:net").createServer(() => { ${node} }).listen(${port}, console.log)' 2>&1)`;
}

test("code that throws, exits with 0 or hangs is a failure, not a verifier error", async () => {
  const suite = scratch();
  for (const task of NAMES) {
    for (const [fault, code] of Object.entries(FAULTS)) {
      const edit = copyTask(task, suite, `${task}.${fault}`);
      edit("solution/solve.sh", "#!/bin/bash\n", `#!/bin/bash\n${faultyAnswer(task, code)}\nexit 0\n`);
      if (fault !== "hangs") continue;
      // The real limit is 20 s.
      if (task === "cache-loader") edit("tests/check.mjs", "timeout: 20 * 1000", "timeout: 300");
      else edit("tests/test.sh", "KILL 20", "KILL 0.3");
    }
  }
  const trials = await trialsOf(suite, "oracle");
  expect(trials).toHaveLength(NAMES.length * 3);
  for (const trial of trials)
    expect(trial, trial.task).toMatchObject({ status: "failed", label: "wrong-answer", reward: 0 });
});

test("every task is offline, and holds nothing that npm pack drops", () => {
  expect(findTasks("starter", "/").map((task) => task.environment.network)).toEqual(NAMES.map(() => "no-network"));
  const isDropped = ({ type, source }) =>
    type === "link" || basename(source).startsWith(".") || (type === "directory" && readdirSync(source).length === 0);
  expect(listTree(STARTER).filter(isDropped)).toEqual([]);
});
