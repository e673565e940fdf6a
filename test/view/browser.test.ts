import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { pageHtml } from "../../dashboards/page.ts";
import { readDashboard } from "../../dashboards/read-dashboard.ts";
import { embedTrajectories } from "../../dashboards/trajectory/embed.ts";
import { saveChanges } from "../../results/changes.ts";
import { isRunFolder } from "../../results/run-folder.ts";
import { CHROMIUM, launchChromium } from "../support/chromium.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { bash, project, scriptedModel, task } from "../support/grids.ts";
import { available } from "../support/needs.ts";
import { attempt, writeRun } from "../support/runs.ts";
import { jsonl, view, writeAttempt } from "./viewer.ts";

const HOSTILE =
  '</script><img src="http://127.0.0.1:1/x" onerror="alert(1)">![a](http://127.0.0.1:1/y)\u001b[31m\u202e中文';
const SPELLED = HOSTILE.replace("\u001b", "\\u001b").replace("\u202e", "\\u202e");
const PATIENCE = { timeout: 40_000 };

/** A failed trial of 121 steps after an attempt that erred, and a trial of the same task that passed. */
async function hostileRun() {
  const names = { task: HOSTILE, model: HOSTILE, trial: "failing" };
  const suspicions = [{ kind: "read-tests", step: 3, quote: HOSTILE }];
  const erred = attempt({ ...names, status: "error", label: "provider", reward: null });
  const failed = attempt({
    ...names,
    attempt: 2,
    status: "failed",
    label: "loop",
    label_step: 101,
    detail: HOSTILE,
    suspicions,
  });
  const passed = attempt({ task: HOSTILE, model: "other", trial: "passing" });
  const dir = await writeRun({ attempts: [erred, failed, passed] });
  const reply = (index) => ({
    ...{
      role: "agent",
      text: `reply ${index + 2}`,
      input_tokens: 100,
      output_tokens: 7,
      cache_read_tokens: 1000 * (index % 99),
    },
    ...{ cost: "0.25", currency: "USD", latency_ms: 1500 },
    calls: [{ id: `c${index}`, name: "bash", arguments: '{"command":"ls"}', result: "ok" }],
  });
  const steps = [{ role: "user", text: HOSTILE }, ...Array.from({ length: 120 }, (_, index) => reply(index))];
  const result = `${"early\n".repeat(5000)}Needle 针${"\nlate".repeat(5000)}`;
  Object.assign(steps[100], { reasoning: HOSTILE, calls: [{ id: "code", name: HOSTILE, arguments: HOSTILE, result }] });
  const log = jsonl([
    { event: "call", id: "i", parent: "code", name: "read", input: '{"path":"a.txt"}', result: "内容" },
  ]);
  const folder = writeAttempt(dir, failed, steps, { "verifier/test-stdout.txt": HOSTILE, "agent.log": log });
  const change = {
    path: "/app/<b>.txt",
    change: "modified",
    size: 4,
    before: Buffer.from("a\nb\n"),
    after: Buffer.from("a\nc\n"),
  };
  saveChanges(folder, { workdir: "/app", files: [change], unlisted: 0, gaps: ["it left a process running"] });
  writeAttempt(dir, erred, [{ role: "agent", text: "", error: "HTTP 500: overloaded" }]);
  writeAttempt(dir, passed, [
    { role: "user", text: "task" },
    { role: "agent", text: "solved" },
  ]);
  return dir;
}

