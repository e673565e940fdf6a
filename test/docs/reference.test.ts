import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { harborTrial, jobFiles } from "../results/harbor-job.ts";
import { PAGES } from "./manual.ts";
import { follow, startReader } from "./reader.ts";

const REFERENCE = PAGES.filter((page) => !/README|guides\/|writing-tasks/.test(page));
/** The names that the pages give to run folders. */
const RUNS = ["second", "june", "july", "day", "night", "sample", "main", "branch", "big", "hle"];

const FILES = {
  "grid.yaml":
    "models: [deepseek/deepseek-flash]\nharnesses: [builtin, nop]\nprofiles: [minimal, standard]\ntasks: starter\n",
  "claim.yaml": "score: 50\nsource: A test\nsuite: { name: starter, size: 30 }\nmodel: deepseek/deepseek-flash\n",
  "terse.ts": "export default () => ({});\n",
  ".env": "OTHER=1\n",
  "results.csv": "task,resolved\none,true\n",
  ...jobFiles("jobs/2026-05-10__01-23-57", [harborTrial("one")]),
};

// What is passed over here is still parsed, in syntax.test.ts.
const outcomes = [
  [/^(?!harnessgrid )/, "it is another program's"],
  [/^harnessgrid (run|fork|plan .*--pilot) /, "the guides have such runs, and each takes seconds"],
  [/terminal-bench|harnesses install|tasks import|kubernetes/, "it needs a download or a cluster"],
  [/^harnessgrid clean(?! --dry-run)/, "it would clean the machine that runs the tests"],
  [/ gate /, 3, /^The gate is inconclusive/],
  [/ reproduce /, 3, /^Not comparable/],
];

test("the commands of the reference pages work on a run", { timeout: 300_000 }, async () => {
  const reader = await startReader(onTestFinished, FILES);
  const runs = join(reader.cwd, "runs");
  expect((await reader.type("harnessgrid run grid.yaml -o runs/first")).exitCode).toBe(0);
  for (const name of RUNS) cpSync(join(runs, "first"), join(runs, name), { recursive: true });
  const [trial] = readdirSync(join(runs, "first/trials")).sort();
  const reword = (command) =>
    command
      .replace(/TRIAL|fix-git_\w+/, trial)
      .replace("--step 14", "--step 3")
      .replace("--only dsh", "--only builtin");

  for (const page of REFERENCE) await follow(page, reader, { outcomes, reword }, expect);
});
