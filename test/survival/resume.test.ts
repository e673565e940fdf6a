import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { readAttempts, readRequests } from "../../results/run-folder.ts";
import { quote } from "../../sandbox/quote.ts";
import { BIN, expandRun, harnessgrid, sql } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";

const solve = turns(bash("touch done"));
const idOf = ({ trial, attempt, request }) => `${trial} ${attempt} ${request}`;
const PATIENT = { timeout: 30_000, interval: 5 };

test("killed at 50 seeded moments, a run has each trial once and every request that was sent", {
  timeout: 240_000,
}, async () => {
  let onRequest = () => {};
  const model = await scriptedModel(async (conversation, turn) => {
    onRequest();
    return { ...solve(conversation, turn), delayMs: 10, usage: { output: model.requests.length } };
  });
  const grid = project({ models: [{ ...model.spec, api_key_env: "KEY" }], concurrency: 3, budget: "1000 USD" });
  // Each runner has a key of its own, by which the upstream's log tells their requests apart.
  const keyOf = (life) => `dummy-key-${life}`;
  const lives = [];
  const endLife = () => {
    const earlier = new Set(lives.flat().map(idOf));
    lives.push([...readRequests(grid.runDir)].filter((it) => !earlier.has(idOf(it))));
  };
  let repeats = 8;
  const run = () => grid.run(["-k", String(repeats)], { KEY: keyOf(lives.length) });
  // Counted from a run's own requests, so that a slow machine is killed at work too.
  const moments = fc.sample(fc.tuple(fc.integer({ min: 1, max: 8 }), fc.nat(40)), {
    seed: 9,
    numRuns: 50,
    unbiased: true,
  });
  for (const [index, [requests, ms]] of moments.entries()) {
    const running = run();
    let seen = 0;
    await new Promise((resolve) => {
      onRequest = () => ++seen === requests && resolve();
      running.then(resolve);
    });
    await sleep(ms);
    running.kill("SIGKILL");
    expect((await running).signal, (await running).stderr).toBe("SIGKILL");
    endLife();
    // Enough work is left for the next moment, and little for the last runner.
    repeats = 8 + [...readAttempts(grid.runDir)].filter(({ status }) => status === "passed").length;
    if (index % 10 === 0)
      for (const log of ["attempts", "requests"]) appendFileSync(join(grid.runDir, `${log}.jsonl`), '{"trial":"to');
  }
  // Sums that cannot be saved, as on a full disk, do not make a finished run fail.
  mkdirSync(join(grid.runDir, ".ledger.json"));
  expect((await run()).exitCode).toBe(0);
  endLife();

  const [trials] = await grid.sql(`
    SELECT count(DISTINCT trial) AS trials, count_if(status = 'passed') AS passed,
      count_if(status <> 'passed' AND label <> 'interrupted') AS faults,
      count(*) - count(DISTINCT (trial, attempt)) AS twice, count_if(status = 'passed' AND attempt < last) AS rerun,
      sum(requests) AS requests
    FROM (SELECT *, max(attempt) OVER (PARTITION BY trial) AS last FROM attempts)`);
  const rows = await grid.sql("SELECT complete FROM requests");
  expect(trials).toEqual({ trials: repeats, passed: repeats, faults: 0, twice: 0, rerun: 0, requests: rows.length });
  // A request is written down before it is sent, so an incomplete one may never have left. A complete one is matched exactly.
  for (const [life, written] of lives.entries()) {
    const received = model.requests.filter(({ headers }) => headers.authorization === `Bearer ${keyOf(life)}`);
    const serials = new Set(received.map((it) => model.requests.indexOf(it) + 1));
    const complete = written.filter((it) => it.complete);
    expect(complete.filter((it) => !serials.delete(it.output_tokens))).toEqual([]);
    expect(written.length - complete.length).toBeGreaterThanOrEqual(serials.size);
    expect(written.length - complete.length).toBeLessThanOrEqual(3);
  }
  expect(lives.flat()).toHaveLength(rows.length);
  expect(rows.some((it) => !it.complete)).toBe(true);
});

