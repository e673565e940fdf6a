// Times `report`, and the report in Chromium, on 6,204 trials in 66 cells. It needs a build.
// Usage: node --import tsx bench/report.mjs [REQUESTS_PER_TRIAL]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../test/support/chromium.ts";
import { writeSyntheticRun } from "./synthetic-run.mjs";

const ROUNDS = 3;
const requestsPerTrial = Number(process.argv[2] ?? 20);
const dir = mkdtempSync(join(tmpdir(), "harnessgrid-bench-"));
const [run, file] = [join(dir, "run"), join(dir, "report.html")];
const times = new Map();
const record = (name, ms) => times.set(name, [...(times.get(name) ?? []), ms]);

async function timed(name, work) {
  const start = performance.now();
  await work();
  record(name, performance.now() - start);
}

/** The page's first paint holds the verdict and the table, since it has no placeholder. */
async function browse(page) {
  const drawn = () =>
    page.waitForFunction(() => document.querySelector("main *") && !document.querySelector("[aria-busy=true]"));
  await page.goto(pathToFileURL(file).href);
  await drawn();
  const { paint, now } = await page.evaluate(() => ({
    paint: performance.getEntriesByName("first-contentful-paint")[0].startTime,
    now: performance.now(),
  }));
  record("first paint", paint);
  record("Overview, with every chart", now);
  for (const view of ["Compare", "Cost", "Tasks", "Failures"]) {
    await timed(`then ${view}`, async () => {
      await page.locator(".tabs a", { hasText: view }).click();
      await page.locator(".tabs a[aria-current]", { hasText: view }).waitFor();
      await drawn();
    });
  }
}

try {
  writeSyntheticRun(run, { models: 11, tasks: 94, repeats: 1, requestsPerTrial });
  const report = () => execFileSync(process.execPath, ["dist/harnessgrid.js", "report", run, "-o", file]);
  for (let round = 0; round < ROUNDS; round++) {
    rmSync(join(run, ".requests-cache"), { recursive: true, force: true });
    await timed("report, the first time", report);
    await timed("report, again", report);
  }
  const browser = await launchChromium();
  for (let round = 0; round < ROUNDS; round++) {
    const page = await browser.newPage();
    await browse(page);
    await page.close();
  }
  await browser.close();
  console.log(
    `6204 trials, ${6204 * requestsPerTrial} requests, a report of ${(statSync(file).size / 1e6).toFixed(1)} MB`,
  );
  for (const [name, all] of times)
    console.log(`${name}: ${(all.sort((a, b) => a - b)[ROUNDS >> 1] / 1000).toFixed(2)} s`);
} finally {
  rmSync(dir, { recursive: true });
}
