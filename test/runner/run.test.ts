import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { quote } from "../../sandbox/quote.ts";
import { BIN, harnessgrid, scratch, sql, writeFiles } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";
import { available } from "../support/needs.ts";
import { hasDocker, SANDBOXES } from "../support/sandboxes.ts";

const THREE_TASKS = { ...task("a"), ...task("b"), ...task("c") };
const solve = turns(bash("touch done"));
const PATIENT = { timeout: 30_000 };

test("trials run in the plan's order, which gives each task to every arm before the next", async () => {
  const grid = project({ harnesses: ["oracle", "nop"], repeats: 2, concurrency: 1 }, THREE_TASKS);
  const orderOf = async (flags) => JSON.parse((await grid.plan(["--json", ...flags])).stdout).order;
  const order = await orderOf([]);
  await grid.run();
  const ran = await grid.sql("SELECT trial, task, harness, repeat_index FROM trials ORDER BY started_at");
  expect(ran.map(({ trial }) => trial)).toEqual(order);
  for (let index = 0; index < 12; index += 2) {
    expect(ran[index + 1]).toMatchObject({ task: ran[index].task, repeat_index: index < 6 ? 0 : 1 });
  }
  expect(new Set(ran.filter((_, index) => index % 2 === 0).map(({ harness }) => harness)).size).toBe(2);
  const reseeded = await orderOf(["--seed", "1"]);
  expect(reseeded).not.toEqual(order);
  expect(reseeded.toSorted()).toEqual(order.toSorted());
});

test("exactly as many trials run at once as the grid says", async () => {
  let [running, most] = [0, 0];
  const model = await scriptedModel(async () => {
    most = Math.max(most, ++running);
    await vi.waitUntil(() => most >= 3, PATIENT);
    await sleep(200);
    running--;
    return { text: "Done." };
  });
  await project({ models: [model.spec], repeats: 3, concurrency: 3 }, THREE_TASKS).run();
  expect([most, model.requests.length]).toEqual([3, 9]);
});

test("the same command runs only what has no grade: errors, and what was added", async () => {
  let isDown = true;
  const model = await scriptedModel((conversation, turn) =>
    isDown && JSON.stringify(conversation.messages).includes("Do b.") ? { status: 402 } : solve(conversation, turn),
  );
  const grid = project({ models: [model.spec] }, THREE_TASKS);
  const requestsOf = async (flags, exitCode) => {
    const before = model.requests.length;
    expect((await grid.run(flags)).exitCode).toBe(exitCode);
    return model.requests.length - before;
  };
  expect(await requestsOf([], 3)).toBe(5);
  isDown = false;
  expect(await requestsOf([], 0)).toBe(2);
  expect(await requestsOf([], 0)).toBe(0);
  expect(await requestsOf(["-k", "2"], 0)).toBe(6);

  renameSync(grid.runDir, join(grid.dir, "moved"));
  const { stderr } = await grid.run(["-k", "2", "-o", "moved"]);
  expect(stderr).toContain("6 of 6 trials are already graded");
  const counts =
    "SELECT count(*) AS trials, count_if(status = 'passed') AS passed, sum(attempt) AS attempts FROM trials";
  expect(await sql(counts, join(grid.dir, "moved"))).toEqual([{ trials: 6, passed: 6, attempts: 7 }]);
});

test("a changed task, model or profile is never mixed with old results", async () => {
  const model = await scriptedModel(solve);
  const settings = { models: [model.spec], profiles: ["./lean.yaml"] };
  const grid = project(settings, { ...task("a"), "lean.yaml": "extends: minimal" });
  await grid.run();
  writeFiles(grid.dir, { "tasks/a/instruction.md": "Easier now.", "lean.yaml": "extends: minimal\neffort: low" });
  grid.setGrid({
    ...settings,
    repeats: 2,
    models: [{ ...model.spec, model: "other", concurrency: 1 }],
    caps: { processes: 99 },
  });
  const { exitCode, stderr } = await grid.run();
  expect(exitCode).toBe(2);
  expect(stderr).toContain(
    '  models: "m" differs in its model\n  tasks: "a" differs in its hash\n  profiles: "lean" differs in its effort\n',
  );
  expect(stderr).toContain("  caps: they differ in processes\n");
  expect(model.requests).toHaveLength(2);
});

test("a model that has given no result yet can be corrected in place", async () => {
  const [wrong, right] = [await scriptedModel(() => ({ status: 404 })), await scriptedModel(solve)];
  const grid = project({ models: [wrong.spec] });
  const where = `The provider answered 404 at ${wrong.spec.base_url}/chat/completions: `;
  expect(await grid.run()).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(where) });
  grid.setGrid({ models: [right.spec] });
  expect((await grid.run()).exitCode).toBe(0);
});

