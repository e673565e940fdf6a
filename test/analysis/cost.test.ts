import { join } from "node:path";
import Big from "big.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { reportCost } from "../../analysis/cost/report.ts";
import { deepseekTariff } from "../../billing/deepseek.ts";
import { billedInstant, priceUsage } from "../../billing/tariff.ts";
import { tariffSchema } from "../../billing/tariff-schema.ts";
import { SEEDED } from "../billing/support.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";
import { attempt, writeRun } from "../support/runs.ts";
import { billed, NO_FINAL_USAGE, OFF_PEAK, PEAK } from "./billed-runs.ts";

const PRO = deepseekTariff("deepseek-v4-pro", "USD");
const PRO_CNY = deepseekTariff("deepseek-v4-pro", "CNY");
const FAILED = { status: "failed", label: "wrong-answer", reward: 0 };
const FAULT = { status: "error", label: "provider", reward: null };

function runOf(attempts, requests, tariffs = { m: PRO }, dir = undefined) {
  const models = Object.fromEntries(Object.entries(tariffs).map(([id, tariff]) => [id, { tariff }]));
  return writeRun({ dir, attempts, requests, manifest: { models } });
}

/** A run of one trial, with a request for each of `requests`. */
function oneTrial(tariff, ...requests) {
  const trial = attempt({ requests: requests.length });
  const rows = requests.map((it, index) => billed(trial, tariff, { request: index + 1, ...it }));
  return runOf([trial], rows, { m: tariff });
}

async function text(...args) {
  const { exitCode, stdout, stderr } = await harnessgrid(["cost", ...args]);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}
const cost = async (...args) => JSON.parse(await text(...args, "--json"));
const totals = ({ charges }) => charges.map(({ total, currency }) => `${total} ${currency}`).join(" + ");
const repriced = async (...args) => totals((await cost(...args)).repriced[0].bill);
const added = (amounts) => amounts.reduce((sum, it) => sum.plus(it ?? 0), new Big(0)).toFixed();

test("a sentence, then the bill by cell, window and token kind", async () => {
  const [day, night] = [attempt({ cost: "0.02508" }), attempt({ harness: "dsh", ...FAILED, cost: "0.01254" })];
  expect(
    await text(await runOf([day, night], [billed(day, PRO, { at: PEAK }), billed(night, PRO)])),
  ).toMatchInlineSnapshot(`
    "The run run cost $0.0376 for 2 requests.
    That would be $0.0502 all peak, or $0.0251 all off-peak.
    A success costs $0.0251 with builtin (95% interval $0.00 or more).

    Cell                 Passed  On faults     Bill   per success  All peak   per success  All off-peak   per success
    ───────────────────  ──────  ─────────  ───────  ────────────  ────────  ────────────  ────────────  ────────────
    m                    1 of 1       none  $0.0251       $0.0251   $0.0251       $0.0251       $0.0125       $0.0125
      builtin · minimal
    m                    0 of 1       none  $0.0125  no successes   $0.0251  no successes       $0.0125  no successes
      dsh · minimal
    Total                             none  $0.0376                 $0.0502                     $0.0251

    What the money buys, as billed, with 95% intervals:
    Cell     Pass rate     Per success    Score per USD
    ───────  ────────────  ─────────────  ─────────────
    builtin  100% (0–100)  $0.0251        39.9
                           $0.00 or more  0 or more
    dsh      0% (0–100)    no successes

    As billed:
    Cell                 Window      input  cache_read    output  Together
    ───────────────────  ────────  ───────  ──────────  ────────  ────────
    m                    peak      $0.0132    $0.00396  $0.00792   $0.0251
      builtin · minimal
    m                    off-peak  $0.0066    $0.00198  $0.00396   $0.0125
      dsh · minimal
    Total                peak      $0.0132    $0.00396  $0.00792   $0.0251
                         off-peak  $0.0066    $0.00198  $0.00396   $0.0125"
  `);
});

