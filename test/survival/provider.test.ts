import { expect, test, vi } from "vitest";
import { harnessgrid, pathsUnder } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";

const solve = turns(bash("touch done"));
const AS_SHIPPED = { outage_sec: undefined, retries: 0 };
const inside200 = (error) => ({
  status: 200,
  headers: { "content-type": "text/event-stream" },
  body: `: waiting\n\ndata: ${JSON.stringify({ error })}\n\n`,
});

/** Answers `healthy` requests, then gives `fault` for `seconds`, and then answers again. */
function failingFor(seconds, fault, healthy = 3) {
  let [seen, until] = [0, Infinity];
  return (conversation, turn) => {
    if (++seen === healthy + 1) until = Date.now() + seconds * 1000;
    return seen > healthy && Date.now() < until ? fault : solve(conversation, turn);
  };
}

test("a 65-second outage, or a storm of 429s, costs no trial and none of the agent's time", {
  timeout: 240_000,
}, async () => {
  const faults = [
    [65, { status: 503 }],
    [65, { status: 429 }, 0],
    [20, { status: 429, headers: { "retry-after": "1" } }],
    [65, inside200({ type: "overloaded_error", message: "Overloaded" })],
    [65, { fault: "cut" }],
  ];
  await Promise.all(
    faults.map(async (fault) => {
      const model = await scriptedModel(failingFor(...fault));
      const grid = project(
        { ...AS_SHIPPED, models: [model.spec], repeats: 8 },
        task("one", { toml: "[agent]\ntimeout_sec = 19" }),
      );
      const { exitCode, stderr } = await grid.run();
      expect(exitCode, stderr).toBe(0);
      expect(stderr.match(/Model "m": waiting up to/g)).toHaveLength(1);
      const totals =
        "SELECT status, count(*) AS n, sum(turns) AS turns, max(wall_ms) < 19000 AS is_short FROM attempts GROUP BY ALL";
      expect(await grid.sql(totals)).toEqual([{ status: "passed", n: 8, turns: 16, is_short: true }]);
      // What was cut may have been billed. A refusal was not, whatever its status, so it takes none of a budget.
      expect(await grid.sql("SELECT count(*) AS n, bool_and(complete) AS is_known FROM requests")).toEqual([
        { n: model.requests.length, is_known: fault[1].fault !== "cut" },
      ]);
      expect(model.requests.length).toBeLessThan(16 + 4 * 25);
    }),
  );
});

test.each([
  [401, "Incorrect API key provided"],
  [402, "Insufficient Balance"],
  [400, "You have reached your specified API usage limits."],
  [200, "You exceeded your current quota"],
])("%d stops the run within a few requests, says so once, and the run resumes", async (status, message) => {
  let isBroken = true;
  const refusal =
    status === 200 ? inside200({ code: "insufficient_quota", message }) : { status, body: { error: { message } } };
  const model = await scriptedModel((...turn) => (isBroken ? refusal : solve(...turn)));
  const grid = project({ models: [model.spec], repeats: 20, outage_sec: undefined });
  const { exitCode, stderr } = await grid.run();
  expect(exitCode).toBe(3);
  expect(model.requests.length).toBeLessThanOrEqual(5);
  expect(stderr.split("\n").slice(-2)).toEqual([
    `The run stopped. Model "m": The provider${status === 200 ? "'s reply ended in an error" : ` answered ${status}`}: ${message}`,
    "20 of 20 trials have no grade. Put that right, and the same command runs them.",
  ]);
  isBroken = false;
  expect((await grid.run(["-k", "3"])).exitCode).toBe(0);
});

test("an account that is closed in unknown words fails no trial under way", async () => {
  let [isClosed, seen] = [undefined, 0];
  const model = await scriptedModel((conversation, turn) => {
    if (turn > 0) isClosed ??= true;
    const error = { message: `Zugang gesperrt. Anfrage req_${++seen}` };
    return isClosed ? { status: 400, body: { error } } : turns(bash("sleep 1"), bash("touch done"))(conversation, turn);
  });
  const grid = project({ models: [model.spec], repeats: 12, concurrency: 3 });
  const { exitCode, stderr } = await grid.run();
  expect(exitCode).toBe(3);
  expect(stderr).toContain('The run stopped. Model "m": The provider answered 400: Zugang gesperrt.');
  expect(await grid.sql("SELECT DISTINCT status FROM attempts")).toEqual([{ status: "error" }]);
  expect(model.requests.length).toBeLessThanOrEqual(9);

  isClosed = false;
  expect((await grid.run()).exitCode).toBe(0);
  expect(await grid.sql("SELECT status, count(*) AS n FROM trials GROUP BY ALL")).toEqual([
    { status: "passed", n: 12 },
  ]);
});