for (const sandbox of SANDBOXES) {
  test.each(["SIGINT", "SIGKILL"])(
    `after %s on ${sandbox} nothing is left running or lost, and the run resumes`,
    async (signal) => {
      const marker = `9${process.pid}${sandbox.length}${signal.length}`;
      let isStuck = true;
      const model = await scriptedModel((conversation, turn) =>
        isStuck && model.requests.length === 3 ? bash(`sleep ${marker}`) : solve(conversation, turn),
      );
      const grid = project({ sandbox, models: [model.spec], concurrency: 1 }, THREE_TASKS);
      const isSleeping = () => isRunning(`sleep\0${marker}\0`);
      const running = grid.run();
      await vi.waitUntil(isSleeping, PATIENT);
      running.kill(signal);
      expect((await running).exitCode).toBe(signal === "SIGINT" ? 130 : undefined);
      await vi.waitUntil(() => !isSleeping(), PATIENT);
      expect(await grid.sql("SELECT status FROM trials")).toEqual([{ status: "passed" }]);

      isStuck = false;
      expect((await grid.run()).exitCode).toBe(0);
      expect(
        await grid.sql(
          "SELECT label, scripted, count(*) AS n, sum(requests) AS sent FROM attempts GROUP BY ALL ORDER BY n",
        ),
      ).toEqual([
        { label: "interrupted", scripted: true, n: 1, sent: 1 },
        { label: null, scripted: true, n: 3, sent: 6 },
      ]);
      const [{ output }] = await grid.sql("SELECT sum(output_tokens) AS output FROM requests");
      expect(output).toBe(model.requests.reduce((sum, { usage }) => sum + usage.output, 0));
    },
  );
}

test("a run killed before its first attempt ends is already marked as scripted", async () => {
  const model = await scriptedModel(turns(bash("true"), { fault: "hang" }));
  const grid = project({ models: [model.spec] });
  const running = grid.run();
  await vi.waitUntil(() => model.requests.length === 2, PATIENT);
  running.kill("SIGKILL");
  await running;
  expect(await grid.sql("SELECT scripted, complete FROM requests ORDER BY request")).toEqual([
    { scripted: true, complete: true },
    { scripted: true, complete: false },
  ]);
  const { stdout } = await harnessgrid(["report", "run", "-o", "run.html", "--json"], { cwd: grid.dir });
  expect(JSON.parse(stdout)).toMatchObject({ scripted: true, cells: [{ scripted: true }] });
});

test("more sandboxes than the host has descriptors for are errors that say so, not a crash", async () => {
  const grid = project({ harnesses: ["nop"], repeats: 90, concurrency: 90, retries: 0 });
  const command = `ulimit -n 256; ${quote(process.execPath, BIN)} run grid.yaml -o run`;
  const { exitCode, stderr } = await execa("bash", ["-c", command], { cwd: grid.dir, reject: false });
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining("Lower the concurrency")]);
});

test("a run goes on when the reader of its progress has left", async () => {
  const grid = project({ harnesses: ["oracle"], concurrency: 1 }, THREE_TASKS);
  const command = `${quote(process.execPath, BIN)} run grid.yaml -o run 2>&1 | head -n 1`;
  await execa("bash", ["-o", "pipefail", "-c", command], { cwd: grid.dir });
  expect(await grid.sql("SELECT count(*) AS n FROM trials WHERE status = 'passed'")).toEqual([{ n: 3 }]);
});

test("a spent budget stops the run within it, and a raised one finishes it", async () => {
  const model = await scriptedModel(solve, { tariff: { currency: "USD", input: 10, output: 10 } });
  const grid = project({ models: [model.spec], repeats: 4, concurrency: 8, budget: "0.06 USD" }, THREE_TASKS);
  const spent = async () => (await grid.sql("SELECT sum(cost)::DOUBLE AS cost FROM requests"))[0].cost;
  for (const _ of ["first", "again"]) {
    const { exitCode, stderr } = await grid.run();
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining("The budget is spent")]);
    expect(await spent()).toBeLessThanOrEqual(0.06);
  }
  expect(await grid.sql("SELECT * FROM trials WHERE status = 'failed'")).toEqual([]);
  expect((await grid.run(["--budget", "$5"])).exitCode).toBe(0);
  expect(await grid.sql("SELECT status, count(*) AS n FROM trials GROUP BY ALL")).toEqual([
    { status: "passed", n: 12 },
  ]);
});

