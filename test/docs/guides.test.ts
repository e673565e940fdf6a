import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { isInstalled } from "../adapters/trials.ts";
import { hasNode } from "../plugins/support.ts";
import { harborTrial, jobFiles } from "../results/harbor-job.ts";
import { writeFiles } from "../support/cli.ts";
import { task } from "../support/grids.ts";
import { PAGES } from "./manual.ts";
import { follow, startReader } from "./reader.ts";

const myTasks = Object.entries(task("one")).map(([path, text]) => [`my-${path}`, text]);

/** A repository whose last commit fixes a fault and tests the fix. */
async function makeShop({ cwd }) {
  const dir = join(cwd, "shop");
  const commit = async (message, files) => {
    writeFiles(dir, files);
    for (const args of [["init"], ["add", "."], ["commit", "-m", message]]) {
      await execa("git", ["-c", "user.name=t", "-c", "user.email=t@localhost", ...args], { cwd: dir });
    }
  };
  await commit("Start", {
    "package.json": '{ "scripts": { "test": "node test/total.js" } }',
    "total.js": "exports.total = (a, b) => a - b;\n",
  });
  await commit("Add prices up", {
    "total.js": "exports.total = (a, b) => a + b;\n",
    "test/total.js": 'require("node:assert").equal(require("../total.js").total(1, 2), 3);\n',
  });
}

const GUIDES = {
  "README.md": {
    outcomes: [
      [/^npm |^harnessgrid demo/, "the scripts in .ci/ do these"],
      [/ run /, 0, /2 of 2 trials graded, 1 passed/],
      [/ sql /, 0, /failed +false-done +1/],
      [/ doctor /, 0, /grid +ok/],
    ],
  },
  "docs/guides/reproduce.md": {
    canRun: isInstalled("dsh"),
    outcomes: [
      [/deepseek-terminal-bench/, "its suite is on GitHub"],
      [/--dry-run/, 0, /dsh +minimal@effort=high/],
      [/ reproduce /, 3, /^Not comparable with the claimed 70\.0% on starter: the run differs in model, tasks\./],
    ],
  },
  "docs/guides/compare-harnesses.md": {
    canRun: ["dsh", "codex", "claude-code"].every(isInstalled),
    outcomes: [
      [/ run /, 0, /8 of 8 trials graded, 3 passed/],
      [/ compare /, 0, /codex \[scripted\] +0% .* 0 of 2/],
    ],
  },
  "docs/guides/regression-test.md": {
    outcomes: [
      [/ gate /, 3, /^The gate is inconclusive.* −50\.0 /],
      [/ compare /, 0, /old did better on 1 task: config-layers/],
    ],
  },
  "docs/guides/cost-per-success.md": {
    outcomes: [
      [/ run /, 0, /6 of 6 trials graded, 4 passed/],
      [/^harnessgrid cost /, 0, /A success costs least with /],
    ],
  },
  "docs/guides/own-endpoint.md": { outcomes: [[/ run /, 0, /2 of 2 trials graded, 1 passed/]] },
  "docs/guides/from-harbor.md": {
    canRun: isInstalled("claude-code"),
    files: { ...Object.fromEntries(myTasks), ...jobFiles("jobs/2026-05-10__01-23-57", [harborTrial("one")]) },
    outcomes: [
      [/-a oracle/, 0, /1 of 1 trial graded, 1 passed/],
      [/ compare /, 0, /terminus-2 did better on 1 task/],
    ],
  },
  "docs/guides/add-a-harness.md": { canRun: hasNode, outcomes: [[/ show /, 0, /mine · standard\npassed/]] },
  "docs/writing-tasks.md": {
    prepare: makeShop,
    // A build step needs an image, and this project has no dependencies.
    reword: (command) => command.replace("~/code/", "").replace(' --setup "npm ci"', " -k 1"),
    outcomes: [
      [/ from-git /, 0, /1 task in my-tasks/],
      [/ shell /, 1],
      [/ check /, 0, /2 of 2 tasks passed/],
    ],
  },
};

for (const [page, { canRun = true, files, prepare, ...guide }] of Object.entries(GUIDES)) {
  test.concurrent.skipIf(!canRun)(`${page} can be followed`, { timeout: 300_000 }, async (context) => {
    const reader = await startReader(context.onTestFinished, files);
    await prepare?.(reader);
    const used = await follow(page, reader, guide, context.expect);
    context.expect(guide.outcomes.filter(([pattern]) => !used.has(pattern))).toEqual([]);
  });
}

test("no guide is left out of this test", () => {
  expect(PAGES.filter((page) => page.includes("/guides/") && !GUIDES[page])).toEqual([]);
});
