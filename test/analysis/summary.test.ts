import { rmSync } from "node:fs";
import { join } from "node:path";
import Big from "big.js";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { summarize } from "../../analysis/summary.ts";
import { summaryTable } from "../../cli/summary-table.ts";
import { project, task } from "../support/grids.ts";
import { attempt, CELL, request, writeRun } from "../support/runs.ts";

const FAILED = { status: "failed", label: "wrong-answer", reward: 0 };
const FAULT = { status: "error", label: "provider", reward: null };
const NO_USAGE = {
  input_tokens: null,
  cache_read_tokens: null,
  cache_write_tokens: null,
  output_tokens: null,
  cost: null,
};
const IN_FLIGHT = { ...NO_USAGE, ended_at: null, http_status: null, complete: false };

const summaryOf = async (run) => summarize([await writeRun(run)]);

test("a median says so when only some graded trials have its figure", async () => {
  const attempts = [
    attempt({ task: "a", turns: 56 }),
    attempt({ task: "b", turns: null }),
    attempt({ task: "c", ...FAULT }),
  ];
  const table = summaryTable(await summaryOf({ attempts }));
  expect(table.match(/\S+ \S+ \(known for.*?\)/g)).toEqual(["56 turns (known for 1 of 2)"]);
});

test("the task is the unit, and errors and unfinished trials are missing, not failed", async () => {
  const attempts = [
    ...[0, 1, 2].map((repeat_index) => attempt({ task: "a", repeat_index })),
    attempt({ task: "b", ...FAILED, cost: "0.05", wall_ms: 9000 }),
    attempt({ task: "b", repeat_index: 1, ...FAULT, cost: "7" }),
    attempt({ task: "c", ...FAULT, label: "interrupted" }),
  ];
  const [cell] = (await summaryOf({ attempts })).cells;
  expect(cell).toMatchObject({ passed: 3, failed: 1, errors: 1, planned: 9, median_wall_ms: 1000, median_turns: 1 });
  expect(cell.pass_rate).toMatchObject({ estimate: 0.5, tasks: 2 });
  expect(cell.cost_per_trial).toEqual({ amount: expect.closeTo(0.03, 12), currency: "USD", is_lower_bound: false });
  expect(cell.labels).toEqual([
    { status: "error", label: "provider", trials: 1 },
    { status: "failed", label: "wrong-answer", trials: 1 },
  ]);
  expect(cell.tasks).toEqual([
    { task: "a", passed: 3, failed: 0, errors: 0, planned: 3 },
    { task: "b", passed: 0, failed: 1, errors: 1, planned: 3 },
    { task: "c", passed: 0, failed: 0, errors: 0, planned: 3 },
  ]);
});

test("the bill holds retried, interrupted and running attempts, each request once", async () => {
  const attempts = [attempt(FAULT), attempt({ attempt: 2, ...FAULT, label: "interrupted" }), attempt({ attempt: 3 })];
  const requests = [
    request(attempts[0], IN_FLIGHT),
    request(attempts[0], { cost: "0.1", tariff_window: "peak" }),
    request(attempts[1], { cost: "0.2", tariff_window: "off-peak" }),
    request(attempts[2], { cost: "0.000000003625", tariff_window: "off-peak", cache_write_tokens: 300 }),
    request(attempt({ task: "running" }), { cost: "5" }),
  ];
  const summary = await summaryOf({ attempts, requests });
  expect(summary.cells[0].bill).toEqual({
    charges: [{ currency: "USD", total: "0.300000003625", peak: "0.1", off_peak: "0.200000003625" }],
    requests: 3,
    unpriced_requests: 0,
    incomplete_requests: 0,
  });
  expect(summary.cells[0].tokens).toMatchObject({ input_tokens: 300, output_tokens: 60, cache_hit_rate: 0.6 });
  expect(summary.bill.charges[0].total).toBe("5.300000003625");
  expect(summaryTable(summary)).toContain("1 request of unfinished trials (bill: $5.00)");
});

test("any costs add up exactly", async () => {
  const cost = fc.bigInt(0n, 10n ** 24n).map((units) => new Big(`${units}e-18`).toFixed());
  const property = fc.asyncProperty(fc.array(cost, { minLength: 1, maxLength: 40 }), async (costs) => {
    const { bill } = await summaryOf({ attempts: costs.map((cost, repeat_index) => attempt({ cost, repeat_index })) });
    expect(bill.charges[0].total).toBe(costs.reduce((sum, it) => sum.plus(it), new Big(0)).toFixed());
  });
  await fc.assert(property, { seed: 1, numRuns: 5 });
});

test.each([
  ["two currencies", [{}, { cost: "2", currency: "CNY" }], "¥2.00 + $0.01"],
  ["no price", [{ cost: null, currency: null }], "unknown"],
  ["one without a price", [{}, { cost: null, currency: null }], "≥ $0.01"],
  ["a cut stream", [{}, IN_FLIGHT], "≥ $0.01"],
  ["a refusal and a cut stream", [{ cost: "0", http_status: 429 }, IN_FLIGHT], "unknown"],
  ["a refusal and an answer", [{ ...NO_USAGE, http_status: 429 }, {}], "$0.01"],
  ["a free model", [{ cost: "0" }], "$0.00"],
  ["no request", [], "none"],
])("the bill with %s", async (_, changes, bill) => {
  const attempts = [attempt({ requests: changes.length })];
  const requests = changes.map((fields, index) => request(attempts[0], { request: index + 1, ...fields }));
  expect(summaryTable(await summaryOf({ attempts, requests }))).toContain(`Total bill: ${bill}.`);
});