test("window: off-peak waits for the peak to end, says until when, and takes the wait from no trial", async () => {
  const peakEnds = new Date(Math.ceil(Date.now() / 1000) * 1000 + 12_000).toISOString();
  const tariff = `
currency: USD
periods:
  - { input: 1, output: 1, peak: { multiplier: 2, zone: UTC, hours: ["00:00-24:00"] } }
  - { from: "${peakEnds}", input: 1, output: 1 }`;
  const model = await scriptedModel(solve, { tariff: "./tariff.yaml" });
  const files = { ...task("a", { toml: "[agent]\ntimeout_sec = 6" }), "tariff.yaml": tariff };
  const grid = project({ models: [model.spec], window: "off-peak" }, files);
  expect((await grid.run()).stderr).toContain(`going on at ${peakEnds}`);
  expect(await grid.sql("SELECT DISTINCT status, tariff_window FROM trials JOIN requests USING (trial)")).toEqual([
    { status: "passed", tariff_window: "flat" },
  ]);
});

test.runIf(hasDocker)("window: off-peak builds the image before it looks for a window", async () => {
  const tariff = `
currency: USD
periods:
  - { input: 1, output: 1, peak: { multiplier: 2, zone: UTC, hours: ["00:00-24:00"] } }
  - { from: "${new Date(Date.now() + 3_600_000).toISOString()}", input: 1, output: 1 }`;
  const model = await scriptedModel(solve, { tariff: "./tariff.yaml" });
  const label = `mark=${randomUUID()}`;
  const files = { ...task("a", { dockerfile: `LABEL ${label}` }), "tariff.yaml": tariff };
  const running = project({ models: [model.spec], window: "off-peak", sandbox: "docker" }, files).run();
  onTestFinished(() => void running.kill());
  for await (const line of running.iterable({ from: "stderr" })) if (line.startsWith("Waiting")) running.kill();
  const { stdout: image } = await execa("docker", ["images", "-q", "--filter", `label=${label}`]);
  expect(image).not.toBe("");
  await execa("docker", ["rmi", "--no-prune", image]);
});

test("window: off-peak refuses a task that fits no window, before any other runs", async () => {
  const tariff = `{ currency: USD, periods: [{ input: 1, output: 1, peak: { multiplier: 2, zone: UTC, hours: ["03:00-03:01"] } }] }`;
  const model = await scriptedModel(solve, { tariff: "./tariff.yaml" });
  const files = { ...task("a"), ...task("long", { toml: "[agent]\ntimeout_sec = 90000" }), "tariff.yaml": tariff };
  const grid = project({ models: [model.spec], window: "off-peak" }, files);
  for (const { exitCode, stderr } of [await grid.plan(), await grid.run()]) {
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("the 1501 minutes that long may take")]);
  }
  expect([model.requests.length, existsSync(grid.runDir)]).toEqual([0, false]);
});

test("Harbor's flags make a grid, and results go to stdout and plain progress to stderr", async () => {
  const dir = scratch(THREE_TASKS);
  const flags = "-p tasks -a oracle -a nop -k 2 -n 2 -x a* -l 1 -e local".split(" ");
  const { stdout, stderr } = await harnessgrid(["run", ...flags], { cwd: dir });
  expect(stdout).toMatch(/^Cell +Pass rate.*Bill +Tokens.*Failures\n.*\noracle +100%/);
  expect(stderr).toMatch(
    /^tasks: 2 cells × 1 task × 2 repeats = 4 trials on local.*(\n\[\d\/4\] (passed|failed).* b .*){4}$/,
  );
  expect(await sql("SELECT DISTINCT task FROM trials", join(dir, "runs/tasks"))).toEqual([{ task: "b" }]);
});

const hasTmux = available("tmux", !(await execa("tmux", ["-V"], { reject: false })).failed);

test.runIf(hasTmux)("a terminal shows one live line of what is done, passed, spent and left", async () => {
  const model = await scriptedModel((conversation, turn) =>
    model.requests.length > 2 ? { fault: "hang" } : { ...solve(conversation, turn), usage: { input: 1_000 } },
  );
  const grid = project({ models: [model.spec], concurrency: 1 }, THREE_TASKS);
  const tmux = (...args) => execa("tmux", ["-S", join(grid.dir, "tmux"), ...args]);
  await tmux("new-session", "-d", "-x", "120", "-c", grid.dir, quote(process.execPath, BIN, "run", "grid.yaml"));
  onTestFinished(() => tmux("kill-server"));
  await vi.waitFor(async () => {
    const { stdout } = await tmux("capture-pane", "-p");
    expect(stdout.match(/\d\/3 done.*/g)).toEqual([
      expect.stringMatching(/^1\/3 done . 1 passed . spent \$0.006 . .*s left . scripted$/),
    ]);
  }, PATIENT);
});

test("the demo needs no key, marks its results as scripted and writes the report that it names", async () => {
  const { exitCode, stdout } = await harnessgrid(["demo"], { cwd: scratch() });
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/96 of 96 trials graded.*\nSCRIPTED/);
  expect(existsSync(/^Report: (.*)$/m.exec(stdout)[1])).toBe(true);
});

function isRunning(commandLine) {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === commandLine;
    } catch {
      return false;
    }
  });
}
