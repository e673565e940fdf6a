import fc from "fast-check";
import { expect, test } from "vitest";
import { passRate } from "../../analysis/pass-rate.ts";
import { criticalT } from "../../analysis/stats/distributions.ts";

const tasks = (length, passed, of) => Array.from({ length }, () => ({ passed, failed: of - passed }));

// The values are those of scipy.stats (1.17) t.ppf and beta.ppf.
test.each([
  [1, 12.706204736174694],
  [2, 4.302652729749462],
  [9, 2.262157162798205],
  [88, 1.9872898648311692],
  [19999, 1.960082611089815],
])("t with %i degrees of freedom agrees with SciPy", (degrees, t) => {
  expect(criticalT(0.95, degrees)).toBeCloseTo(t, 9);
});

test.each([
  ["10 of 10 is not certainty", tasks(10, 1, 1), [1, 0.6117633105698881, 1]],
  ["no pass", tasks(6, 0, 3), [0, 0, 0.6527019355626005]],
  ["37 of 89", [...tasks(37, 1, 1), ...tasks(52, 0, 1)], [37 / 89, 0.31070839743721107, 0.526686893796732]],
  [
    "uneven repeats",
    [tasks(1, 3, 3), tasks(1, 2, 3), tasks(1, 0, 3), tasks(1, 1, 2), tasks(1, 5, 5), tasks(1, 0, 1)].flat(),
    [19 / 36, 0.08610406964213008, 0.9362948087271353],
  ],
  ["equal rates whose mean rounds", tasks(30, 1, 10), [0.1, 0.01916604167851485, 0.27495984018871117]],
  ["nearly equal rates", [...tasks(5, 2, 5), ...tasks(5, 3, 5)], [0.5, 0.33275585921130296, 0.667244140788697]],
  ["20,000 tasks", [...tasks(12000, 5, 5), ...tasks(8000, 1, 5)], [0.68, 0.6745320204706493, 0.6854310420584231]],
])("the interval agrees with SciPy: %s", (_, outcomes, expected) => {
  const { estimate, low, high } = passRate(outcomes);
  expect([estimate, low, high]).toEqual(expected.map((value) => expect.closeTo(value, 9)));
});

test("one task says nothing of others, however often it is repeated", () => {
  expect(passRate([...tasks(1, 100, 100), ...tasks(5, 0, 0)])).toEqual({ estimate: 1, low: 0, high: 1, tasks: 1 });
  expect(passRate(tasks(5, 0, 0))).toBeNull();
});

test("the interval holds the estimate, and mirrors when passes and failures swap", () => {
  const outcome = fc.record({ passed: fc.nat(6), failed: fc.nat(6) }).filter((it) => it.passed + it.failed > 0);
  const property = fc.property(fc.array(outcome, { minLength: 1, maxLength: 60 }), (outcomes) => {
    const { estimate, low, high } = passRate(outcomes);
    expect([0, low, estimate, high, 1]).toEqual([0, low, estimate, high, 1].toSorted((a, b) => a - b));
    expect(passRate(outcomes.map((it) => ({ passed: it.failed, failed: it.passed }))).high).toBeCloseTo(1 - low, 9);
  });
  fc.assert(property, { seed: 1 });
});

const POPULATIONS = [
  ["alike", 0.3, () => 0.3],
  ["spread evenly", 0.5, (u) => u],
  ["always or never solved", 0.7, (u) => (u < 0.7 ? 1 : 0)],
  ["easy, with a hard few", 0.9 * 0.97 + 0.1 * 0.1, (u) => (u < 0.9 ? 0.97 : 0.1)],
];

test.each(POPULATIONS)("covers the truth at least 93 times in 100 when tasks are %s", (_, truth, chanceAt) => {
  let state = 7;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const draw = (repeats) => {
    const chance = chanceAt(random());
    const passed = Array.from({ length: repeats }, random).filter((u) => u < chance).length;
    return { passed, failed: repeats - passed };
  };
  for (const [length, repeats] of [
    [10, 3],
    [30, 1],
    [30, 5],
    [89, 3],
  ]) {
    const intervals = Array.from({ length: 1000 }, () => passRate(Array.from({ length }, () => draw(repeats))));
    const covered = intervals.filter(({ low, high }) => low <= truth && truth <= high).length;
    expect(covered, `${length} tasks × ${repeats}`).toBeGreaterThanOrEqual(930);
  }
});
