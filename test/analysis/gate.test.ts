import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { gateRuns } from "../../analysis/gate/gate.ts";
import { gateInWords } from "../../analysis/gate/wording.ts";
import { asText } from "../../cli/answer.ts";
import { readManifest } from "../../results/run-folder.ts";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { project, task } from "../support/grids.ts";
import { request } from "../support/runs.ts";
import { answerOf, E, F, namedRun, P, trials } from "../support/verdicts.ts";

async function gated(baseline, candidate, options = {}, more = (_) => ({})) {
  const dirs = [await namedRun("old", baseline, more(baseline)), await namedRun("new", candidate, more(candidate))];
  const gate = await gateRuns(...dirs, options);
  expect(asText(gateInWords(gate))).not.toMatch(/NaN|undefined|null/);
  return gate;
}

test.each([
  [0, P(60), "The gate passes. new is not more than 5 points below old", 'failures="0" errors="0"'],
  [1, F(12) + P(48), "The gate fails. new is more than 5 points below old", '<failure type="fail"'],
  [3, F(2) + P(58), "The gate is inconclusive. new may or may not be", '<error type="inconclusive"'],
])("the sentence, JUnit and summary of exit %i", async (code, letters, sentence, element) => {
  const [junit, summary] = ["out/gate.xml", "gate.md"].map((name) => join(scratch(), name));
  const runs = [await namedRun("old", trials(P(60))), await namedRun("new", trials(letters))];
  const { stdout, exitCode } = await harnessgrid(["gate", ...runs, "--junit", junit, "--summary", summary]);
  expect([exitCode, stdout.slice(0, sentence.length)]).toEqual([code, sentence]);
  expect(readFileSync(junit, "utf8")).toContain(element);
  expect(readFileSync(summary, "utf8")).toContain("| Check | Verdict |");
});

const tenTimes = (letters) => Array(10).fill(letters).join(" ");

test.each([
  ["10 of 10 twice", P(10), P(10), {}, "inconclusive"],
  ["the same, often repeated", tenTimes(P(10)), tenTimes(P(10)), {}, "inconclusive"],
  ["the same, on a fixed suite", tenTimes(P(10)), tenTimes(P(10)), { fixedSuite: true }, "pass"],
  ["a wider margin", P(30), P(30), { margin: 0.1 }, "pass"],
  ["34 errors in 50", F(16) + P(34), P(16) + E(34), {}, "inconclusive"],
  ["errors in the baseline", F(16) + E(34), P(16) + F(34), {}, "inconclusive"],
  ["nothing graded", P(60), E(60), {}, "inconclusive"],
  ["an error that changes nothing", P(60), F(30) + P(29) + E(1), {}, "fail"],
])("%s", async (_, baseline, candidate, options, verdict) => {
  expect((await gated(trials(baseline), trials(candidate), options)).verdict).toBe(verdict);
});