test("a full disk stops spending, says so, and resumes", async () => {
  const model = await scriptedModel(solve);
  const grid = project({ models: [model.spec], repeats: 8, concurrency: 2 });
  // Not as that namespace's root, whom the local sandbox would want to trade for a user that it does not have.
  const alone = ["--map-user=1000", "--map-group=1000", "--keep-caps", "--mount"];
  const run = quote(process.execPath, BIN, "run", "grid.yaml", "-o", "small/run");
  const script = `mkdir small; mount -t tmpfs -o size=96k tmpfs small || exit
    setpriv --ambient-caps -all --inh-caps -all ${run}; status=$?; cp -r small/run run; exit $status`;
  const { exitCode, stderr } = await execa("unshare", [...alone, "sh", "-c", script], { cwd: grid.dir, reject: false });
  expect([exitCode, stderr.split("\n").at(-1)]).toEqual([
    3,
    expect.stringMatching(/^error: the run in small.run stopped: ENOSPC.* the same command resumes\.$/),
  ]);
  const recorded = () => [...readRequests(grid.runDir)].length;
  expect(model.requests.length).toBeGreaterThan(0);
  expect(recorded()).toBeGreaterThanOrEqual(model.requests.length);

  expect((await grid.run()).exitCode).toBe(0);
  expect(recorded()).toBeGreaterThanOrEqual(model.requests.length);
  expect(await grid.sql("SELECT count(*) AS passed FROM attempts WHERE status = 'passed'")).toEqual([{ passed: 8 }]);
});

test("with 3 errors in 300 trials, a moved run does exactly those 3 again, and still knows what it spent", async () => {
  const model = await scriptedModel(() =>
    [20, 120, 220].includes(model.requests.length)
      ? { status: 400, body: { error: { message: "unknown model" } } }
      : { text: "No." },
  );
  const grid = project({ models: [model.spec], repeats: 300, concurrency: 8 });
  expect((await grid.run()).exitCode).toBe(3);
  renameSync(grid.runDir, join(grid.dir, "moved"));
  const again = () => harnessgrid(["run", "grid.yaml", "-o", "moved", "--json"], { cwd: grid.dir });
  const { exitCode, stderr } = await again();
  expect([exitCode, model.requests.length]).toEqual([0, 303]);
  const [{ cost }] = await sql("SELECT sum(cost)::DOUBLE AS cost FROM requests", join(grid.dir, "moved"));
  expect(Number(/spent \$([\d.]+)[^$]*$/.exec(stderr)[1])).toBeCloseTo(cost, 2);
});

test("a resume does not trust its saved sums once a log has been edited", async () => {
  const model = await scriptedModel(() => ({ text: "No.", usage: { input: 1_000_000 } }), {
    tariff: { currency: "USD", input: 1, output: 1 },
  });
  const grid = project({ models: [model.spec], repeats: 2, concurrency: 1 });
  await grid.run();
  expandRun(grid.runDir);
  const log = join(grid.runDir, "requests.jsonl");
  writeFileSync(log, readFileSync(log, "utf8").replaceAll('"cost":"1"', '"cost":"5"'));
  expect((await grid.run(["-k", "3"])).stderr).toContain("spent $11.00");
});

test("attempts that a power cut took from their log keep their numbers and their cost", async () => {
  const model = await scriptedModel(() => ({ text: "No.", usage: { input: 1_000_000 } }));
  const grid = project({ models: [model.spec], retries: 0 }, task("one", { test: "exit 0" }));
  await grid.run();
  await grid.run();
  writeFileSync(join(grid.runDir, "attempts.jsonl"), "");
  await grid.run();
  const [attempts, requests] = [[...readAttempts(grid.runDir)], [...readRequests(grid.runDir)]];
  expect(attempts.map(({ attempt, cost }) => [attempt, cost])).toEqual(model.requests.map((_, at) => [at + 1, "3"]));
  expect(requests).toHaveLength(model.requests.length);
});

test("a second runner is refused while a reader is not, and a second Ctrl-C stops at once", async () => {
  const model = await scriptedModel(() => ({ fault: "hang" }));
  const grid = project({ models: [model.spec] });
  const running = grid.run();
  await vi.waitUntil(() => model.requests.length === 1, PATIENT);
  expect(await grid.run()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("another harnessgrid is writing"),
  });
  expect(await grid.sql("SELECT complete FROM requests")).toEqual([{ complete: false }]);

  running.stderr.on("data", (text) => String(text).includes("Press Ctrl-C again") && running.kill("SIGINT"));
  running.kill("SIGINT");
  // A clean stop would wait for the reply's usage, record the attempt and print a table.
  expect(await running).toMatchObject({ exitCode: 130, stdout: "" });
});

test("the time that the runner is stopped, as by Ctrl-Z, is not the agent's", async () => {
  const model = await scriptedModel(async (_, turn) => {
    if (turn > 0) return { text: "Done." };
    running.kill("SIGSTOP");
    await sleep(7_000);
    running.kill("SIGCONT");
    return bash("touch done");
  });
  const grid = project({ models: [model.spec] }, task("one", { toml: "[agent]\ntimeout_sec = 6" }));
  const running = grid.run();
  await running;
  expect(await grid.sql("SELECT status, agent_ms < 6000 AS is_short FROM attempts")).toEqual([
    { status: "passed", is_short: true },
  ]);
});