test("the cost per success weighs every task alike, and leaves out faults and stopped attempts", async () => {
  const flat = tariffSchema.parse({ currency: "USD", input: 1e6, output: 0 });
  const tries = [
    [attempt({ task: "a", ...FAULT }), 100],
    [attempt({ task: "a", attempt: 2 }), 1],
    [attempt({ task: "a", repeat_index: 1, ...FAILED }), 2],
    [attempt({ task: "a", repeat_index: 2, ...FAILED }), 3],
    [attempt({ task: "b" }), 10],
    [attempt({ task: "b", repeat_index: 1, ...FAULT, label: "budget" }), 1000],
  ];
  const running = [attempt({ task: "c" }), 10_000];
  const requests = [...tries, running].map(([of, input]) => billed(of, flat, { tokens: { input } }));
  const run = await runOf(
    tries.map(([of]) => of),
    requests,
    { m: flat },
  );

  const { billed: bill, repriced } = await cost(run);
  // The tasks cost 2 and 10, and pass 1 in 3 and always: 6 / (2/3).
  expect(bill.cells[0].cost_per_success).toEqual({ amount: "9", currency: "USD", is_lower_bound: false });
  const parts = [bill.bill, bill.graded, bill.faulted, bill.unfinished, bill.cells[0].bill, bill.unassigned.bill];
  expect(parts.map(totals)).toEqual(["11116", "16", "100", "11000", "1116", "10000"].map((it) => `${it} USD`));
  expect(repriced).toEqual([]);
  expect(await text(run)).toContain("Spent on 1 faulted attempt: $100.00.");
});

test("repricing by window, date and tariff, alone and together", async () => {
  const run = await oneTrial(PRO_CNY, { at: PEAK }, { at: OFF_PEAK });
  const file = join(scratch({ "own.yaml": "\ufeffcurrency: eur\r\ninput: 1\r\noutput: 10\r\n" }), "own.yaml");
  const expected = [
    [["--window", "Peak"], "0.342 CNY"],
    [["--window", "off-peak"], "0.171 CNY"],
    [["--at", "2026-08-03T10:00+08:00"], "0.0885 CNY"],
    [["--at", "2027-01-09T10:00+08:00"], "0.171 CNY"],
    [["--at", "2027-01-09T10:00+08:00", "--window", "peak"], "0.342 CNY"],
    [["--tariff", "deepseek/deepseek-flash"], "0.0594 CNY"],
    [["--tariff", "deepseek-flash", "--at", "2026-09-01T00:00Z", "--window", "peak"], "0.114 CNY"],
    [["--tariff", "deepseek-v4-pro", "--currency", "usd"], "0.03762 USD"],
    [["--tariff", file], "0.24 EUR"],
  ];
  const actual = await Promise.all(expected.map(async ([flags]) => [flags, await repriced(run, ...flags)]));
  expect(actual).toEqual(expected);
  expect(await text(run, "--at", "2026-01-01T00:00Z")).toMatch(
    /would be an unknown amount.*no rate is known for 2 requests/s,
  );
});

test("the tariff that a run stored wins over the catalogue's", async () => {
  const id = "deepseek/deepseek-flash";
  const [a, b] = [attempt(), attempt({ model: id })];
  const negotiated = tariffSchema.parse({ currency: "USD", input: 1, output: 1 });
  const run = await runOf([a, b], [billed(a, PRO), billed(b, negotiated)], { m: PRO, [id]: negotiated });
  const [statement] = (await cost(run, "--tariff", id)).repriced;
  expect([totals(statement.bill), statement.terms.tariff]).toEqual(["0.204 USD", `${id} (as stored in run)`]);
});