test("a request that alone is rejected counts against the harness, and its check is billed, and gives no time", async () => {
  const model = await scriptedModel(async ({ tools }, turn) => {
    const usage = { input: 1000, output: 100 };
    if (tools.length === 0) {
      // However slow the provider is, the verifier has not waited for it.
      await vi.waitUntil(() => pathsUnder(grid.runDir).some((path) => path.endsWith("reward.txt")), 40_000);
      return { text: "OK", usage: { input: 20, output: 2 }, delayMs: 2_000 };
    }
    return turn === 0 ? { ...bash("true"), usage } : { status: 400, body: { error: { message: "Bad history." } } };
  });
  const grid = project({ models: [model.spec], repeats: 1 });
  expect((await grid.run()).exitCode).toBe(0);
  expect(await grid.sql("SELECT status, turns, requests, cost::DOUBLE AS cost FROM attempts")).toEqual([
    { status: "failed", turns: 1, requests: 3, cost: 0.00459 },
  ]);
  const [{ untimedMs }] = await grid.sql(`
    SELECT (SELECT epoch_ms(max(ended_at)) FROM requests) - epoch_ms(started_at) - wall_ms AS untimedMs FROM attempts`);
  expect(untimedMs).toBeGreaterThan(0);
  expect(await grid.sql("SELECT http_status, side FROM requests ORDER BY request")).toEqual([
    { http_status: 200, side: false },
    { http_status: 400, side: false },
    { http_status: 200, side: true },
  ]);
  const { stdout } = await harnessgrid(["replay", grid.runDir, "--json"]);
  expect(JSON.parse(stdout).replays).toMatchObject([{ verdict: "matched", recorded: { replies: 2 } }]);
});

test("a provider that stays down stops the run, and one request that always fails does not", async () => {
  const down = await scriptedModel(failingFor(600, { status: 500 }, 2));
  const cutting = await scriptedModel(failingFor(600, { text: "Half a repl", fault: "cut" }, 2));
  const poisoned = await scriptedModel((conversation, turn) =>
    JSON.stringify(conversation).includes("Do bad.")
      ? { status: 500, headers: { "x-should-retry": "false" } }
      : solve(conversation, turn),
  );
  const settings = { outage_sec: 2, retries: 0, concurrency: 4 };
  const [stopped, finished] = [
    project({ ...settings, models: [down.spec], repeats: 30 }),
    project({ ...settings, models: [poisoned.spec], repeats: 1 }, { ...task("bad"), ...task("a"), ...task("b") }),
  ];
  const cut = project({ ...settings, models: [cutting.spec], repeats: 30 });
  const [first, second, third] = await Promise.all([stopped.run(), finished.run(), cut.run()]);
  expect(third.stderr).toMatch(/The run stopped\. Model "m": It has failed for \d+ s\. The provider's reply broke off/);
  expect(first.stderr).toMatch(/The run stopped\. Model "m": It has failed for \d+ s\. The provider answered 500/);
  expect((await stopped.sql("FROM attempts")).length).toBeLessThan(10);
  expect(second.stderr).not.toContain("The run stopped");
  expect(await finished.sql("SELECT task, label FROM trials ORDER BY task")).toEqual([
    { task: "a", label: null },
    { task: "b", label: null },
    { task: "bad", label: "provider" },
  ]);
});

test("a provider that hangs is a fault and at length stops the run, but one slow reply is a timeout", {
  timeout: 150_000,
}, async () => {
  const limitedTo = (seconds) => task("one", { toml: `[agent]\ntimeout_sec = ${seconds}` });
  const endsOf = async (repeats) => {
    let hung = 0;
    // Over half of the attempt is the agent's own, so its length alone would not excuse the silence.
    const model = await scriptedModel((conversation, turn) => {
      if (hung === repeats) return solve(conversation, turn);
      return turn > 0 && ++hung ? { fault: "hang" } : bash(`sleep ${repeats === 1 ? 26 : 21}`);
    });
    const grid = project({ ...AS_SHIPPED, retries: 1, models: [model.spec], repeats }, limitedTo(40));
    await grid.run();
    const rows = await grid.sql(
      "SELECT list(coalesce(label, status) ORDER BY attempt) AS ends FROM attempts GROUP BY trial",
    );
    return rows.map(({ ends }) => ends.join(" "));
  };
  const silent = await scriptedModel(failingFor(600, { fault: "hang" }, 2));
  const stopped = project(
    { outage_sec: 1, retries: 0, models: [silent.spec], repeats: 40, concurrency: 3 },
    limitedTo(13),
  );

  const [together, alone, { stderr }] = await Promise.all([endsOf(3), endsOf(1), stopped.run()]);
  expect([together, alone]).toEqual([Array(3).fill("provider passed"), ["timeout"]]);
  expect(stderr).toMatch(/The run stopped\. Model "m": It has failed for \d+ s\. .* silent for 1\d s/);
  expect((await stopped.sql("FROM attempts")).length).toBeLessThan(15);
});
