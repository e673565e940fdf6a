// The dashboard's figures against the terminal's, and those that only the dashboard has against values worked out here.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Big from "big.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compareCells } from "../../analysis/compare/compare.ts";
import { compareRuns } from "../../analysis/compare/compare-runs.ts";
import { effortCurves, historiesOf } from "../../analysis/compare/curves.ts";
import { unpackEvidence } from "../../dashboards/evidence.ts";
import { fittedApart } from "../../dashboards/figures/text.ts";
import { readDashboard } from "../../dashboards/read-dashboard.ts";
import { forSharing } from "../../dashboards/share.ts";
import { shownCells } from "../../dashboards/shown-cells.ts";
import { TASK_FILTERS, taskRows, tasksInWords } from "../../dashboards/task-rows.ts";
import { attemptPath } from "../../results/run-folder.ts";
import { TrajectoryWriter } from "../../results/trajectory.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { project, scriptedModel, turns } from "../support/grids.ts";
import { attempt, request, writeRun } from "../support/runs.ts";
import { PRIVATE, writeStudy } from "./study.ts";

const FAILED = { status: "failed", label: "wrong-answer", reward: 0 };
const asSent = (value) => JSON.parse(JSON.stringify(value));
/** Sums of floats differ in their last bits with the order in which DuckDB hands over the rows. */
const nearly = (value) =>
  JSON.parse(JSON.stringify(value), (_, it) => (typeof it === "number" ? expect.closeTo(it, 7) : it));
const dashboardOf = async (dirs, options = {}) => asSent(await readDashboard(dirs, options));
const json = async (...args) => JSON.parse((await harnessgrid([...args, "--json"])).stdout);

test("the page says what compare, cost, failures and reproduce say", async () => {
  const dir = scratch();
  const [runs, claim] = [await writeStudy(dir), join(dir, "claim.yaml")];
  const { verdict, costs, failures, claims } = await dashboardOf(runs, { claims: [claim] });

  expect(verdict.headline.join("\n")).toBe((await json("compare", ...runs)).headline);
  expect(failures.cells).toEqual((await json("failures", ...runs)).cells);
  const reproduced = await json("reproduce", claim, runs[0]);
  expect(claims.map(({ figures }) => figures.verdict)).toEqual(["reproduced", "not comparable"]);
  expect([claims[0].answer.headline.join("\n"), claims[0].figures.measured]).toEqual([
    reproduced.headline,
    reproduced.measured,
  ]);

  const cost = await json("cost", ...runs);
  expect(costs.efficiency).toEqual(nearly(cost.efficiency.billed));
  expect(costs.views.map(({ window }) => window)).toEqual([null, "peak", "off-peak"]);
  for (const [index, { bill, cells }] of [cost.billed, ...cost.repriced].entries()) {
    const view = costs.views[index];
    expect(view.cells.map((it) => [it.bill, it.lines])).toEqual(cells.map((it) => [it.bill, it.lines]));
    const slots = view.timelines.flatMap(({ spend }) => spend);
    expect(slots.reduce((total, it) => total.plus(it.cost), new Big(0)).toFixed()).toBe(bill.charges[0].total);
  }
  // DeepSeek's peak is from 9 to 12 and from 14 to 18 in Beijing.
  const { peaks } = costs.views[0].timelines.find(({ run }) => run === "june");
  expect(peaks.map(({ from, to }) => [from, to].map((at) => new Date(at).getUTCHours()))).toEqual([
    [1, 4],
    [6, 10],
  ]);
});

test("what the page is given compares as the run folders do, though it holds no prompt or folder", async () => {
  const runs = await writeStudy(scratch());
  const file = join(runs[1], "run.json");
  writeFileSync(file, readFileSync(file, "utf8").replace(PRIVATE.prompt, "Another prompt"));
  const { evidence } = await dashboardOf(runs);
  expect(JSON.stringify(evidence)).not.toMatch(/prompt|secret/);
  for (const options of [{}, { only: ["july,pro"] }, { by: "run", baseline: "run=july" }]) {
    expect(asSent(compareCells(unpackEvidence(evidence), options))).toEqual(nearly(await compareRuns(runs, options)));
  }
  const { pairs } = compareCells(unpackEvidence(evidence), { only: ["pro,builtin,standard"] }).groups[0];
  expect(pairs[0].details.confounds.map(({ kind }) => kind)).toEqual(["endpoint", "date", "profile settings"]);
});

