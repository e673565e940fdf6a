// Whatever is done to a good file, its reader gives a result or an InputError, and nothing else.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { stringify } from "smol-toml";
import { expect, test } from "vitest";
import { resolveTariff } from "../../gateway/tariff-source.ts";
import { loadProfile } from "../../profiles/load.ts";
import { importRuns } from "../../results/import/index.ts";
import { readAttempts, readRequests } from "../../results/run-folder.ts";
import { readTrajectory, TrajectoryWriter } from "../../results/trajectory.ts";
import { readGrid } from "../../runner/grid.ts";
import { InputError } from "../../support/errors.ts";
import { readTask } from "../../tasks/read.ts";
import { atif, harborTrial } from "../results/harbor-job.ts";
import { scratch, writeFiles } from "../support/cli.ts";
import { task } from "../support/grids.ts";
import { attempt, manifestOf, request } from "../support/runs.ts";

const ODD = [
  null,
  true,
  -1,
  0.5,
  1e308,
  "",
  " ",
  "../x",
  "__proto__",
  "\0",
  "\ud800",
  "9".repeat(400),
  [],
  [null],
  [[]],
  {},
  { length: 9 },
];
const NOISE = ["", "\n", "\r", "\0", '"', "'", "{", "]", ",", ":", ";", "-", "#", "*a", "\\", "\ufeff", "1e999", "中"];

/** Puts odd values in random places of a document. */
function withOddValues(value, write) {
  const places = (node) =>
    node && typeof node === "object" ? Object.keys(node).flatMap((key) => [[node, key], ...places(node[key])]) : [];
  return fc.array(fc.tuple(fc.nat(), fc.constantFrom(...ODD)), { minLength: 1, maxLength: 2 }).map((edits) => {
    const copy = structuredClone(value);
    const all = places(copy);
    for (const [at, odd] of edits) all[at % all.length][0][all[at % all.length][1]] = structuredClone(odd);
    return write(copy);
  });
}

/** Cuts and inserts characters. */
function withNoise(text) {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(6), fc.constantFrom(...NOISE));
  const apply = (soFar, [at, length, noise]) => soFar.slice(0, at) + noise + soFar.slice(at + length);
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => edits.reduce(apply, text));
}

const damaged = (value, write = JSON.stringify) => [
  write(value),
  fc.oneof(withOddValues(value, write), withNoise(write(value))),
];
const asText = (text) => [text, withNoise(text)];
const asLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const asToml = (value) => stringify(JSON.parse(JSON.stringify(value).replaceAll("null", "false")));

const TARIFF = { currency: "USD", input: 3, cache_read: 0.3, output: 15 };
const GRID = {
  models: [
    "a/b",
    { id: "m", base_url: "http://127.0.0.1:1/v1", tariff: TARIFF, compat: { extra_headers: { a: "b" } } },
  ],
  ...{
    tasks: ["starter"],
    budget: "5 USD",
    limits: { cost: "1 USD" },
    ablate: { base: "minimal", add: ["todo"] },
    effort: ["low"],
  },
};
const PROFILE = {
  ...{ extends: "minimal", bundles: ["planning"], instructions: "Go.", harnesses: { codex: { env: { A: "b" } } } },
  plugins: { shell: { timeout_sec: 5 }, permissions: { deny: ["bash(rm *)"] } },
  mcp_servers: { a: { command: "x", args: ["y"] }, b: { url: "http://127.0.0.1:1/", headers: { c: "d" } } },
};
const TASK = {
  artifacts: ["/app/a", { source: "/app/b", destination: "c", exclude: ["*.o"] }],
  ...{ task: { name: "org/one" }, metadata: { tags: ["a"] }, agent: { timeout_sec: 5, user: 0 } },
  verifier: {
    env: { A: "b" },
    collect: [{ command: "true" }],
    network_mode: "allowlist",
    allowed_hosts: ["*.a.test", "10.0.0.0/8"],
  },
  environment: { memory: "2G", healthcheck: { command: "true" }, mcp_servers: [{ name: "a", url: "http://a/" }] },
};
const STEPS = [
  { step_id: 1, source: "user", message: [{ type: "text", text: "Go." }], timestamp: "2026-05-10T02:00:00Z" },
  {
    ...{
      step_id: 2,
      source: "agent",
      message: "On it.",
      metrics: { prompt_tokens: 9, completion_tokens: 1, cost_usd: 0.1 },
    },
    tool_calls: [{ tool_call_id: "c", function_name: "bash", arguments: { command: "ls" } }],
    observation: { results: [{ source_call_id: "c", content: "a" }] },
  },
];