test("groups of requests cost exactly what they cost one by one, and every split adds up", async () => {
  const tiered = (billed_at, above, from) =>
    tariffSchema.parse({
      currency: "USD",
      billed_at,
      periods: [
        { input: 3, cache_read: 0.3, cache_write: 3.75, output: 15, from: "2027-01-03T00:00Z" },
        {
          ...{ from, input: 1.000001, cache_read: 0.07, cache_write: 1.25, cache_write_1h: 2, output: 5 },
          long_context: [{ above, input: 2, cache_read: 0.2, cache_write: 2.5, cache_write_1h: 4, output: 7.5 }],
          peak: { multiplier: 3, zone: "Europe/Berlin", hours: ["03:00-05:30", "23:00-01:00"], days: "mon-fri" },
        },
      ],
    });
  const [own, other] = [
    tiered("dispatch", 200, "2027-01-04T01:00:00.001Z"),
    tiered("completion", 100, "2027-01-04T04:00Z"),
  ];
  const count = fc.constantFrom(0, 0, 0, 1, 99, 100, 101);
  const halfHour = fc.integer({ min: -52, max: 52 }).map((it) => Date.parse(PEAK) + it * 1_800_000);
  const requests = fc.record({
    tokens: fc.record({
      ...{ input: count, cache_read: count, cache_write: count, cache_write_1h: count },
      ...{ cache_write_12h: fc.constantFrom(0, 0, 0, 0, 5), output: fc.integer({ min: 1, max: 1e6 }) },
    }),
    start: fc.tuple(halfHour, fc.integer({ min: -1, max: 1 })).map(([at, off]) => at + off),
    ms: fc.constantFrom(0, 1, 1_800_000),
    trial: fc.nat(2),
  });
  const option = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const terms = fc.record({
    window: option(fc.constantFrom("peak", "off-peak")),
    at: option(halfHour),
    isOther: fc.boolean(),
  });
  const trials = [attempt(), attempt({ harness: "dsh" }), attempt({ harness: "dsh", task: "u", ...FAULT })];
  const iso = (at) => new Date(at).toISOString();

  const property = fc.asyncProperty(
    fc.array(requests, { minLength: 300, maxLength: 400 }),
    terms,
    async (sent, asked) => {
      const rows = sent.map(({ tokens, start, ms, trial }, index) =>
        billed(trials[trial], own, { request: index + 1, tokens, at: iso(start), until: iso(start + ms) }),
      );
      const run = await runOf(trials, rows, { m: own, other });
      const report = await reportCost([run], { ...asked, tariff: asked.isOther ? { name: "other" } : undefined });
      const tariff = asked.isOther ? other : own;
      const singly = sent.map(({ tokens, start, ms }) =>
        priceUsage(tariff, tokens, asked.at ?? billedInstant(tariff, start, start + ms), asked.window),
      );
      for (const [statement, prices] of [
        [report.billed, rows],
        [report.repriced[0], singly],
      ]) {
        const totalOf = (...bills) => added(bills.map((bill) => bill.charges[0]?.total));
        const sums = [
          totalOf(statement.bill),
          totalOf(statement.graded, statement.faulted, statement.unfinished),
          totalOf(...statement.cells.map((cell) => cell.bill)),
          added(statement.cells.flatMap((cell) => cell.lines.map((line) => line.cost))),
          added(statement.lines.filter((line) => line.kind !== "unitemised").map((line) => line.cost)),
        ];
        expect(new Set(sums)).toEqual(new Set([added(prices.map((it) => it.cost))]));
        expect(statement.bill.unpriced_requests).toBe(prices.filter((it) => it.cost === null).length);
        const atPeak = prices.filter((it) => it.tariff_window === "peak");
        expect(statement.bill.charges[0]?.peak ?? "0").toBe(added(atPeak.map((it) => it.cost)));
      }
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 16, endOnFailure: true });
});

test("a reported cost is not itemised, and stands until the rates change", async () => {
  const listed = tariffSchema.parse({ currency: "USD", input: 1, output: 1 });
  const reported = { cost: "0.5", currency: "USD", cost_reported: true };
  const [run, unlisted] = [await oneTrial(listed, reported, {}), await oneTrial(null, reported)];
  expect((await cost(run)).billed.lines.map(({ kind, cost }) => `${kind} ${cost}`)).toEqual([
    "input 0.01",
    "cache_read 0.09",
    "output 0.002",
    "unitemised 0.5",
  ]);
  expect(await repriced(run, "--window", "peak")).toBe("0.602 USD");
  expect(await repriced(unlisted, "--window", "peak")).toBe("0.5 USD");
  expect(await repriced(unlisted, "--at", "now")).toBe("");
  expect(await text(run, "--tariff", "m")).toMatch(
    /would be \$0\.204.*list prices replace the reported cost of 1 request/s,
  );
});

