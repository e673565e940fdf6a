import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { hasNode } from "../plugins/support.ts";
import { harborTrial, jobFiles } from "../results/harbor-job.ts";
import { PAGES } from "./manual.ts";
import { follow, startReader } from "./reader.ts";

const REFERENCE = PAGES.filter((page) => !/README|guides\/|writing-tasks/.test(page));
/** The names that the pages give to run folders. */
const RUNS = ["second", "june", "july", "day", "night", "sample", "main", "branch", "big", "hle"];

const PROBLEM = {
  ...{
    task_id: "HumanEval/0",
    prompt: "def one():\n    'One.'\n",
    canonical_solution: "    return 1\n",
    entry_point: "one",
  },
  test: "def check(f):\n    assert f() == 1\n",
};

const FILES = {
  "grid.yaml":
    "models: [deepseek/deepseek-flash]\nharnesses: [builtin, nop]\nprofiles: [minimal, standard]\ntasks: starter\n",
  "claim.yaml": "score: 50\nsource: A test\nsuite: { name: starter, size: 30 }\nmodel: deepseek/deepseek-flash\n",
  "terse.ts": "export default () => ({});\n",
  "new.yaml": "models: [deepseek/deepseek-v4-pro]\nprofiles: [minimal]\ntasks: starter\n",
  "pair.yaml": "models: [deepseek/deepseek-flash, deepseek/deepseek-v4-pro]\nprofiles: [minimal]\ntasks: starter\n",
  "agent/agent.mjs": `const { BASE_URL, TOKEN, MODEL: model } = process.env;
    const body = JSON.stringify({ model, messages: [{ role: "user", content: "Hello." }] });
    await fetch(BASE_URL + "/chat/completions", { method: "POST", headers: { authorization: "Bearer " + TOKEN }, body });`,
  "HumanEval.jsonl.gz": gzipSync(JSON.stringify(PROBLEM)),
  ".env": "OTHER=1\n",
  "results.csv": "task,resolved\none,true\n",
  ...jobFiles("jobs/2026-05-10__01-23-57", [harborTrial("one")]),
};

// What is passed over here is still parsed, in syntax.test.ts.
const outcomes = [
  [/^(?!harnessgrid )/, "it is another program's"],
  [/terminal-bench|deep-swe|harnesses install|git\+https/, "it needs a download"],
  [/kubernetes|clean --images/, "it needs a cluster or an engine, and has a test beside one"],
  [/run .*mine\.yaml/, hasNode ? 0 : "it needs Node in the harness cache"],
  [/--until-decided/, 3],
  [/ gate /, 3, /^The gate is inconclusive/],
  [/ reproduce /, 3, /^Not comparable/],
];

/** The reader has two short tasks, two models and no harness to download. */
const TO_FIT = [
  ["--step 14", "--step 3"],
  ["--at 12", "--at 3 --trust"],
  ["--trust -m deepseek/deepseek-v4-pro", "--trust -m deepseek/deepseek-flash"],
  ["--only dsh", "--only builtin"],
  [/-a (dsh|pi) /, ""],
  [/ grid\.yaml(?= .*--(until-decided|pilot|shard|env-file)| -o)/, " pair.yaml"],
  ["examples/grid.yaml -o", "examples/grid.yaml -a builtin -o"],
  ["--shard 1/4", "--shard 1/2"],
  ["--baseline runs/main", "$& --baseline-cell builtin,minimal"],
  ["--baseline-cell old", "--baseline-cell deepseek/deepseek-flash"],
];

test("the commands of the reference pages work on a run", { timeout: 300_000 }, async () => {
  const reader = await startReader(onTestFinished, FILES);
  const runs = join(reader.cwd, "runs");
  expect((await reader.type("harnessgrid run grid.yaml -o runs/first")).exitCode).toBe(0);
  for (const name of RUNS) cpSync(join(runs, "first"), join(runs, name), { recursive: true });
  const [trial] = readdirSync(join(runs, "first/trials")).sort();
  for (const page of REFERENCE) {
    const ofPage = [
      [/TRIAL|fix-git_\w+/, trial],
      // The pages use one name for runs of different grids.
      [/^(harnessgrid (?:run|plan) .*-o )runs/, `$1${basename(page, ".md")}`],
    ];
    const reword = (command) => [...ofPage, ...TO_FIT].reduce((it, [from, to]) => it.replace(from, to), command);
    await follow(page, reader, { outcomes, reword }, expect);
  }
});
