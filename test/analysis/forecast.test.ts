import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { predictTotal } from "../../analysis/forecast/estimate.ts";
import { forecastPlan } from "../../analysis/forecast/forecast.ts";
import { sum } from "../../analysis/stats/moments.ts";
import { deepseekTariff } from "../../billing/deepseek.ts";
import { modelSpecSchema } from "../../gateway/model-spec.ts";
import { resolveModel } from "../../gateway/resolve-model.ts";
import { readGrid } from "../../runner/grid.ts";
import { planGrid } from "../../runner/plan.ts";
import { findTasks } from "../../tasks/find.ts";
import { SEEDED } from "../billing/support.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";
import { attempt, writeRun } from "../support/runs.ts";
import { billed, CALL, NO_FINAL_USAGE, OFF_PEAK, PEAK } from "./billed-runs.ts";

const MINUTE = 60_000;
const NAMES = ["a", "b", "c", "d"];
const TASKS = Object.assign({}, ...NAMES.map((name) => task(name, { toml: "[agent]\ntimeout_sec = 1740" })));
/** Nothing is sent to it. */
const MODEL = { id: "m", base_url: "http://127.0.0.1:9/v1", tariff: "deepseek/deepseek-v4-pro" };
const PRO = deepseekTariff("deepseek-v4-pro", "USD");

const gridOf = (settings = {}) => project({ models: [MODEL], repeats: 2, concurrency: 1, ...settings }, TASKS);
const trials = (names = NAMES, fields = {}) => names.map((task) => attempt({ task, wall_ms: 20 * MINUTE, ...fields }));

/** An earlier run of the grid's tasks, at peak, in which each trial made one `CALL` unless told otherwise. */
async function earlier(grid, name, { attempts = trials(), requests = undefined, model = MODEL, profile = {} } = {}) {
  const resolved = await resolveModel(modelSpecSchema.parse(model), { baseDir: "." });
  const manifest = {
    sandbox: "local",
    models: { m: resolved },
    profiles: { minimal: { name: "minimal", base: "minimal", limits: {}, ...profile } },
    tasks: Object.fromEntries(findTasks("tasks", grid.dir).map(({ name, hash }) => [name, { hash }])),
  };
  const rows = requests ?? attempts.map((it) => billed(it, resolved.tariff, { at: PEAK }));
  await writeRun({ dir: join(grid.dir, name), attempts, requests: rows, manifest });
  return ["--from", name];
}

async function forecast(grid, flags) {
  const { exitCode, stdout, stderr } = await grid.plan([...flags, "--json"]);
  expect(exitCode, stderr).toBe(0);
  return JSON.parse(stdout).forecast;
}
const near = (value) => expect.closeTo(value, 9);

test("cost and duration, what they rest on, and the budget", async () => {
  const grid = gridOf({ budget: "0.25 USD" });
  const { stdout } = await grid.plan([...(await earlier(grid, "first")), "--at", OFF_PEAK]);
  expect(stdout.slice(stdout.indexOf("Forecast"))).toMatchInlineSnapshot(`
    "Forecast: 8 trials should cost about $0.163 ($0.0348 to $0.47).
    Started at 2027-01-04T05:00Z, the run should take about 2 h 40 min (55 min 32 s to 7 h 41 min), and end near 2027-01-04T07:40Z.
    With --window off-peak it should take about 7 h 0 min (5 h 21 min to 11 h 43 min), with 4 h 20 min of waiting for off-peak.
    The budget of $0.25 may fall short: the high end of the range is above it.

    Cell                 To run  All off-peak       All peak           Sum of trial times         Rests on
    ───────────────────  ──────  ─────────────────  ─────────────────  ─────────────────────────  ───────────────────
    m                    8       $0.10              $0.201             2 h 40 min                 4 trials of 4 tasks
      builtin · minimal          $0.0348 to $0.289  $0.0696 to $0.578  55 min 32 s to 7 h 41 min  in first

    Ranges are 95% prediction intervals. They cannot foresee a rare runaway trial: limits.cost caps one."
  `);
});

test("with window: off-peak, trials wait out each peak", async () => {
  const grid = gridOf({ window: "off-peak" });
  const { costs, duration } = await forecast(grid, [...(await earlier(grid, "first")), "--at", PEAK]);
  // From 10:00, wait until 12:00. Five trials start by 13:30, which leaves 30 minutes. The others run from 18:00.
  expect(duration.off_peak).toMatchObject({ waiting_ms: 380 * MINUTE, ends_at: "2027-01-04T11:00:00.000Z" });
  expect(duration.any).toMatchObject({ estimate: 160 * MINUTE, waiting_ms: 0 });
  expect(costs).toMatchObject([{ scheduled: { estimate: near(8 * 0.01254) }, peak: { estimate: near(8 * 0.02508) } }]);
});

