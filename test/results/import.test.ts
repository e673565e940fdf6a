import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { summarize } from "../../analysis/summary.ts";
import { transcriptOf, trialsOf } from "../../analysis/transcripts.ts";
import { harborOutcome } from "../../results/import/harbor-outcome.ts";
import { importRuns } from "../../results/import/index.ts";
import { readAttempts, readManifest } from "../../results/run-folder.ts";
import { readRuns } from "../../results/runs.ts";
import { filesUnder, harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { hasSharedData, SHARED_DATA } from "../support/needs.ts";
import { writeRun } from "../support/runs.ts";
import { atif, harborTrial, jobFiles } from "./harbor-job.ts";

async function imported(files, source = ".", hints = {}) {
  const [dir, run] = [scratch(files), join(scratch(), "run")];
  const again = (path = source, more = hints) => importRuns([join(dir, path)], run, more);
  const result = await again();
  return { ...result, dir, run, again, rows: [...readAttempts(run)] };
}

const stepsOf = async (run) => [...transcriptOf(trialsOf(readRuns([run])[0])[0])];
const csv = (text, hints = {}) => imported({ "t.csv": text }, "t.csv", hints);

describe("Harbor", () => {
  test("a job's cost and tokens are shown as the source's report, and importing it twice adds nothing", async () => {
    const dir = scratch(jobFiles("job", [harborTrial("a"), harborTrial("b", { reward: 0, agent_result: null })]));
    const first = await harnessgrid(["import", "job", "-o", "run"], { cwd: dir });
    expect(first.stdout).toMatch(/≥ \$0\.30 +≥ 1K in, 50 out/);
    expect(first.stdout).toContain("the source's own report, not metered. It gives no cost for 1 of them.");
    const before = filesUnder(join(dir, "run")).join("");
    expect(await importRuns([join(dir, "job")], join(dir, "run"))).toMatchObject({ added: 0, skipped: 2 });
    expect(filesUnder(join(dir, "run")).join("")).toEqual(before);
    expect([...readAttempts(join(dir, "run"))].sort((a, b) => b.reward - a.reward)).toMatchObject([
      {
        cost: "0.3",
        input_tokens: 400,
        cache_read_tokens: 600,
        cache_write_tokens: null,
        requests: null,
        agent_ms: 40_000,
      },
      { cost: null, input_tokens: null, turns: null, label: "wrong-answer", imported: "harbor" },
    ]);
  });

  test.each([
    [{ exception: "AgentTimeoutError" }, "passed", null],
    [{ reward: 0, exception: "AgentTimeoutError" }, "failed", "timeout"],
    [{ reward: 0.5 }, "failed", "wrong-answer"],
    [{ reward: 0, exception: "NonZeroAgentExitCodeError" }, "failed", "harness-crash"],
    [{ reward: 0, exception: "ContextWindowExceededError" }, "failed", "context-overflow"],
    [{ reward: 0, exception: "ApiRateLimitError" }, "error", "provider"],
    [{ reward: 0, reward_valid: false }, "error", "verifier"],
    [{ reward: null, exception: "AgentTimeoutError" }, "error", "verifier"],
    [{ reward: null, exception: "RuntimeError", agent_execution: null }, "error", "sandbox"],
    [{ reward: null, exception: "CancelledError" }, "error", "interrupted"],
    [{ reward: 0, step_results: [{ exception_info: { exception_type: "AgentTimeoutError" } }] }, "failed", "timeout"],
    [{ verifier_result: { rewards: { passed: 3, total: 7 } } }, "error", "verifier"],
  ])("%j is %s, %s", (fields, status, label) => {
    expect(harborOutcome(harborTrial("t", fields))).toMatchObject({ status, label });
  });

  test("a cost of 0 for tokens that were used is unknown, not free", async () => {
    const reported = (task, n_output_tokens) => harborTrial(task, { agent_result: { n_output_tokens, cost_usd: 0 } });
    const { rows } = await imported(jobFiles("job", [reported("used", 50), reported("idle", 0)]));
    expect(Object.fromEntries(rows.map(({ task, cost }) => [task, cost]))).toEqual({ used: null, idle: "0" });
  });

  test("every layout is found, and a stopped job's trials are missing", async () => {
    const usage = { n_input_tokens: 10, n_output_tokens: 1, cost_usd: 0.5 };
    const step_results = ["one", "two"].map((step_name) => ({ step_name, agent_result: usage }));
    const { rows, run, notes } = await imported({
      ...jobFiles("jobs/deep/old", [harborTrial("a")], "results.json"),
      ...jobFiles("jobs/steps", [harborTrial("b", { agent_result: null, step_results })]),
      "jobs/steps/b__abcdefg/steps/one/agent/trajectory.json": atif([{ source: "agent", message: "1" }]),
      "jobs/steps/b__abcdefg/steps/two/agent/trajectory.json": atif([{ source: "agent", message: "2" }]),
      "jobs/listed/result.json": JSON.stringify({ n_total_trials: 2, stats: {}, trial_results: [harborTrial("c")] }),
      "jobs/listed/d__abcdefg/config.json": JSON.stringify({ trial_name: "d__abcdefg", task: { path: "tasks/d" } }),
      "jobs/listed/d__abcdefg/agent/trajectory.json": atif([{ source: "agent", message: "unfinished" }]),
    });
    expect(rows.map(({ task, cost, turns }) => [task, cost, turns])).toEqual([
      ["a", "0.3", null],
      ["c", "0.3", null],
      ["b", "1", 2],
    ]);
    expect(await summarize([run])).toMatchObject({ passed: 3, planned: 4 });
    expect(notes).toHaveLength(2);
  });

  test("the tasks that a stopped job never began are missing too", async () => {
    const { run } = await imported({
      ...jobFiles("job", [harborTrial("a")]),
      "job/result.json": JSON.stringify({ n_total_trials: 3, stats: {} }),
      "job/lock.json": JSON.stringify({ trials: ["a", "b", "c"].map((name) => ({ task: { name } })) }),
    });
    expect(await summarize([run])).toMatchObject({ passed: 1, planned: 3 });
  });

  test("other options, versions and unnamed models are other cells, and no key is kept", async () => {
    const secret = { kwargs: { api_key: "hunter2", effort: "high", api_base: "https://me:hunter2@host/v1" } };
    const { run } = await imported({
      ...jobFiles("1", [harborTrial("t", { id: "1" }), harborTrial("t", { id: "2", agent: secret })]),
      ...jobFiles("2", [harborTrial("t", { id: "3", agent_info: { name: "terminus-2", version: "3" } })]),
      ...jobFiles("3", [harborTrial("t", { id: "4", agent: { model_name: null } })]),
      ...jobFiles("4", [harborTrial("t", { id: "5", agent: { model_name: null } })]),
    });
    expect(readManifest(run).cells).toHaveLength(5);
    expect(filesUnder(run).join()).not.toContain("hunter2");
  });

  test("a cancelled trial that a later job ran is one trial with both bills", async () => {
    const { run, added, again } = await imported({
      ...jobFiles("1", [harborTrial("t", { id: "1", reward: null, exception: "CancelledError" })]),
      ...jobFiles("2", [harborTrial("t", { id: "2" })]),
    });
    expect(await summarize([run])).toMatchObject({ passed: 1, planned: 1, bill: { charges: [{ total: "0.6" }] } });
    expect([added, await again()]).toMatchObject([1, { added: 0, skipped: 1 }]);
  });

  test("half a trajectory costs its trial only the transcript", async () => {
    const files = { ...jobFiles("job", [harborTrial("t")]), "job/t__abcdefg/agent/trajectory.json": '{"steps": [' };
    expect(await imported(files)).toMatchObject({
      rows: [{ status: "passed" }],
      notes: [expect.stringContaining("no transcript")],
    });
  });

  test("another version of a task, or a metered run, takes no import", async () => {
    const { dir, again } = await imported(jobFiles("1", [harborTrial("t")]));
    writeFiles(dir, jobFiles("2", [harborTrial("t", { id: "2", task_checksum: "other" })]));
    await expect(again()).rejects.toThrow(/another version of the task "t"/);
    await expect(importRuns([join(dir, "1")], await writeRun())).rejects.toThrow(/that harnessgrid metered/);
  });
});

test("Terminal-Bench: no grade is an error, and 0 tokens are unknown", async () => {
  const trial = (task_id, is_resolved, failure_mode) => ({
    id: task_id,
    task_id,
    is_resolved,
    failure_mode,
    total_input_tokens: 0,
    total_output_tokens: 0,
  });
  const results = [
    trial("a", true, "agent_timeout"),
    trial("b", false, "agent_timeout"),
    trial("c", null, "parse_error"),
  ];
  const { rows } = await imported({
    "tb/results.json": JSON.stringify({ results }),
    "tb/run_metadata.json": JSON.stringify({ agent_name: "terminus", model_name: "gpt-5" }),
    "tb/a/a.1-of-1/results.json": JSON.stringify(results[0]),
  });
  expect(rows).toMatchObject([
    { model: "gpt-5", harness: "terminus", status: "passed", input_tokens: null },
    { status: "failed", label: "timeout" },
    { status: "error", label: "verifier", reward: null },
  ]);
});

describe("tables", () => {
  test.each([
    "task,status,cost,input_tokens\nt,passed,$1234.5,12000\n",
    '\ufeffTrials of May\r\n\r\nTask;STATUS;Cost;Input Tokens;\r\n t ;TRUE;"1.234,50 USD";12 000;\r\n;;;;\r\n',
    'task\treward\tcost\tinputTokens\nt\t100%\t"$1,234.50"\t"12,000"',
  ])("%j", async (text) => {
    expect((await csv(text)).rows).toMatchObject([
      { task: "t", status: "passed", cost: "1234.5", currency: "USD", input_tokens: 12000, output_tokens: null },
    ]);
  });

  test("JSONL with mapped columns, where like rows are repeats and null is no grade", async () => {
    const text = [true, true, null].map((ok) => JSON.stringify({ id: 7, ok })).join("\n");
    const { rows } = await imported({ "t.jsonl": text }, "t.jsonl", {
      columns: { task: "id", status: "ok" },
      values: { model: "m" },
    });
    expect(rows.map((it) => `${it.model} ${it.task} ${it.repeat_index} ${it.status}`)).toEqual([
      "m 7 0 passed",
      "m 7 1 passed",
      "m 7 2 error",
    ]);
  });

  test.each([
    ["name,status\nt,passed", /no column is named task.*--column task=HEADING/],
    ["task,status\nt,pased", /t\.csv:2: status: unknown value "pased"\. Did you mean "passed"/],
    ["task,status,cost\nt,passed,1", /t\.csv:2: the cost has no currency/],
    ['task,status,wall_ms\nt,passed,"1,234"', /t\.csv:2: wall_ms: "1,234" is ambiguous/],
    ["task,status,turns\nt,passed,1.234", /turns: "1.234" is ambiguous/],
    ["task,reward\nt,85", /85 is above 1/],
    ["task,reward\nt,0,5", /t\.csv:2: this row has 3 cells/],
    ["task,status,repeat_index\nt,passed,0\nt,failed,0", /t\.csv:3: this is the same trial as .*t\.csv:2/],
    ["task,status,started_at\nt,passed,01/02/2026", /is not an instant/],
    ['task,status\n"t,passed', /this is not CSV/],
    ["", /holds no trial/],
  ])("refuses %j", async (text, message) => {
    const dir = scratch({ "t.csv": text });
    await expect(importRuns([join(dir, "t.csv")], join(dir, "run"))).rejects.toThrow(message);
    expect(existsSync(join(dir, "run"))).toBe(false);
  });

  test("a file that has grown adds its new rows, and a second batch is never half taken", async () => {
    const { dir, again } = await csv("task,status\na,passed\n");
    writeFiles(dir, {
      "t.csv": "task,status\na,passed\nb,passed\n",
      "second.csv": "task,status\na,passed\nb,failed\n",
    });
    expect(await again()).toMatchObject({ added: 1, skipped: 1 });
    await expect(again("second.csv")).rejects.toThrow(/already holds this trial, with status passed and not failed/);
    expect(await again("second.csv", { values: { run: "second" } })).toMatchObject({ added: 2 });
  });
});

test("ATIF: continuations and subagents are one trial, which has no grade and reads nothing outside its folder", async () => {
  const refs = [{ trajectory_path: "sub.json" }, { trajectory_path: "../outside.json" }];
  const reply = (message, rest = {}) => ({ source: "agent", message, metrics: { prompt_tokens: 10 }, ...rest });
  const copied = reply("1", { is_copied_context: true });
  const files = {
    "in/t.json": atif([reply("1", { observation: { results: [{ subagent_trajectory_ref: refs }] } })], {
      continued_trajectory_ref: "next.json",
    }),
    "in/sub.json": atif([copied, reply("2")]),
    "in/next.json": atif([copied, reply("3")], { continued_trajectory_ref: "t.json" }),
    "outside.json": atif([reply("secret")]),
  };
  const { run, rows } = await imported(files, "in/t.json");
  expect(rows).toMatchObject([{ task: "t", status: "error", label: "verifier", input_tokens: 30, turns: 2 }]);
  expect((await stepsOf(run)).map(({ text, side }) => [text, side])).toEqual([
    ["1", undefined],
    ["2", "subagent 1"],
    ["3", undefined],
  ]);
});

test("dsh: a log that ends in part of a line is read up to it, wherever it was cut", async () => {
  const reply = { type: "assistant/message", data: { message: { content: [], source: { model: "flash" } } } };
  const log = [{ type: "session", version: 0, createdAt: 0, id: "s" }, reply, reply]
    .map((it) => JSON.stringify(it))
    .join("\n");
  const turnsOf = async (text) => (await imported({ "session.jsonl": text })).rows[0].turns;
  expect([await turnsOf(log), await turnsOf(log.slice(0, -1)), await turnsOf(log.slice(0, -9))]).toEqual([2, 1, 1]);
});

test("dsh: a forked subagent joins its parent without the history that it copied", async () => {
  const reply = (content) => ({
    type: "assistant/message",
    data: {
      message: { content, source: { model: "flash" } },
      usage: { inputTokens: 10, cacheReadTokens: 5, outputTokens: 1 },
    },
  });
  const history = [
    { type: "user/message", data: { content: [{ type: "text", text: "Fix it" }] } },
    reply([{ type: "tool-call", id: "c", name: "bash", arguments: "{}" }]),
    {
      type: "tool/result",
      data: {
        message: {
          content: [{ type: "tool-result", toolCallId: "c", content: [{ type: "text", text: "no" }], isError: true }],
        },
      },
    },
  ];
  const lines = (header, events) =>
    [{ type: "session", version: 0, createdAt: 0, ...header }, ...events].map((it) => `${JSON.stringify(it)}\n`);
  // One uncompressed block in a frame of its own.
  const frame = (text) => {
    const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x20, 0, 0, 0]);
    head.writeUIntLE((text.length << 3) | 1, 6, 3);
    return Buffer.concat([head, Buffer.from(text)]);
  };
  const parent = lines({ id: "p" }, [...history, { type: "turn/end", data: { reason: { kind: "max-tokens" } } }]);
  const child = lines({ id: "c", parentSession: "p", origin: "subagent", seedLength: 3 }, [
    ...history,
    { type: "session/end-seed", seq: 3 },
    reply([]),
  ]);
  const files = {
    "p/session.jsonl.zstd": Buffer.concat([...parent.map(frame), frame("a frame that was cut short").subarray(0, 20)]),
    "c/session.jsonl": `${child.join("")}{"type": "assist`,
  };
  const { rows } = await imported(files, ".", { values: { reward: "0" } });
  expect(rows).toMatchObject([
    {
      model: "flash",
      harness: "dsh",
      label: "truncation",
      input_tokens: 20,
      cache_read_tokens: 10,
      cost: null,
      turns: 1,
      tool_failures: 1,
    },
  ]);
});

test.skipIf(!hasSharedData)("two real jobs give 37 and 50 of 89", async () => {
  const run = join(scratch(), "run");
  await importRuns([join(SHARED_DATA, "harbor-jobs/predev")], run);
  expect((await summarize([run])).cells).toMatchObject([
    { model: "claude-haiku-4-5-20251001", passed: 37, errors: 1, planned: 89 },
    { model: "claude-sonnet-4-6", passed: 50, errors: 0, planned: 89 },
  ]);
});

test.each([
  ["a", [expect.stringContaining('"june" and "july" ran one cell on the same tasks')]],
  ["b", []],
])("runs that are pooled as repeats are named, when the second ran task %s", async (task, notes) => {
  expect((await csv(`run,task,status\njune,a,passed\njuly,${task},failed\n`)).notes).toEqual(notes);
});