test("a recorded cost that the tariff does not explain is kept, and said to be so", async () => {
  const run = await oneTrial(PRO, { cost: "7" });
  expect((await cost(run)).billed.lines).toMatchObject([{ kind: "unitemised", cost: "7" }]);
  expect(await text(run)).toContain("1 request ($7.00) recorded at a cost that no tariff in run.json explains");
});

test("a model with no price has an unknown cost, until it is given a tariff", async () => {
  const run = await oneTrial(null, {}, { tokens: {}, http_status: 429 });
  const { bill, cells } = (await cost(run)).billed;
  expect([bill.charges, bill.unpriced_requests, cells[0].cost_per_success]).toEqual([[], 1, null]);
  expect(await text(run)).toMatch(/^The run run cost an unknown amount.*unknown +unknown/s);
  expect(await repriced(run, "--tariff", "deepseek-v4-pro")).toBe("0.01254 USD");
});

test("incomplete and lost requests make lower bounds", async () => {
  const cut = { ...NO_FINAL_USAGE, cost_ceiling: "0.2" };
  const run = await oneTrial(PRO, {}, cut, { complete: false, cost_ceiling: "0.11254" });
  const report = await cost(run);
  expect(report.billed.cells[0].cost_per_success).toEqual({ amount: "0.02508", currency: "USD", is_lower_bound: true });
  expect(report.billed.most_unbilled).toEqual([{ amount: "0.3", currency: "USD" }]);
  expect(report.repriced[0].bill).toMatchObject({ incomplete_requests: 2, charges: [{ total: "0.05016" }] });
  expect(await text(run)).toMatch(/cost at least \$0\.0251.*Together.*≥ \$0\.0251.*add at most \$0\.30/s);

  const trial = attempt({ requests: 3 });
  const { billed: lossy } = await cost(await runOf([trial], [billed(trial, PRO)]));
  expect([lossy.bill.requests, lossy.bill.incomplete_requests, lossy.most_unbilled]).toEqual([3, 2, null]);
});

test("a request that straddles a window's edge is priced at the end that each tariff names", async () => {
  const trial = attempt();
  const row = billed(trial, PRO, { at: "2027-01-04T03:59:59.999Z", until: "2027-01-04T04:00:00.000Z" });
  const run = await runOf([trial], [row], { m: PRO, late: { ...PRO, billed_at: "completion" } });
  expect(await text(run)).toContain("1 request ($0.0251) ran across a change of rates");
  expect(await repriced(run, "--tariff", "late")).toBe("0.01254 USD");
});

test("runs, currencies and scripted cells are never pooled", async () => {
  const [real, scripted] = [attempt(), attempt({ model: "s", scripted: true })];
  const dir = scratch();
  const a = await runOf(
    [real, scripted],
    [billed(real, PRO), billed(scripted, PRO)],
    { m: PRO, s: PRO },
    join(dir, "a"),
  );
  const b = await runOf([real], [billed(real, PRO_CNY)], { m: PRO_CNY }, join(dir, "b"));
  const { billed: both } = await cost(a, b, a);
  expect(both.cells.map((cell) => [cell.run, cell.scripted, totals(cell.bill)])).toEqual([
    ["a", false, "0.01254 USD"],
    ["a", true, "0.01254 USD"],
    ["b", false, "0.0855 CNY"],
  ]);
  expect(await text(a, b)).toMatch(/^The 2 runs cost ¥0\.0855 \+ \$0\.0125 for 2 requests, leaving out the scripted/);
  expect(await repriced(a, b, "--tariff", "m", "--currency", "CNY")).toBe("0.2565 CNY");
});

test("the bill of a real run is the sum over its requests, and a cell with no model costs none", async () => {
  const model = await scriptedModel(turns(bash("touch done")));
  const grid = project({ models: [model.spec], harnesses: ["builtin", "oracle", "nop"] });
  await grid.run();
  const [{ total }] = await grid.sql("SELECT sum(cost) AS total FROM requests");
  const { billed: bill } = await cost(grid.runDir);
  expect([totals(bill.scripted), bill.unexplained.requests]).toEqual([`${total} USD`, 0]);
  expect(bill.cells.map((cell) => cell.cost_per_success?.amount)).toEqual([total, "0", undefined]);
  expect(await text(grid.runDir)).toMatch(/^The run run used a scripted model and cost no money.*SCRIPTED/s);
});

