import { join } from "node:path";
import { expect, test } from "vitest";
import { compareRuns } from "../../analysis/compare/compare-runs.ts";
import { comparisonInWords } from "../../analysis/compare/wording.ts";
import { asMarkdown, asText } from "../../cli/answer.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { hasSharedData, SHARED_DATA } from "../support/needs.ts";
import { manifestOf, request } from "../support/runs.ts";
import { answerOf, E, F, namedRun, P, trials } from "../support/verdicts.ts";

const compared = async (attempts, options = {}, more = {}) =>
  compareRuns([await namedRun("run", attempts, more)], options);
const headline = (comparison) => comparisonInWords(comparison).headline.join("\n");

test("10 wins, 2 losses and 88 ties", async () => {
  const attempts = [
    ...trials(P(10) + F(2) + P(88), { harness: "dsh" }),
    ...trials(F(10) + P(90), { harness: "codex" }),
  ];
  const { stdout, exitCode } = await harnessgrid(["compare", await namedRun("run", attempts)]);
  expect(exitCode).toBe(0);
  expect(`\n${stdout}\n`).toMatchInlineSnapshot(`
    "
    dsh is better than codex by 8 points on 100 tasks (95% interval +0.1 to +15.6, p = 0.0386).

    Harness  Pass rate (95%)    Passed
    ───────  ─────────────────  ─────────
    dsh      98.0% (92.9–99.8)  98 of 100
    codex    90.0% (82.3–95.2)  90 of 100

    Pair               Difference (95%)      Won, lost, tied  p       Holm p  Verdict
    ─────────────────  ────────────────────  ───────────────  ──────  ──────  ───────
    dsh against codex  +8.0 (+0.1 to +15.6)  10, 2, 88        0.0386  0.0386  better

    dsh against codex:
      dsh did better on 10 tasks: t0, t1, t2, t3, t4, t5, t6, t7 and 2 more.
      codex did better on 2 tasks: t11, t10.

    Held equal: m · minimal.
    The task is the unit: intervals and tests speak of tasks like these.
    Not on record, so not ruled out as confounds: endpoint, fingerprint, translation, timeout, limits.
    "
  `);
});

test("34 errors in 50 trials give no verdict, though the graded ones are clear", async () => {
  const attempts = [...trials(P(16) + E(34), { model: "a" }), ...trials(F(16) + P(17) + F(17), { model: "b" })];
  const { headline, groups, exitCode } = await answerOf(["compare", await namedRun("run", attempts)]);
  expect(exitCode).toBe(3);
  expect(headline).toContain("No verdict on a against b: it depends on the missing trials");
  expect(groups[0].pairs[0]).toMatchObject({ verdict: "withheld", wins: 16, bounds: { highest: 0.66 } });
  expect(groups[0].pairs[0].p).toBeLessThan(0.001);
  const bounds = { errors: 34, planned: 50, missing_as_fails: 0.32, missing_as_passes: 1, errors_as_zero: 0.32 };
  expect(groups[0].arms[0].coverage).toMatchObject(bounds);
});

test.each([
  ["errors on the same tasks in both", P(16) + E(34), F(16) + E(34), "withheld"],
  ["errors that could hide a difference", P(16) + E(34), P(16) + E(34), "withheld"],
  ["trials that never ran", P(10), F(10) + P(20), "withheld"],
  ["nothing graded", E(3), E(3), "withheld"],
  ["an error that changes nothing", P(19) + E(1), F(20), "better"],
  ["five wins and no loss", P(10), F(5) + P(5), "open"],
])("the verdict with %s", async (_, a, b, verdict) => {
  const comparison = await compared([...trials(a, { model: "a" }), ...trials(b, { model: "b" })]);
  expect(comparison.groups[0].pairs[0].verdict).toBe(verdict);
  expect(asText(comparisonInWords(comparison))).not.toMatch(/NaN|undefined|null/);
});

