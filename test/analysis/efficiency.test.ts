import { expect, test } from "vitest";
import { efficiencySentence } from "../../analysis/cost/efficiency-wording.ts";
import { reportCost } from "../../analysis/cost/report.ts";
import { harnessgrid } from "../support/cli.ts";
import { request } from "../support/runs.ts";
import { E, F, namedRun, P, trials } from "../support/verdicts.ts";

const RATES = { dear: 4, cheap: 1, wasteful: 1, hopeless: 1 };

/** Task n takes n + 1 times the cell's millions of tokens. */
function cell(model, letters, millions, more = {}) {
  return trials(letters, (task) => ({
    ...{ model, cache_read_tokens: 0, output_tokens: 0, ...more },
    input_tokens: millions * (task + 1) * 1e6,
    cost: String(millions * (task + 1) * RATES[model]),
  }));
}

function runOf(attempts, requests = attempts.map((it) => request(it, it))) {
  const models = Object.entries(RATES).map(([id, input]) => [id, { tariff: { currency: "USD", input, output: 1 } }]);
  return namedRun("run", attempts, { requests, manifest: { models: Object.fromEntries(models) } });
}

const GRID = [
  ...cell("dear", P(8) + F(2), 1),
  ...cell("cheap", P(5) + F(5), 2),
  ...cell("wasteful", P(4) + F(6), 3),
  ...cell("hopeless", F(10), 1),
];

test("cost per success, score per dollar, shared successes and the front, as billed and at one tariff", async () => {
  const { efficiency, billed } = await reportCost([await runOf(GRID)], { tariff: { name: "cheap" } });
  const amounts = (cells) => cells.map((it) => it.cost_per_success?.estimate ?? null);
  expect(amounts(efficiency.billed)).toEqual([27.5, 22, 41.25, null]);
  expect(billed.cells.map((it) => it.cost_per_success && Number(it.cost_per_success.amount))).toEqual([
    27.5,
    22,
    41.25,
    null,
  ]);
  expect(amounts(efficiency.repriced)).toEqual([6.875, 22, 41.25, null]);
  expect(efficiency.billed.map((it) => it.is_on_front)).toEqual([true, true, false, null]);
  expect(efficiency.repriced.map((it) => it.is_on_front)).toEqual([true, false, false, null]);

  const [, cheap] = efficiency.billed;
  expect(cheap.score_per_unit.estimate).toBeCloseTo(1 / 22, 12);
  const ratio = { estimate: expect.closeTo(0.5, 12) };
  expect(cheap.shared_successes).toMatchObject({ against: "dear", tasks: 5, cost: 6, other_cost: 12, ratio });
  expect(efficiency.repriced[1].shared_successes.ratio.estimate).toBeCloseTo(2, 12);
});

test("a cell with no success has no cost per success, in words too", async () => {
  const { stdout } = await harnessgrid(["cost", await runOf(GRID), "--markdown"]);
  expect(stdout).toMatch(/A success costs least with cheap: \\\$22\.00 \(95% interval/);
  expect(stdout).toContain("| hopeless | 0% (0–38.8) | no successes |");
});

test("a cost that is only a lower bound beats no other, and one that is imported still counts", async () => {
  const imported = { imported: "csv", requests: null, incomplete_requests: null };
  const partial = cell("cheap", P(10), 1, { incomplete_requests: 1 });
  const dir = await runOf(
    [...partial, ...cell("dear", P(8) + F(2), 1, imported)],
    partial.map((it) => request(it, it)),
  );
  expect((await reportCost([dir])).efficiency.billed).toMatchObject([
    { is_lower_bound: true, is_on_front: null, cost_per_success: { estimate: 5.5, high: null } },
    { is_on_front: true, cost_per_success: { estimate: 27.5 } },
  ]);
});

test.each([
  ["34 errors in 50", P(16) + E(34), 2, [null, null], /^No verdict/],
  ["an error that changes nothing", P(49) + E(1), 1, [true, false], /^A success costs least with cheap/],
])("the front and the cheapest cell, with %s", async (_, letters, millions, front, sentence) => {
  const dir = await runOf([...cell("cheap", letters, millions), ...cell("wasteful", P(45) + F(5), 1)]);
  const { billed } = (await reportCost([dir])).efficiency;
  expect(billed.map((it) => it.is_on_front)).toEqual(front);
  expect(efficiencySentence(billed)[0]).toMatch(sentence);
});

test.each([
  [1, ["That goes by the estimates: its interval overlaps that of wasteful."]],
  [9, []],
])("the cheapest cell is hedged only where intervals overlap, at %i times the tokens", async (millions, hedge) => {
  const dir = await runOf([...cell("cheap", P(20), 1), ...cell("wasteful", P(19) + F(1), millions)]);
  expect(efficiencySentence((await reportCost([dir])).efficiency.billed).slice(1)).toEqual(hedge);
});