const USAGE = { input_tokens: 1_000_000, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
const PEAK = { multiplier: 2, zone: "+00:00", hours: ["02:00-03:00"] };
const metered = (attempts) => ({
  manifest: { models: { m: { tariff: { currency: "USD", input: 1, output: 1, peak: PEAK } } } },
  requests: attempts.map((it) => request(it, { ...it, complete: !it.incomplete_requests })),
});

test.each([
  ["the same tokens at twice the rate", { cost: "2", started_at: "2027-01-04T02:30:00.000Z" }, ["pass", "pass"]],
  ["more tokens", { cost: "1.5", input_tokens: 1_500_000 }, ["fail", "pass"]],
  ["more time", { wall_ms: 1300 }, ["pass", "fail"]],
  ["usage and time that were lost", { incomplete_requests: 1, wall_ms: null }, ["inconclusive", "inconclusive"]],
])("limits on cost and time, with %s", async (_, change, verdicts) => {
  const usual = { ...USAGE, cost: "1", started_at: "2027-01-04T01:00:00.000Z" };
  const limits = { maxCostIncrease: 0.2, maxTimeIncrease: 0.2 };
  const gate = await gated(trials(P(60), usual), trials(P(60), { ...usual, ...change }), limits, metered);
  expect(gate.pairs[0].checks.map(({ verdict }) => verdict)).toEqual(["pass", ...verdicts]);
});

test("each cell of the candidate meets its own baseline, and one failure fails the gate", async () => {
  const run = (model, inCodex) => [
    ...trials(P(60), { model, harness: "dsh" }),
    ...trials(inCodex, { model, harness: "codex" }),
  ];
  const { verdict, pairs } = await gated(run("m1", P(60)), run("m2", F(60)));
  expect([verdict, ...pairs.map((it) => [it.candidate.label, it.baseline.label, it.checks[0].verdict])]).toEqual([
    "fail",
    ["m2 · dsh", "m1 · dsh", "pass"],
    ["m2 · codex", "m1 · codex", "fail"],
  ]);
  const both = await namedRun("both", run("m", F(60)));
  await expect(gateRuns(both, both)).rejects.toThrow("both baseline and candidate");
  expect((await gateRuns(both, both, { baselineCell: "codex", candidateCell: "dsh" })).verdict).toBe("pass");
  await expect(gated(run("m1", P(60)), trials(P(60)))).rejects.toThrow("Choose with --baseline-cell");
});

test("the example workflow's gate runs, and names stay text in its JUnit", async () => {
  const { steps } = parse(readFileSync("examples/github-gate.yml", "utf8")).jobs.gate;
  const [, , , ...args] = steps
    .find(({ name }) => name === "Gate")
    .run.trim()
    .split(/\s+/);
  const cwd = scratch();
  for (const [name, model] of [
    ["base", "m"],
    ["head", '<a>"&'],
  ]) {
    await namedRun(name, trials(P(60), { model }), { dir: join(cwd, "runs", name) });
  }
  expect((await harnessgrid(args, { cwd })).exitCode).toBe(0);
  expect(readFileSync(join(cwd, "runs/gate.xml"), "utf8")).toContain('name="&#60;a&#62;&#34;&#38; against m"');
});

test("--until-decided stops spending, and its answer stands for a resume, compare and gate", async () => {
  const { run, dir, sql } = project(
    { harnesses: ["nop", "oracle"], repeats: 20, concurrency: 2 },
    { ...task("a"), ...task("b") },
  );
  const count = async () => (await sql("SELECT count(*) AS n FROM attempts"))[0].n;
  const sentence = "On these tasks, oracle is better than nop, by an anytime-valid test at 5% after 10 trials of each.";
  const first = await run(["--until-decided"]);
  expect([first.exitCode, first.stdout.split("\n")[0]]).toEqual([0, `Decided. ${sentence}`]);
  const spent = await count();
  expect(spent).toBeLessThan(30);
  expect([(await run(["--until-decided"])).exitCode, await count()]).toEqual([0, spent]);

  const options = { cwd: dir };
  expect(await answerOf(["compare", "run"], options)).toMatchObject({
    exitCode: 0,
    headline: expect.stringContaining(sentence),
  });
  const gate = ["gate", "run", "run", "--baseline-cell", "nop", "--candidate-cell", "oracle"];
  expect(await answerOf(gate, options)).toMatchObject({ exitCode: 0, verdict: "pass" });

  // As after a resume that adds a task and is stopped before trying it.
  const manifest = readManifest(join(dir, "run"));
  writeFiles(dir, {
    "run/run.json": JSON.stringify({ ...manifest, tasks: { ...manifest.tasks, c: manifest.tasks.a } }),
  });
  expect(await answerOf(gate, options)).toMatchObject({ exitCode: 3, verdict: "inconclusive" });
});

test("--until-decided gates against an earlier run, or ends undecided", async () => {
  const { run, dir } = project({ harnesses: "nop", repeats: 30, concurrency: 2 }, task("t0"));
  const baseline = await namedRun("old", trials([...P(30)].join(" ")));
  const against = (...flags) => run(["--until-decided", "--baseline", baseline, ...flags]);
  expect(await against("-k", "31")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("only 30 of the 31"),
  });
  expect(await against("-k", "2")).toMatchObject({ exitCode: 3, stdout: expect.stringMatching(/^Undecided after 2/) });
  expect(await against()).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("is more than 5 points below"),
  });
  const verdictAt = async (margin) => (await gateRuns(baseline, join(dir, "run"), { margin })).verdict;
  expect([await verdictAt(0.05), await verdictAt(0.5)]).toEqual(["fail", "inconclusive"]);

  // A regrade of either run moves a task's hash, and the grades that the answer came from are gone.
  const stopOf = async () => (await gateRuns(baseline, join(dir, "run"))).pairs[0].checks[0].early_stop;
  for (const folder of [baseline, join(dir, "run")]) {
    const manifest = readManifest(folder);
    writeFiles(folder, {
      "run.json": JSON.stringify({ ...manifest, tasks: { t0: { ...manifest.tasks.t0, hash: "new" } } }),
    });
    expect(await stopOf()).toBeNull();
    writeFiles(folder, { "run.json": JSON.stringify(manifest) });
    expect(await stopOf()).toMatchObject({ verdict: "fail" });
  }
});

test("imported costs are not said to be at off-peak rates", async () => {
  const gate = await gated(trials(P(3)), trials(P(3)), { maxCostIncrease: 0.2 }, () => ({
    manifest: { imported: true },
  }));
  expect(gateInWords(gate).notes).toContainEqual(expect.stringContaining("as their source reported them"));
});