test("a sweep of effort makes a curve for each ablated profile", async () => {
  const { spec } = await scriptedModel(turns());
  const { run, runDir } = project({
    models: [spec],
    effort: ["high", "low"],
    ablate: { base: "minimal", add: ["todo"] },
  });
  expect((await run()).exitCode).toBe(0);
  const curves = effortCurves(unpackEvidence((await dashboardOf([runDir])).evidence).cells);
  expect(curves.map((curve) => curve.map(({ cell }) => cell.profile)).sort()).toEqual([
    ["minimal+todo@effort=low", "minimal+todo@effort=high"],
    ["minimal@effort=low", "minimal@effort=high"],
  ]);
});

test("an effort curve holds all else equal, and a history goes by the dates of the trials", async () => {
  const profiles = {
    b: { ablation: { base: "max" }, effort: "max", temperature: 0, sweep: { profile: "p", values: { effort: "max" } } },
    a: { ablation: { base: "low" }, effort: "low", temperature: 0, sweep: { profile: "p", values: { effort: "low" } } },
    hot: { effort: "high", temperature: 1 },
    filed: { effort: "medium", temperature: 0, file: "medium.yaml" },
    high: { temperature: 0 },
  };
  const swept = Object.keys(profiles).map((profile) => attempt({ profile }));
  const old = ["effort=high", "low", "plain"].map((profile) =>
    attempt({ profile, started_at: "2026-05-01T00:00:00Z" }),
  );
  const { evidence } = await dashboardOf([
    await writeRun({ dir: join(scratch(), "new"), attempts: swept, manifest: { profiles } }),
    await writeRun({
      dir: join(scratch(), "old"),
      attempts: old,
      manifest: { imported: true, created_at: "2028-01-01T00:00:00Z" },
    }),
  ]);
  const { cells } = unpackEvidence(evidence);
  expect(effortCurves(cells).map((curve) => curve.map(({ cell, effort }) => `${cell.profile} ${effort}`))).toEqual([
    ["a low", "filed medium", "b max"],
    ["low low", "effort=high high"],
  ]);
  expect(historiesOf(cells).map(({ runs }) => runs.map(({ run }) => run))).toEqual([["old", "new"]]);
});

test("a harness's share of a request comes from its first main request, and a damaged record gives none", async () => {
  const [whole, damaged] = [attempt({ requests: 3 }), attempt({ harness: "dsh" })];
  const sized = (number, input_tokens, side) =>
    request(whole, { request: number, input_tokens, cache_read_tokens: 0, side });
  const requests = [sized(1, 7, true), sized(2, 1000, false), sized(3, 3000, false), request(damaged)];
  const dir = await writeRun({ attempts: [whole, damaged], requests });
  const trajectoryOf = ({ trial }) => join(attemptPath(dir, trial, 1), "trajectory.jsonl");
  const write = (of, ...bodies) => {
    const writer = new TrajectoryWriter(trajectoryOf(of));
    for (const [index, body] of bodies.entries()) {
      const sent = {
        protocol: "openai-chat",
        path: "/v1/chat/completions",
        headers: {},
        body: Buffer.from(JSON.stringify(body)),
      };
      writer.request(index + 1, sent, sent);
    }
    writer.close();
  };
  // 300 bytes of prompt, 600 of tools and 100 of task.
  const messages = [
    { role: "system", content: "系".repeat(100) },
    { role: "user", content: "u".repeat(100) },
  ];
  const tools = [
    { type: "function", function: { name: "bash", description: "d".repeat(579), parameters: { type: "object" } } },
  ];
  write(whole, { messages: [{ role: "user", content: "A title?" }] }, { messages, tools });
  write(damaged, { messages });
  writeFileSync(trajectoryOf(damaged), "{\n");
  expect((await dashboardOf([dir])).costs.overheads).toMatchObject([
    { harness: "builtin", request_tokens: 2000, prompt_tokens: 300, tool_tokens: 600 },
  ]);
});

