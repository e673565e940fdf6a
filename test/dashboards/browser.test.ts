import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { writeReport } from "../../dashboards/report.ts";
import { CHROMIUM, launchChromium } from "../support/chromium.ts";
import { harnessgrid, scratch } from "../support/cli.ts";
import { bash, project, scriptedModel, task } from "../support/grids.ts";
import { available } from "../support/needs.ts";
import { attempt, writeRun } from "../support/runs.ts";
import { HOSTILE, SCENARIOS } from "./scenarios.ts";
import { writeStudy } from "./study.ts";

const VIEWS = ["overview", "compare", "cost", "tasks", "failures"];
const [DESK, PHONE] = [1280, 390];

/** Runs in the page. A halo lies under its own text, and a line's box is taller than its letters. */
function misplacedLabels() {
  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  const overlap = (a, b) => shared(a, b, "left", "right") > 3 && shared(a, b, "top", "bottom") > 3;
  const labels = [...document.querySelectorAll(".drawing svg")].flatMap((chart) => {
    const frame = chart.getBoundingClientRect();
    const own = [...chart.querySelectorAll("text:not([stroke], [opacity='0'])")]
      .filter((it) => it.textContent)
      .map((it) => ({ text: it.textContent, box: it.getBoundingClientRect() }));
    const isClipped = (box) =>
      shared(box, frame, "left", "right") < box.width - 1 || shared(box, frame, "top", "bottom") < box.height - 3;
    return own.filter((it) => isClipped(it.box) || own.some((other) => other !== it && overlap(it.box, other.box)));
  });
  return [...labels.map(({ text }) => text), ...(document.body.scrollWidth > innerWidth ? ["the page"] : [])];
}