test("repeats, partial credit, slices and what would settle it", async () => {
  const partial = (task) => ({ model: "b", ...(task === 2 && { reward: 0.5 }) });
  const attempts = [...trials("PPF PPF FPF FPF FPF", { model: "a" }), ...trials("FPF FPF FPF FPF FPF", partial)];
  const tasks = { t0: { metadata: { category: "git" } }, t1: { metadata: { category: "git" } }, t2: { metadata: {} } };
  const { groups } = await compared(attempts, { k: 2 }, { manifest: { tasks } });
  const [a, b] = groups[0].arms;
  const inTwo = { k: 2, tasks: 3, pass_at_k: expect.closeTo(1.7 / 3, 9), pass_all_k: expect.closeTo(1.1 / 3, 9) };
  expect(a.passes_in_k[1]).toEqual(inTwo);
  expect(b.mean_reward.estimate).toBeCloseTo(0.5, 9);
  expect(a.slices.map(({ slice, pass_rate }) => [slice, pass_rate.estimate])).toEqual([
    ["(none)", 0],
    ["git", 0.7],
  ]);
  const { flipped, to_settle } = groups[0].pairs[0].details;
  expect(flipped).toEqual([{ task: "t0", a: { passed: 2, failed: 3 }, b: { passed: 0, failed: 5 } }]);
  expect(to_settle).toMatchObject({ tasks: 24, repeats: null });
});

const GRID = [
  ["m1", "dsh", P(20)],
  ["m2", "dsh", F(20)],
  ["m1", "codex", F(20)],
  ["m2", "codex", P(20)],
].flatMap(([model, harness, letters]) => trials(letters, { model, harness }));

test("rankings that flip by harness, with the other axes held equal and one correction over all", async () => {
  const comparison = await compared(GRID, { by: "harness" });
  expect(headline(comparison)).toMatch(
    /With m1 · minimal: dsh is better than codex.*\nWith m2 · minimal: codex is better/,
  );
  expect(comparison.groups[0].pairs[0].p_holm).toBeCloseTo(2 * 2 ** -19, 12);
  const [{ flips, spread }] = comparison.interactions;
  const leads = [
    { model: "m1", harness: "dsh", lead: 1 },
    { model: "m2", harness: "codex", lead: 1 },
  ];
  expect(flips).toEqual([{ is_clear: true, leads }]);
  expect(spread).toMatchObject({ model: { estimate: 0 }, harness: { estimate: 0 }, interaction: { estimate: 1 } });
  expect((await compared(GRID.slice(20))).interactions[0].spread.refused).toContain("m1 did not run in dsh");
});

test("a profile that only one model has does not set models against each other", async () => {
  const cells = [
    ["m1", "low"],
    ["m1", "max"],
    ["m2", "other"],
  ];
  const { groups } = await compared(
    cells.flatMap(([model, profile]) => trials(P(6), { model, profile })),
    { by: "profile" },
  );
  expect(groups.map(({ held, pairs }) => [held.model, pairs.length])).toEqual([
    ["m1", 1],
    ["m2", 0],
  ]);
});

test("a baseline, and cells chosen by name", async () => {
  expect(headline(await compared(GRID, { baseline: "M1, harness=codex" }))).toBe(
    "Against m1 · codex, better: m1 · dsh, m2 · codex; no clear difference: m2 · dsh.",
  );
  expect(await compared(GRID, { only: ["dsh"] })).toMatchObject({ by: "model", family: 1 });
});

test.each([
  [{ only: ["dhs"] }, 'Did you mean "dsh"?'],
  [{ only: ["m1,dsh"] }, "nothing to compare"],
  [{ by: "profile" }, "every cell has the same profile"],
  [{ baseline: "m1" }, "it fits both"],
  [{ slice: "difficulty" }, 'no task has "difficulty"'],
])("%j is refused", async (options, message) => {
  await expect(compared(GRID, options)).rejects.toThrow(message);
});