test("tasks are filtered by their grades, in which oracle and nop have no say", async () => {
  const outcomes = { all: "pp", none: "ff", split: "pf", faulty: "pe", unknown: "ee" };
  const kinds = { p: {}, f: FAILED, e: { status: "error", label: "provider" } };
  const attempts = Object.entries(outcomes).flatMap(([task, letters]) => [
    ...[...letters].map((letter, at) => attempt({ task, model: `m${at}`, ...kinds[letter] })),
    attempt({ task, model: "none", harness: "oracle" }),
    attempt({ task, model: "none", harness: "nop", ...FAILED }),
  ]);
  const cells = shownCells((await dashboardOf([await writeRun({ attempts })])).summary);
  const rows = taskRows(cells);
  expect(tasksInWords(rows, cells)).toEqual([
    "The cells differ on 1 of 3 tasks.",
    "Tasks that everybody solves: 1. Tasks that nobody solves: 1.",
    "Only one cell has a grade on 1 task.",
    "No trial is graded on 1 task.",
  ]);
  const kept = (filter) => rows.filter(TASK_FILTERS[filter].keeps).map(({ task }) => task);
  expect(["everybody", "nobody", "different", "errors"].map(kept)).toEqual([
    ["all"],
    ["none"],
    ["split"],
    ["faulty", "unknown"],
  ]);
});

test("for sharing, an address or a path is hidden even in a name, and two still differ", async () => {
  const attempts = [
    attempt({ model: "/home/lin/a.gguf", profile: "api_base=http://10.0.0.7:80,x=1", trial: "a" }),
    attempt({
      model: "/home/lin/b.gguf",
      task: "suite/task",
      trial: "10-0-0-7",
      suspicions: [{ kind: "read-tests", step: 2, quote: "cat it" }],
    }),
  ];
  const shared = forSharing(await dashboardOf([await writeRun({ attempts })]));
  expect(JSON.stringify(shared)).not.toMatch(/lin\b|10.0.0.7|cat it/);
  expect(shownCells(shared.summary).map(({ label }) => label)).toEqual([
    "path-1 · api_base=endpoint-1,x=1",
    "path-2 · minimal",
  ]);
  expect(shared.trials.map(({ task }) => task)).toEqual(["t", "suite/task"]);
  expect(compareCells(unpackEvidence(shared.evidence)).groups[0].arms).toHaveLength(2);
});

test("for sharing, a path is hidden after a prefix, and a password with its address", async () => {
  const names = {
    "hosted_vllm//home/lin/ckpt": "hosted_vllm/path-1",
    "local:/home/lin/a": "local:path-2",
    "own@~/lin": "own@path-3",
    "C:\\Users\\lin\\a.gguf": "path-4",
    "https://lin:a,b@host/v1": "endpoint-1",
    "openrouter/deepseek/v4": "openrouter/deepseek/v4",
  };
  const dashboard = await dashboardOf([await writeRun()]);
  const { verdict } = forSharing({ ...dashboard, verdict: { headline: Object.keys(names) } });
  expect(verdict.headline).toEqual(Object.values(names));
});

test("names are cut to fit, by what they share first, and never inside a character", async () => {
  const measure = (text) => [...text].length;
  expect(fittedApart(["x=1,steps=75,t=300,y=2", "x=1,steps=75,t=700,y=2"], 12, measure)).toEqual([
    "…t=300,…",
    "…t=700,…",
  ]);
  const profiles = ["time_limit=300,steps=75", "time_limit=700,steps=75"];
  expect([16, 12].map((room) => fittedApart(profiles, room, measure)[0])).toEqual(["time_limit=300,…", "…limit=300,…"]);
  const names = fc.array(fc.string({ unit: "grapheme", maxLength: 40 }), { maxLength: 4 });
  const fits = (texts, room) =>
    fittedApart(texts, room, measure).every((it) => measure(it) <= room && it.isWellFormed());
  await fc.assert(fc.property(names, fc.integer({ min: 1, max: 30 }), fits), { seed: 1 });
});