test.each([
  [[{}, { cost: null }], { amount: 0.005, currency: "USD", is_lower_bound: true }],
  [[{}, { incomplete_requests: 1 }], { amount: 0.01, currency: "USD", is_lower_bound: true }],
  [[{ cost: null }, { cost: "0" }], null],
  [[{}, { currency: "CNY" }], null],
])("the cost per trial of %j", async (changes, cost) => {
  const { cells } = await summaryOf({ attempts: changes.map((it, index) => attempt({ task: `t${index}`, ...it })) });
  expect(cells[0].cost_per_trial).toEqual(cost);
});

test("a run that has lost its requests is not free", async () => {
  const dir = await writeRun({ attempts: [attempt({ requests: 4 })] });
  rmSync(join(dir, "requests.jsonl"));
  const summary = await summarize([dir]);
  expect(summary.bill).toMatchObject({ charges: [], incomplete_requests: 4 });
  expect(summary.cells[0].tokens.output_tokens).toBeNull();
});

test("the same cell in two runs stays two cells", async () => {
  const dirs = [await writeRun({ attempts: [attempt()] }), await writeRun({ attempts: [attempt(FAILED)] })];
  const summary = await summarize(dirs);
  const { cells } = summary;
  expect(cells.map((cell) => [cell.pass_rate.estimate, cell.bill.requests])).toEqual([
    [1, 1],
    [0, 1],
  ]);
  for (const { run } of cells) expect(summaryTable(summary)).toContain(`in ${run}`);
});

test("runs whose tasks differ, if only in version, say so", async () => {
  const runOn = (hash) => writeRun({ attempts: [attempt()], manifest: { tasks: { t: { hash } } } });
  expect((await summarize([await runOn("a"), await runOn("a")])).same_tasks).toBe(true);
  expect(summaryTable(await summarize([await runOn("a"), await runOn("b")]))).toContain("differ in their tasks");
});

test("a planned cell with no trial has no figures, and is already marked as scripted", async () => {
  const manifest = { cells: [CELL], tasks: { t: {} }, models: { m: { scripted: true } } };
  const summary = await summaryOf({ manifest });
  expect(summary.cells).toMatchObject([{ planned: 1, pass_rate: null, median_wall_ms: null, scripted: true }]);
  expect(summaryTable(summary)).toContain("m [scripted]");
  expect(summaryTable(summary)).toContain("SCRIPTED: These results come from a scripted model");
});

test("the closing table says which cells were translated", async () => {
  const summary = await summaryOf({ attempts: [attempt({ harness: "dsh", translated: true }), attempt()] });
  expect(summary.cells.map(({ translated }) => translated)).toEqual([true, false]);
  expect(summaryTable(summary).match(/^ {2}\S+/gm)).toEqual(["  dsh", "  translated", "  builtin"]);
});

test("scripted spend is never added to real spend", async () => {
  const attempts = [attempt({ cost: "2" }), attempt({ model: "fake", scripted: true, cost: "5" })];
  const running = request(attempt({ model: "fake", task: "running" }), { scripted: true, cost: "0.5" });
  const summary = await summaryOf({ attempts, requests: [...attempts.map((it) => request(it)), running] });
  expect(summaryTable(summary)).toContain("Total bill: $2.00. Scripted, so not paid: $5.50.");
  expect(summary.unassigned_bill.requests).toBe(0);
});

test("a resume with other cells and tasks plans only what each command asked for", async () => {
  const { run } = project({}, { ...task("a"), ...task("b") });
  await run(["-a", "oracle", "-i", "a", "-k", "2"]);
  const { planned, cells } = JSON.parse((await run(["-a", "nop", "-i", "b", "--json"])).stdout);
  expect(planned).toBe(3);
  expect(cells.map(({ tasks }) => tasks)).toMatchObject([[{ task: "a", planned: 2 }], [{ task: "b", planned: 1 }]]);
});

test("the closing table", async () => {
  const cell = { model: "deepseek/deepseek-v4-pro", harness: "claude-code@2.1.358", profile: "standard" };
  const oracle = { model: "none", harness: "oracle", requests: 0, turns: 0, ...NO_USAGE, currency: null };
  const attempts = [{}, {}, {}, { ...FAILED, label: "context-overflow" }, FAULT].flatMap((outcome, index) => [
    attempt({ ...cell, task: `t${index}`, wall_ms: 754_000, turns: 41, cost: "123.456", ...outcome }),
    attempt({ ...oracle, task: `t${index}`, wall_ms: 84 }),
  ]);
  const requests = attempts
    .filter((it) => it.requests)
    .map((it, index) =>
      request(it, { tariff_window: index ? "off-peak" : "peak", cache_read_tokens: 2_345_678, input_tokens: 99_000 }),
    );
  const text = summaryTable(await summaryOf({ attempts, requests }));
  expect(stringWidth(text.split("\n")[1])).toBeLessThanOrEqual(125);
  expect(`\n${text}\n`).toMatchInlineSnapshot(`
    "
    Cell                              Pass rate (95%)   Bill              Tokens             Median trial  Failures
    ────────────────────────────────  ────────────────  ────────────────  ─────────────────  ────────────  ──────────────────
    deepseek/deepseek-v4-pro          75.0% (2.9–99.9)  $617.28           12.2M in, 100 out  12 min 34 s   1 context-overflow
      claude-code@2.1.358 · standard  3 of 4 passed     $123.46 peak      96.0% cache hits   41 turns      1 provider (error)
                                      4 of 5 graded     $493.82 off-peak
    oracle                            100% (22.8–100)   none              none               84 ms         none
      no model · minimal              5 of 5 passed                                          0 turns

    9 of 10 trials graded, 8 passed. Total bill: $617.28.
    1 trial ended in an error: missing data, left out of the pass rates.
    "
  `);
});