test("every confound is named, and none between like runs", async () => {
  const runOf = (name, letters, fields, { url, hash, limits, ...served }) => {
    const attempts = trials(letters, fields);
    const tasks = Object.fromEntries(Object.keys(manifestOf(attempts).tasks).map((task) => [task, { hash }]));
    const manifest = {
      tasks,
      models: { m: { endpoints: [{ base_url: url }] } },
      profiles: { minimal: { limits }, lean: { limits } },
    };
    return namedRun(name, attempts, { manifest, requests: attempts.map((it) => request(it, served)) });
  };
  const usual = { url: "http://127.0.0.1:1", hash: "1", limits: {}, fingerprint: "fp_1" };
  const first = await runOf("first", P(10), { translated: false }, usual);
  const detailsAgainst = async (other, options) =>
    (await compareRuns([first, await other], options)).groups[0].pairs[0].details;
  expect(await detailsAgainst(runOf("again", P(10), { translated: false }, usual), {})).toMatchObject({
    confounds: [],
    unchecked: [],
  });

  // Anthropic's protocol has no fingerprint.
  const overTwoProtocols = ["fp_1", null].map((fingerprint, index) =>
    runOf(`protocol${index}`, P(10), { translated: false }, { ...usual, returned_model: "m", fingerprint }),
  );
  expect((await compareRuns(await Promise.all(overTwoProtocols))).groups[0].pairs[0].details.confounds).toEqual([]);

  const fields = {
    harness: "dsh",
    profile: "lean",
    sandbox: "docker",
    translated: true,
    started_at: "2027-01-09T02:00:00.000Z",
  };
  const changed = { url: "http://127.0.0.1:2", hash: "2", limits: { time_sec: 900, requests: 5 }, fingerprint: "fp_2" };
  const { confounds } = await detailsAgainst(runOf("second", P(8), fields, changed), { by: "harness" });
  expect(Object.fromEntries(confounds.map(({ kind, detail }) => [kind, detail]))).toMatchInlineSnapshot(`
    {
      "coverage": "10 tasks against 8, of which 8 are shared and compared",
      "date": "around 2027-01-04T02:00Z against 2027-01-09T02:00Z",
      "endpoint": "http://127.0.0.1:1 against http://127.0.0.1:2",
      "fingerprint": "fp_1 against fp_2",
      "limits": "none against requests 5",
      "profile": "minimal against lean",
      "sandbox": "local against docker",
      "task version": "8 tasks changed: t0, t1, t2 and 5 more",
      "timeout": "each task's own against at most 900 s",
      "translation": "native against translated",
    }
  `);
});

test("a task is the same with or without its suite's name, and runs with no task in common are refused", async () => {
  const named = (name, prefix) =>
    namedRun(
      name,
      trials(P(6), (task) => ({ task: `${prefix}${task}` })),
    );
  const bare = await named("bare", "t");
  expect((await compareRuns([bare, await named("suite", "suite/t")])).groups[0].pairs[0].ties).toBe(6);
  await expect(compareRuns([bare, await named("other", "u")])).rejects.toThrow("no task in common");
});

test("names stay text, and scripted results are marked", async () => {
  const model = "<img src=x> | [a](http://b) @c\n# d\u001b[2J";
  const words = comparisonInWords(await compared([...trials(P(6), { model, scripted: true }), ...trials(F(6))]));
  expect(asMarkdown(words)).toContain(
    String.raw`| \<img src=x\> \| \[a\](http:&#8288;//b) @&#8288;c \# d\\u001b\[2J \[scripted\] |`,
  );
  expect(asText(words)).not.toContain("\n# d");
  expect(words.headline).toContainEqual(expect.stringMatching(/^SCRIPTED/));
});

test.skipIf(!hasSharedData)("two Harbor jobs give 37 and 50 of 89", async () => {
  const dir = scratch();
  const jobs = ["predev-haiku-4-5", "predev-sonnet-4-6"];
  for (const job of jobs)
    await harnessgrid(["import", join(SHARED_DATA, "harbor-jobs/predev", job), "-o", job], { cwd: dir });
  const { groups } = await answerOf(["compare", ...jobs], { cwd: dir });
  expect(groups[0].arms.map(({ coverage }) => coverage.errors_as_zero)).toEqual([50 / 89, 37 / 89]);
  expect(groups[0].pairs[0]).toMatchObject({ verdict: "better", wins: 17, losses: 5 });
  expect(
    (await answerOf(["reproduce", "deepseek-terminal-bench", jobs[1]], { cwd: dir })).departures,
  ).not.toContainEqual(expect.objectContaining({ kind: "tasks" }));
});

test("a pair with no task graded in both has no p", async () => {
  const comparison = await compared([...trials("PE", { harness: "a" }), ...trials("EP", { harness: "b" })]);
  expect(asText(comparisonInWords(comparison))).toMatch(/no data +0, 0, 0 +no verdict/);
});

test.each([
  [P(2) + F(1), /^\w+ shares the highest pass rate \(66\.7%\)/],
  [P(1) + F(2), /^dsh has the highest pass rate/],
])("a leader is named alone only when it is ahead of %s", async (second, sentence) => {
  const letters = { dsh: P(2) + F(1), codex: second, pi: F(3) };
  const attempts = Object.entries(letters).flatMap(([harness, it]) => trials(it, { harness }));
  expect(headline(await compared(attempts))).toMatch(sentence);
});