test("each task counts at its own mean, faults included, and unseen tasks at the mean of the others", async () => {
  const grid = gridOf({ concurrency: 8, models: [{ ...MODEL, tariff: { currency: "EUR", input: 1e6, output: 0 } }] });
  const tries = [
    [attempt({ task: "a", status: "error", label: "provider" }), 1],
    [attempt({ task: "a", attempt: 2 }), 2],
    [attempt({ task: "a", repeat_index: 1 }), 1],
    [attempt({ task: "b" }), 10],
    [attempt({ task: "c", status: "error", label: "budget" }), 500],
    [attempt({ task: "not-planned" }), 500],
  ];
  const requests = tries.map(([of, input]) => billed(of, PRO, { tokens: { input } }));
  const from = await earlier(grid, "first", { attempts: tries.map(([of]) => of), requests });
  const { cells, duration } = await forecast(grid, from);
  expect(cells[0]).toMatchObject({
    cost: { currency: "EUR", scheduled: { estimate: 2 * (2 + 10 + 6 + 6), range: null } },
    basis: { trials: 3, tasks: 2, ungraded_trials: 1 },
  });
  expect(duration.any.estimate).toBe(1500);
});

test("a cell with no evidence is unknown, and so are the total and the budget's verdict", async () => {
  const grid = gridOf({ models: [MODEL, { ...MODEL, id: "other" }], budget: "$100" });
  const from = await earlier(grid, "first");
  const { cells, budget, duration, unknown_cells } = await forecast(grid, from);
  expect(cells[1]).toMatchObject({ cost: null, trial_ms: null, basis: null });
  expect([unknown_cells, budget.verdict, duration.any]).toEqual([1, "unknown", null]);
  expect((await grid.plan(from)).stdout).toMatch(/The cost of 16 trials is unknown: .* plus 1 cell with no forecast/);
});

test("names are not evidence: another model or effort under the same name says nothing", async () => {
  const grid = gridOf();
  const model = await earlier(grid, "model", { model: { ...MODEL, model: "larger" } });
  const effort = await earlier(grid, "effort", { profile: { effort: "max" } });
  expect((await forecast(grid, [...model, ...effort])).cells[0].cost).toBeNull();
});

test("weaker evidence is named as such, and gives way to better", async () => {
  const grid = gridOf();
  const elsewhere = await earlier(grid, "elsewhere", { attempts: trials(["x", "y", "z"]) });
  const limited = await earlier(grid, "limited", { profile: { limits: { requests: 5 } } });
  const alike = [...(await earlier(grid, "first")), ...(await earlier(grid, "second"))];
  const cell = async (...flags) => (await forecast(grid, flags)).cells[0];
  expect(await cell(...elsewhere)).toMatchObject({ basis: { other_tasks: true }, cost: { peak: { range: null } } });
  expect((await cell(...elsewhere, ...limited)).basis).toMatchObject({
    runs: ["limited"],
    differences: ["the limits"],
  });
  expect((await cell(...limited, ...alike)).basis).toMatchObject({ runs: ["first", "second"], trials: 8 });
});

test("a scripted run never forecasts another endpoint, is marked, and gives way to a real one", async () => {
  const grid = gridOf();
  const scripted = await earlier(grid, "scripted", { attempts: trials(NAMES, { scripted: true }) });
  expect((await grid.plan(scripted)).stdout).toMatch(/^SCRIPTED forecast: .*^m \[scripted\]/ms);
  const real = await earlier(grid, "real", { attempts: trials(["a"]) });
  expect(await forecast(grid, [...scripted, ...real])).toMatchObject({
    scripted: false,
    cells: [{ basis: { trials: 1 } }],
  });

  grid.setGrid({ models: [{ ...MODEL, base_url: "http://127.0.0.1:10/v1" }] });
  expect((await forecast(grid, scripted)).cells[0]).toMatchObject({
    cost: null,
    unknown: expect.stringMatching(/scripted/),
  });
});

test("a model with no price has a duration, and a cost only where the provider reported one", async () => {
  const model = { ...MODEL, tariff: undefined };
  const grid = gridOf({ models: [model] });
  const unpriced = await forecast(grid, await earlier(grid, "unpriced", { model }));
  expect([unpriced.cells[0].cost, unpriced.duration.any.estimate]).toEqual([null, 160 * MINUTE]);
  const requests = trials().map((it) => billed(it, null, { cost: "0.5", currency: "USD", cost_reported: true }));
  const { costs } = await forecast(grid, await earlier(grid, "reported", { model, requests }));
  expect(costs).toMatchObject([{ currency: "USD", scheduled: { estimate: 4 } }]);
});

test("a trial with no usage does not count as free", async () => {
  const grid = gridOf();
  const requests = trials().map((it, index) => billed(it, PRO, index === 0 ? NO_FINAL_USAGE : {}));
  const [cell] = (await forecast(grid, await earlier(grid, "first", { requests }))).cells;
  expect(cell).toMatchObject({ basis: { incomplete_trials: 1 }, cost: { off_peak: { estimate: near(8 * 0.01254) } } });
});

test("the budget is set against the range", async () => {
  const grid = gridOf({ window: "off-peak" });
  const from = await earlier(grid, "first");
  const verdicts = ["$0.01", "$0.10", "$0.11", "$1"].map(
    async (budget) => (await forecast(grid, [...from, "--budget", budget])).budget.verdict,
  );
  expect(await Promise.all(verdicts)).toEqual(["short", "likely-short", "may-fall-short", "enough"]);
});