test("imported attempts count at their source's figure, and cannot be repriced", async () => {
  const imported = (fields) => attempt({ imported: "harbor", requests: null, started_at: null, ...fields });
  const unknown = { cost: null, currency: null };
  const attempts = [
    imported({ cost: "1.5" }),
    imported({ task: "u", cost: "0.5", ...FAILED }),
    imported({ task: "v", ...unknown, ...FAULT }),
    imported({ harness: "dsh", ...unknown }),
  ];
  const run = await runOf(attempts, [], { m: null });
  const { billed: bill } = await cost(run);
  expect([
    bill.lines.map(({ kind, cost }) => [kind, cost]),
    bill.cells.map((it) => it.cost_per_success?.amount),
  ]).toEqual([[["unitemised", "2"]], ["2", undefined]]);
  expect(await text(run, "--tariff", "deepseek-flash")).toMatch(
    /^The run run cost at least \$2\.00 for 4 imported attempts\.\nThat would be an unknown amount.*no cost for 2 of them/s,
  );
  const { efficiency } = await reportCost([run], { window: "peak" });
  const perSuccess = (cells) => cells.map((it) => it.cost_per_success?.estimate);
  expect([perSuccess(efficiency.billed), perSuccess(efficiency.repriced)]).toEqual([
    [2, undefined],
    [undefined, undefined],
  ]);
});

test("a fork has a bill, and no score or cost per success, since it paid only for its live part", async () => {
  const fork = attempt({ forked_from: { run: "first", trial: "t", attempt: 1, step: 12 } });
  const { billed: bill } = await reportCost([await runOf([fork], [billed(fork, PRO)])]);
  expect(totals(bill.bill)).toBe("0.01254 USD");
  expect(bill.cells).toMatchObject([{ passed: 0, failed: 0, pass_rate: null, cost_per_success: null }]);
});

test("an unmetered harness is never free: its bill and forecast are unknown, and it is not replayed", async () => {
  const harness = JSON.stringify({ unmetered: true, model: "theirs", command: ["touch", "done"] });
  const grid = project(
    { harnesses: ["./mine.yaml"] },
    { ...task("one"), "tasks/one/task.toml": "", "mine.yaml": harness },
  );
  await grid.run();
  expect(await text(grid.runDir)).toMatch(
    /^The run run cost an unknown amount for 1 unmetered attempt.*1 of 1 +none +unknown +unknown/s,
  );
  const { forecast } = JSON.parse((await grid.plan(["--from", "run", "--json"])).stdout);
  expect(forecast).toMatchObject({ unknown_cells: 1, cells: [{ cost: null, basis: { trials: 1 } }] });
  expect((await harnessgrid(["replay", grid.runDir])).stderr).toMatch(/no chosen trial has a recorded model request/);
});

test("a run with nothing in it has no bill", async () => {
  expect(await text(await runOf([], []))).toMatch(/^The run run made no model request/);
});

test.each([
  [["--window", "night"], /--window: unknown value "night"/],
  [["--at", "2027-01-04"], /has no time zone/],
  [["--tariff", "deepseek/deepseek-flsh"], /Did you mean "deepseek\/deepseek-flash".*tariffs of m\./],
  [["--tariff", "m", "--currency", "EUR"], /m is priced in USD, and currencies are never converted/],
  [["--currency", "CNY"], /--currency picks one of the price lists of --tariff/],
  [["nowhere"], /nowhere: not a run folder/],
])("%j is refused", async (flags, message) => {
  const { exitCode, stderr } = await harnessgrid(["cost", await oneTrial(PRO, {}), ...flags]);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("a damaged tariff in run.json is named", async () => {
  const { exitCode, stderr } = await harnessgrid(["cost", await runOf([], [], { m: { currency: "USD" } })]);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/run\.json: the tariff of "m": .*needs a rate/)]);
});
