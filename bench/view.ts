// Times `view` on a 500 MB trajectory, ended and still running, and `report` on 6,204 trials with trajectories.
// It needs a build, Chromium, Linux and 1.5 GB in the temporary folder.
// Usage: npx tsx bench/view.ts [view [MEGABYTES] | report]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { JsonlAppender } from "../results/jsonl.ts";
import { attemptPath, readAttempts } from "../results/run-folder.ts";
import { TrajectoryWriter } from "../results/trajectory.ts";
import { launchChromium } from "../test/support/chromium.ts";
import { writeSyntheticRun } from "./synthetic-run.mjs";

const BIN = "dist/harnessgrid.js";
const RESULT_BYTES = 50_000;
/** The history starts afresh after this many turns, as after a compaction at 250,000 tokens. */
const TURNS_IN_CONTEXT = 20;

const [part, megabytes = 500] = process.argv.slice(2);
const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
// Source code, which compresses as tool output does.
const TEXT = execFileSync("sh", ["-c", "cat gateway/*.ts results/*.ts runner/*.ts analysis/*.ts"]).toString();
let cursor = 0;

/** The next stretch, since a fixed stride can fall into a short cycle that compresses far too well. */
function sample(length) {
  cursor = (cursor + length) % (TEXT.length - length);
  return TEXT.slice(cursor, cursor + length);
}

/** A trajectory as the gateway writes it, and its transcript unless the attempt is still running. */
function writeAttempt(folder, turns, resultBytes, hasEnded) {
  mkdirSync(folder, { recursive: true });
  const trajectory = new TrajectoryWriter(join(folder, "trajectory.jsonl"));
  const transcript = hasEnded ? new JsonlAppender(join(folder, "transcript.jsonl")) : undefined;
  const tools = [{ type: "function", function: { name: "bash", parameters: {} } }];
  transcript?.append({ step: 1, role: "user", text: "Do the task." });
  let history = [];
  for (let request = 1; request <= turns; request++) {
    const messages = [JSON.stringify({ role: "user", content: "Do the task." }), ...history];
    const body = Buffer.from(`{"model":"m","tools":${JSON.stringify(tools)},"messages":[${messages}]}`);
    const sent = { protocol: "openai-chat", path: "/v1/chat/completions", headers: {}, body };
    const call = { id: `c${request}`, name: "bash", arguments: `{"command":"cat part-${request}"}` };
    const result = sample(resultBytes);
    trajectory.request(request, sent, sent);
    trajectory.reply(request, { parts: [{ type: "tool-call", ...call }], stop: "tool-calls" });
    const usage = { input_tokens: resultBytes / 4, cache_read_tokens: body.length >> 2, output_tokens: 20 };
    transcript?.append({ step: request + 1, role: "agent", text: "", calls: [{ ...call, result }], request, ...usage });
    if (request % TURNS_IN_CONTEXT === 0) history = [];
    history.push(
      JSON.stringify({ role: "assistant", tool_calls: [{ id: call.id, type: "function", function: call }] }),
      JSON.stringify({ role: "tool", tool_call_id: call.id, content: result }),
    );
  }
  trajectory.close();
  transcript?.close();
}

async function timed(name, action) {
  const start = performance.now();
  const note = await action();
  console.log(`${name}: ${((performance.now() - start) / 1000).toFixed(2)} s${note ? `, ${note}` : ""}`);
}

const sizeOf = (file) => `${(statSync(file).size / 1e6).toFixed(0)} MB`;
/** Waits for the frame after the element has appeared. */
async function painted(page, selector) {
  const isThere = (it) => document.querySelector(it);
  await page.waitForFunction(isThere, selector, { timeout: 600_000 });
  await page.evaluate(() => new Promise(requestAnimationFrame));
}

async function benchView(browser) {
  const run = join(dir, "long");
  writeSyntheticRun(run, { models: 1, tasks: 1, repeats: 1, requestsPerTrial: 1 });
  const [{ trial }] = readAttempts(run);
  const turns = Math.round((megabytes * 1e6) / RESULT_BYTES);
  writeAttempt(attemptPath(run, trial, 1), turns, RESULT_BYTES, true);
  writeAttempt(attemptPath(run, "running", 1), turns, RESULT_BYTES, false);
  const row = { trial: "running", attempt: 1, input_tokens: 1000, output_tokens: 20, started_at: new Date() };
  const rows = Array.from({ length: turns }, (_, index) => `${JSON.stringify({ ...row, request: index + 1 })}\n`);
  appendFileSync(join(run, "requests.jsonl"), rows.join(""));
  console.log(`${turns} turns, a trajectory of ${sizeOf(join(attemptPath(run, trial, 1), "trajectory.jsonl"))}`);

  for (const [name, id, step, asked = step] of [
    ["ended, first step", trial, 1],
    ["ended, last step", trial, turns + 1],
    ["running, first step", "running", 1],
    ["running, last step", "running", turns + 1, "last"],
  ]) {
    const server = spawn(process.execPath, [BIN, "view", run, "--port", "0"]);
    try {
      const url = String(await once(server.stdout, "data")).trim();
      const peak = () =>
        `${Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1] / 1000)} MB`;
      const [page, idle] = [await browser.newPage(), peak()];
      await timed(`view, ${name}`, async () => {
        await page.goto(`${url}#/trajectory?trial=${id}&step=${asked}`, { waitUntil: "commit" });
        await painted(page, `[data-step="${step}"]`);
      });
      await timed("  then its chart", async () => {
        await painted(page, ".course svg");
        return `the server's peak memory going from ${idle} to ${peak()}`;
      });
      await page.close();
    } finally {
      server.kill();
    }
  }
  rmSync(run, { recursive: true });
}

async function benchReport(browser) {
  const [run, file] = [join(dir, "wide"), join(dir, "report.html")];
  writeSyntheticRun(run, { models: 11, tasks: 94, repeats: 1, requestsPerTrial: 10 });
  const attempts = [...readAttempts(run)];
  for (const { trial } of attempts) {
    writeAttempt(attemptPath(run, trial, 1), 10, 2000, true);
    mkdirSync(join(attemptPath(run, trial, 1), "verifier"));
    writeFileSync(join(attemptPath(run, trial, 1), "verifier", "test-stdout.txt"), sample(1000));
  }
  await timed(`report of ${attempts.length} trials`, () => {
    execFileSync(process.execPath, [BIN, "report", run, "-o", file]);
    return sizeOf(file);
  });
  const { trial } = attempts.find(({ status }) => status === "failed");
  for (const [name, hash, selector] of [
    ["first paint", "", "main > *"],
    ["a link straight to a trajectory", `#/trajectory?trial=${trial}`, ".step"],
  ]) {
    const page = await browser.newPage();
    await timed(`  ${name}`, async () => {
      await page.goto(pathToFileURL(file).href + hash, { waitUntil: "commit" });
      await painted(page, selector);
    });
    await page.close();
  }
}

const browser = await launchChromium();
try {
  if (part !== "report") await benchView(browser);
  if (part !== "view") await benchReport(browser);
} finally {
  await browser.close();
  rmSync(dir, { recursive: true });
}