const DSH_SESSION = [
  { type: "session", version: 0, createdAt: 0, id: "p" },
  { type: "user/message", time: 1, data: { content: [{ type: "text", text: "Go." }] } },
  {
    type: "assistant/message",
    data: {
      message: { content: [{ type: "tool-call", id: "c", name: "bash", arguments: "{}" }], source: { model: "m" } },
      usage: { inputTokens: 9, outputTokens: 1 },
    },
  },
  {
    type: "tool/result",
    data: { message: { content: [{ type: "tool-result", toolCallId: "c", content: [{ type: "text", text: "a" }] }] } },
  },
  { type: "turn/end", data: { reason: { kind: "completed" } } },
];

function trajectoryText() {
  const path = join(scratch(), "trajectory.jsonl");
  const writer = new TrajectoryWriter(path);
  for (const number of [1, 2, 3]) {
    const stored = {
      protocol: "openai-chat",
      path: "/",
      headers: {},
      body: Buffer.from("a long history. ".repeat(20 * number)),
    };
    writer.request(number, stored, stored);
    writer.reply(number, { parts: [] });
  }
  writer.close();
  return readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);
}

const imported = (source, values) => (dir) => importRuns([join(dir, source)], join(dir, "run"), { values });

test.each([
  ["grid.yaml", () => damaged(GRID), (dir) => readGrid(join(dir, "grid.yaml"), {})],
  ["mine.yaml", () => damaged(PROFILE), (dir) => loadProfile("./mine.yaml", dir)],
  ["tariff.yaml", () => damaged(TARIFF), (dir) => resolveTariff("./tariff.yaml", { baseDir: dir })],
  ["tasks/one/task.toml", () => damaged(TASK, asToml), (dir) => readTask(join(dir, "tasks/one"))],
  ["job/a/result.json", () => damaged(harborTrial("a", { exception: "AgentTimeoutError" })), imported("job")],
  ["atif.json", () => damaged(JSON.parse(atif(STEPS))), imported("atif.json", { task: "t", status: "passed" })],
  [
    "rows.csv",
    () => asText("model,harness,task,reward,cost,started_at\nm,h,t,1,$0.5,2026-05-10T02:00:00Z\nm,h,u,0,,\n"),
    imported("rows.csv"),
  ],
  ["session.jsonl", () => damaged(DSH_SESSION, asLines), imported("session.jsonl", { task: "t", status: "passed" })],
  ["attempts.jsonl", () => damaged([attempt(), attempt()], asLines), (dir) => [...readAttempts(dir)]],
  ["requests.jsonl", () => damaged([request(attempt()), request(attempt())], asLines), (dir) => [...readRequests(dir)]],
  [
    "trajectory.jsonl",
    () => damaged(trajectoryText(), asLines),
    (dir) => [...readTrajectory(join(dir, "trajectory.jsonl"))],
  ],
])("%s", async (file, sample, read) => {
  const dir = scratch({
    ...task("one"),
    ...(/^(attempts|requests)/.test(file) && { "run.json": JSON.stringify(manifestOf([attempt()])) }),
  });
  const readText = async (text) => {
    rmSync(join(dir, "run"), { recursive: true, force: true });
    writeFiles(dir, { [file]: text });
    return read(dir);
  };
  const [good, bad] = sample();
  await readText(good);
  const property = fc.asyncProperty(bad, async (text) => {
    const crash = await readText(text).then(
      () => undefined,
      (error) => (error instanceof InputError ? undefined : error),
    );
    expect(crash).toBeUndefined();
  });
  await fc.assert(property, { seed: 9, numRuns: Number(process.env.HARNESSGRID_TEST_FUZZ_RUNS ?? 150) });
});