describe.runIf(available("Chromium", CHROMIUM))("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** The test fails if the page throws, breaks its policy, or asks for anything but `home`. */
  async function open(home, hash) {
    const page = await browser.newPage({ viewport: { width: 1300, height: 700 } });
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(home) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(home + hash);
    const shows = (selector, text) =>
      expect.poll(() => page.locator(selector).first().textContent(), PATIENCE).toContain(text);
    const isAt = (step, within = "") =>
      expect
        .poll(() => page.locator(`${within} .step[aria-current=step]`).getAttribute("data-step"), PATIENCE)
        .toBe(String(step));
    return { page, shows, isAt };
  }

  test("a report leads from a label to its step, by mouse and keys, and hostile text stays text", async () => {
    const dir = await hostileRun();
    const file = join(scratch(), "report.html");
    expect((await harnessgrid(["report", dir, "-o", file])).exitCode).toBe(0);
    const { page, shows, isAt } = await open(pathToFileURL(file).href, "#/trajectory?run=run&trial=failing");
    for (const place of [".heading h2", ".verdict", ".verdict code", '[data-step="1"]', ".evidence .text"])
      await shows(place, SPELLED);
    await shows(".diff", "-b+c");
    await shows(".evidence", "it left a process running");
    expect(await page.locator(".step").count()).toBe(50);

    await page.getByRole("link", { name: "step 101", exact: true }).click();
    await isAt(101);
    expect(page.url()).toContain("step=101");
    const step = page.locator('[data-step="101"]');
    expect((await step.boundingBox()).y).toBeLessThan(100);
    await page.getByRole("link", { name: "step 101", exact: true }).click();
    expect((await step.boundingBox()).y).toBeLessThan(100);
    await shows(".labelled header", "loop100 in, 7 out · $0.25 · 1.5 s");
    await shows(".labelled .drop", "Compaction, inferred: the context fell from 98,100 tokens to 100.");
    for (const place of [".labelled .reasoning", ".labelled .call h3"]) await shows(place, SPELLED);
    expect(await step.textContent()).not.toContain("Needle");
    await step.getByRole("button", { name: /more characters/ }).click();
    await shows(".labelled", "Needle 针");
    await step.getByRole("button", { name: "1 inner call" }).click();
    await shows(".inner", "path: a.txt内容");
    expect(await page.locator("main img, main script, main b").count()).toBe(0);

    for (const [key, number] of [
      ["j", 102],
      ["k", 101],
      ["k", 100],
      ["G", 121],
      ["g", 1],
      ["f", 101],
    ]) {
      await page.keyboard.press(key);
      await isAt(number);
    }
    await page.locator('.course path[aria-label^="Step: 90;"]').first().click();
    await isAt(90);

    await page.getByLabel("Another trial of this task").selectOption({ index: 1 });
    await shows(".pane:nth-child(2)", "solved");
    await page.locator(".pane:nth-child(2) h2").click();
    await page.keyboard.press("G");
    await isAt(2, ".pane:nth-child(2)");
    await page.getByRole("link", { name: /Attempt 1/ }).click();
    await shows(".pane:first-child", "HTTP 500: overloaded");
    await page.setViewportSize({ width: 360, height: 700 });
    await expect
      .poll(() => page.evaluate(() => document.documentElement.scrollWidth), PATIENCE)
      .toBeLessThanOrEqual(360);

    writeFileSync(file, pageHtml(await readDashboard([dir]), (await embedTrajectories([dir], 100)).markup));
    await page.reload();
    await shows(".pane:first-child", "failed: loop");
    await shows(".ending", "This report leaves out this trial's steps");
  });

  test("a search leads to the match, deep inside a long result", async () => {
    const { url } = await view(await hostileRun());
    const { page, shows, isAt } = await open(url, "#/search");
    await page.getByLabel("Text to find").fill("needle 针");
    await page.keyboard.press("Enter");
    await shows(".search [role=status]", "Searched 2 trials: found in 1.");
    await shows(".matches h3", SPELLED);
    await page.getByRole("link", { name: /Step 101, tool result/ }).click();
    await isAt(101);
    await shows(".labelled mark", "Needle 针");
    await page.goBack();
    await page.getByLabel("Where to look").selectOption("reasoning");
    await shows(".search [role=status]", "found in 0.");
  });

  test("a live run shows its steps, spend and result without a reload, and the reader keeps their place", async () => {
    const releases = [];
    const held = [0, 1, 2].map((turn) => new Promise((release) => (releases[turn] = release)));
    releases[0]();
    const usage = { input: 100_000, output: 0 };
    const model = await scriptedModel(async (_, turn) => {
      await held[turn];
      return {
        usage,
        ...(turn < 2 ? { text: "line\n".repeat(28), ...bash(`echo 输出-$((40 + ${turn}))`) } : { text: "All done." }),
      };
    });
    const { run, runDir } = project(
      { models: [model.spec] },
      task("one", { test: "echo no such file; echo 0 >/logs/verifier/reward.txt" }),
    );
    const running = run();
    // After a failure, the runner must be gone before its folder is.
    onTestFinished(async () => {
      running.kill("SIGKILL");
      await running;
    });
    await vi.waitUntil(() => model.requests.length > 0 && isRunFolder(runDir), PATIENCE);
    const { url, api } = await view(runDir);
    const { page, shows } = await open(url, "#/search");
    await page.evaluate(() => (window.isSamePage = true));
    await shows(".unfinished", "m · builtin · minimal");
    await page.getByRole("link", { name: "one", exact: true }).click();
    await shows(".heading .facts", "Cost so far$0.30");
    await shows(".ending", "Waiting for the model's reply.");
    await shows(".heading", "scripted");

    const step = page.locator(".step.agent").first();
    await step.getByRole("button", { name: "Raw request" }).click();
    await shows(".raw", '"content": "Do one."');
    await step.locator(".number").click();
    await expect.poll(async () => (await step.boundingBox()).y, PATIENCE).toBeLessThan(100);
    await page.evaluate(() => scrollBy(0, 60));
    const { y } = await step.boundingBox();

    releases[1]();
    await shows(".step.agent", "输出-40");
    await shows(".heading .facts", "Cost so far$0.60");
    expect((await api("search", { q: "输出-40", from: 0 })).found).toMatchObject([{ field: "result" }]);
    releases[2]();
    expect((await running).exitCode).toBe(0);
    await shows(".verdict", "failed: false-done");
    await shows(".evidence", "no such file");
    await shows(".labelled", "All done.");
    expect(Math.abs((await step.boundingBox()).y - y)).toBeLessThan(2);
    expect(await page.locator(".call.raw").count()).toBe(1);
    await page.evaluate(() => (location.hash = "#/overview"));
    await shows("body", "1 of 1 trial graded");
    expect(await page.evaluate(() => window.isSamePage)).toBe(true);

    // A report rebuilds the last request from its differences, byte for byte.
    const file = join(scratch(), "report.html");
    const [{ trial }] = (await api("data")).trials;
    const { text: lastRequest } = model.requests.at(-1);
    await harnessgrid(["fork", trial, runDir, "--at", "3"]);
    await harnessgrid(["report", runDir, join(runDir, "forks", "1"), "-o", file]);
    const report = await open(pathToFileURL(file).href, `#/trajectory?trial=${trial}`);
    await report.page.locator(".labelled").getByRole("button", { name: "Raw request" }).click();
    await report.shows(".raw", "输出-41");
    const form = report.page.getByLabel("Which form");
    if (await form.count()) await form.selectOption({ index: 1 });
    const [download] = await Promise.all([
      report.page.waitForEvent("download"),
      report.page.getByText("Save exact bytes").click(),
    ]);
    expect(readFileSync(await download.path(), "utf8")).toBe(lastRequest);
    await report.page.getByLabel("Another trial of this task").selectOption({ index: 1 });
    await report.shows(".pane:nth-child(2) .heading", `Forked from step 3 of ${trial} in run`);
  });
});