test("a budget is never called enough while a judge, which has no forecast, spends from it", async () => {
  const grid = gridOf({ budget: "$1", sandbox: "local" });
  await earlier(grid, "first");
  const plan = await planGrid(readGrid(join(grid.dir, "grid.yaml"), {}));
  const options = { from: [join(grid.dir, "first")], start: Date.parse(OFF_PEAK) };
  const verdictWith = async (judge) => (await forecastPlan({ ...plan, judge }, options)).budget.verdict;
  expect([await verdictWith(undefined), await verdictWith(plan.arms[0].link.model)]).toEqual(["enough", "unknown"]);
});

describe("a pilot", () => {
  async function piloted(settings = {}) {
    const model = await scriptedModel(turns({ ...bash("touch done"), usage: CALL }, { text: "Done.", usage: CALL }));
    return { model, grid: gridOf({ models: [model.spec], harnesses: ["builtin", "nop"], ...settings }) };
  }
  /** Two calls at $3, $0.30 and $15 per million. */
  const TRIAL = 0.174;

  test("says that it spends, and its trials are the run's first, paid for once", async () => {
    const { model, grid } = await piloted({ budget: "$100" });
    const { order } = JSON.parse((await grid.plan(["--json"])).stdout);
    expect([model.requests.length, existsSync(grid.runDir)]).toEqual([0, false]);

    const { stderr } = await grid.plan(["--pilot", "3", "-o", "run"]);
    expect(stderr).toMatch(/^The pilot spends money: it runs 3 trials of each cell.*of which the first 6 trials/s);
    const ran = await grid.sql("SELECT trial FROM trials ORDER BY started_at");
    expect(ran.map(({ trial }) => trial)).toEqual(order.slice(0, 6));
    expect(await forecast(grid, ["--pilot", "3", "-o", "run"])).toMatchObject({
      trials: 10,
      scripted: true,
      costs: [{ scheduled: { estimate: near(5 * TRIAL) } }],
      budget: { spent: near(3 * TRIAL), verdict: "enough" },
    });
    expect(model.requests).toHaveLength(6);

    expect((await grid.run()).exitCode).toBe(0);
    expect(model.requests).toHaveLength(16);
    expect((await grid.plan(["-o", "run"])).stdout).toContain("nothing is left to run");
  });

  test("stops at the budget", async () => {
    const { grid } = await piloted({ budget: "$0.18" });
    const { exitCode, stdout } = await grid.plan(["--pilot", "4"]);
    expect([exitCode, stdout]).toEqual([3, expect.stringMatching(/left of the budget is likely to fall short/)]);
    const { budget } = await forecast(grid, ["-o", "runs/grid"]);
    expect(budget.spent).toEqual(near(TRIAL));
  });

  test.each([
    [["--pilot", "0"], /--pilot: "0" is not a number of trials/],
    [["--pilot", "1", "--from", "nowhere"], /nowhere: not a run folder/],
    [["--pilot", "1", "--at", "tonight"], /"tonight" is not an instant/],
    [["--at", "now"], /needs --from RUN or --pilot N/],
  ])("%j is refused before anything is spent", async (flags, message) => {
    const { model, grid } = await piloted();
    const { exitCode, stderr } = await grid.plan(flags);
    expect([exitCode, stderr, model.requests.length]).toEqual([2, expect.stringMatching(message), 0]);
  });
});

test.each([3, 10, 30, 60])(
  "after %i trials, the range holds the rest of a long-tailed run at least 90% of the time",
  (seen) => {
    let state = 1;
    const uniform = () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
    const logNormal = (sigma) =>
      Math.exp(sigma * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()));
    const held = Array.from({ length: 500 }, () => {
      const sizes = Array.from({ length: 30 }, () => logNormal(0.7));
      const [past, pending] = [new Map(), new Map()];
      let actual = 0;
      for (let index = 0; index < 150; index++) {
        const [task, value] = [String(index % 30), sizes[index % 30] * logNormal(0.5)];
        if (index < seen) past.set(task, [...(past.get(task) ?? []), value]);
        else {
          pending.set(task, (pending.get(task) ?? 0) + 1);
          actual += value;
        }
      }
      const { range } = predictTotal(past, pending);
      return Number(range.low <= actual && actual <= range.high);
    });
    expect(sum(held)).toBeGreaterThanOrEqual(450);
  },
);

test("a range is finite and lies around its estimate", async () => {
  const name = fc.constantFrom(...NAMES);
  const seen = fc.dictionary(name, fc.array(fc.nat(1e9), { minLength: 1, maxLength: 4 }), { minKeys: 1 });
  const property = fc.property(seen, fc.dictionary(name, fc.integer({ min: 1, max: 1000 })), (past, pending) => {
    const { estimate, range } = predictTotal(new Map(Object.entries(past)), new Map(Object.entries(pending)));
    const { low = estimate, high = estimate } = range ?? {};
    expect(0 <= low && low <= estimate && estimate <= high && Number.isFinite(high)).toBe(true);
  });
  await fc.assert(property, SEEDED);
});