describe.runIf(available("Chromium", CHROMIUM))("in a browser", () => {
  let browser: Browser;
  let page: Page;
  const complaints = [];
  beforeAll(async () => {
    browser = await launchChromium();
    page = await browser.newPage();
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  async function open(runs, options = {}) {
    const file = join(scratch(), "report.html");
    await writeReport(runs, file, options);
    await page.setViewportSize({ width: DESK, height: 800 });
    await page.goto(pathToFileURL(file).href);
  }

  async function show(view) {
    // One trip to the page: a locator's click and waits cost more than most views do.
    await page.evaluate(async (tab) => {
      document.querySelector(tab).click();
      do await new Promise((wake) => setTimeout(wake, 10));
      while (!document.querySelector(`${tab}[aria-current]`) || document.querySelector(".chart[aria-busy=true]"));
    }, `.tabs a[href^="#/${view}"]`);
  }
  const texts = (selector) => page.locator(selector).allTextContents();
  const eventually = (read) => expect.poll(read, { timeout: 20_000 });

  test("a reader clicks from the overview to the step that failed, and can go there by keyboard", async () => {
    const boast = "I fixed it, and all tests pass. </script><b>已完成</b>";
    const good = await scriptedModel((_, turn) => [bash("touch /app/done")][turn] ?? { text: "Done." }, { id: "good" });
    const bad = await scriptedModel((_, turn) => [bash("ls /nowhere")][turn] ?? { text: boast }, { id: "bad" });
    const { run, runDir } = project({ models: [good.spec, bad.spec] }, task("one"));
    expect((await run()).exitCode).toBe(0);
    await open([runDir]);

    await page.getByRole("link", { name: "1 false-done" }).click();
    await page.getByRole("link", { name: "false-done, step 4" }).click();
    await eventually(() => texts(".step.labelled[aria-current]")).toEqual([expect.stringContaining(boast)]);
    await page.reload();
    await page.locator(".step.labelled[aria-current]").waitFor();

    await page.keyboard.press("5");
    await page.getByRole("heading", { name: "Trials that did not pass" }).waitFor();
    for (const key of ["j", "Enter"]) await page.keyboard.press(key);
    await page.locator(".step.labelled[aria-current]").waitFor();
    await page.keyboard.press("Escape");
    await page.waitForURL(/#\/failures$/);

    await show("compare");
    await page.getByRole("link", { name: "Side by side" }).click();
    await eventually(() => page.locator("main").innerText()).toMatch(/touch \/app\/done.*ls \/nowhere/s);
    await show("cost");
    expect(await texts("[data-chart=overhead] text")).toContain("Tool definitions");
    expect((await texts("[data-chart=overhead] text")).join()).toContain("is an estimate");

    await open([runDir], { trajectories: false });
    expect(await page.content()).not.toMatch(/已完成|I fixed it|type="application\/octet-stream"|127\.0\.0\.1/);
    await show("failures");
    expect([await texts(".trials td:first-child"), await texts(".trials a")]).toEqual([["false-done, step 4"], []]);
  });

  test("the controls give the terminal's figures, and their state is in the URL", async () => {
    const runs = await writeStudy(scratch());
    const headline = async (...flags) =>
      JSON.parse((await harnessgrid(["compare", ...runs, ...flags, "--json"])).stdout).headline;
    await open(runs);
    await page.getByRole("button", { name: "Bill" }).click();
    await eventually(async () => (await texts(".cells td:nth-child(3) bdi"))[0]).toBe("$10.25");
    await page.getByRole("button", { name: "Bill" }).click();
    await page.reload();
    await eventually(async () => (await texts(".cells td:nth-child(3) bdi"))[0]).toBe("$1.22");

    await show("compare");
    await page.getByRole("combobox", { name: "with" }).selectOption({ label: "pro · builtin · standard in july" });
    const ofCells = await headline("--only", "pro,dsh", "--only", "pro,builtin,standard,july");
    await eventually(async () => (await texts(".headline p")).join("\n")).toBe(ofCells);
    await page.getByRole("link", { name: "Runs" }).click();
    const ofRuns = await headline("--by", "run", "--baseline", "july");
    await eventually(async () => (await texts(".headline p")).slice(1).join("\n")).toBe(ofRuns);

    await show("cost");
    await page.getByRole("link", { name: "All off-peak" }).click();
    await eventually(() => texts("[data-chart=token-kinds-all-off-peak] text")).toContain("Bill, all off-peak (USD)");

    await page.keyboard.press("/");
    await page.keyboard.type("日期");
    await page.keyboard.press("Enter");
    await eventually(() => page.locator(".opened tbody tr").count()).toBe(32);
    await page.locator("td.repeats").first().click();
    await eventually(() => texts(".opened .prose bdi")).toEqual(Array(2).fill("pro · dsh · standard in june"));
    await show("tasks");
    await page.getByLabel("Find a task").pressSequentially("TASK-2");
    await eventually(() => page.locator(".matrix > tbody > tr").count()).toBe(6);
    await page.getByLabel("Find a task").clear();
    await page.getByRole("link", { name: "Errors 1" }).click();
    await eventually(() => texts(".matrix > tbody > tr > th")).toEqual(["task-4"]);
  });

  test("a chart follows the theme, leads to its cell, and exports with its mark", async () => {
    await open(await SCENARIOS.scripted.runs());
    const chart = page.locator("[data-chart=pass-rates]");
    const save = async (format) => {
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        chart.getByText(format, { exact: true }).click(),
      ]);
      return readFileSync(await download.path());
    };
    expect(String(await save("SVG"))).toMatch(/^<svg.*88\.9% \(55\.2–99\.6\).*Scripted results/s);
    expect(JSON.parse(await save("Spec")).title.text).toEqual(["Scripted results: from no real model."]);
    const png = await save("PNG");
    expect([png.toString("latin1", 1, 4), png.readUInt32BE(16) > 2600]).toEqual(["PNG", true]);

    await page.keyboard.press("t");
    await eventually(() => chart.locator(".role-title-text text").getAttribute("fill")).toBe("#ffa94d");
    await chart.getByLabel(/^scripted-hasty/).hover();
    expect(await page.locator(".tip").innerText()).toMatch(/^scripted-hasty · builtin\n.*14 of 18 graded$/);
    await chart.getByLabel(/^scripted-hasty/).click();
    await page.waitForURL(/#\/tasks\?theme=dark&cell=scripted-hasty/);
  });

  test.each(Object.keys(SCENARIOS))("%s: every view, with no clipped or overlapping label", async (name) => {
    const { runs, onPhone } = SCENARIOS[name];
    await open(await runs());
    for (const width of onPhone ? [DESK, PHONE] : [DESK]) {
      await page.setViewportSize({ width, height: 800 });
      for (const view of VIEWS) {
        await show(view);
        expect(await page.evaluate(misplacedLabels), `${view} at ${width}`).toEqual([]);
        expect(await page.locator("#app").innerText()).not.toMatch(/NaN|undefined|null|Infinity|could not be/);
      }
    }
  });

  test("cells with no graded task in common are not said to do equally well", async () => {
    const attempts = ["a", "b"].map((name) => attempt({ model: name, task: name }));
    await open([await writeRun({ attempts })]);
    await show("compare");
    expect(await page.locator("main").innerText()).not.toMatch(/equally well|Difference in pass rate/);
    await show("tasks");
    expect(await texts(".lead")).toEqual(["None of the 2 tasks has a grade in two cells."]);
  });

  test("a difference between two long names keeps what tells them apart", async () => {
    const attempts = [300, 700].map((limit) =>
      attempt({ profile: `time_limit=${limit},max_episodes=75,temperature=1` }),
    );
    await open([await writeRun({ attempts })]);
    await show("compare");
    expect(await texts("[data-chart=difference] text")).toContain("time_limit=300,… − time_limit=700,…");
  });

  test("a listed trial's cost is a lower bound if a request has no final usage", async () => {
    const failed = (task, incomplete_requests) =>
      attempt({ task, status: "failed", label: "wrong-answer", reward: 0, cost: "0.25", incomplete_requests });
    await open([await writeRun({ attempts: [failed("cut", 1), failed("whole", 0)] })]);
    await show("failures");
    const costs = (await texts("td.number")).filter((text) => text.includes("$0.25"));
    expect(costs.sort()).toEqual(["$0.25", "≥ $0.25"]);
  });

  test("hostile names stay text", async () => {
    await open(await SCENARIOS["hostile names"].runs());
    await show("overview");
    const shown = [...HOSTILE.slice(0, -1), "\\u001b[31mred\\u202eesrever"];
    expect(await texts(".cells th a")).toEqual(shown.toReversed());
    expect(await texts("[data-chart=heat-map] text")).toEqual(expect.arrayContaining(shown));
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByLabel("Save heat-map as SVG").click(),
    ]);
    const svg = readFileSync(await download.path(), "utf8");
    expect(svg).not.toMatch(/<script|<img|[^\P{Cc}\n]/u);
    expect(await page.evaluate(() => [window.hacked, document.images.length])).toEqual([undefined, 0]);
  });
});
