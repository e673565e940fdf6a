import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { project, scriptedModel, task } from "../support/grids.ts";

const ORACLE = "tasks: [tasks]\nharnesses: [oracle]\n";
const OWN_MODEL = "tasks: [tasks]\nmodels:\n  - id: m\n    base_url: http://127.0.0.1:9/v1\n";
const ALIASES = Array.from({ length: 9 }, (_, n) => `k${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");

test.concurrent.for([
  [`${ORACLE}repeat: 3`, 'grid.yaml:3:1: unknown key "repeat". Did you mean "repeats"?'],
  [`${ORACLE}repeats: 0`, "grid.yaml:3:1: repeats: Too small"],
  [`${ORACLE}repeats: 2000000`, "2000000 trials are too many"],
  [`${ORACLE}tasks: [other]`, 'grid.yaml:3:1: the key "tasks" is there twice'],
  [`${ORACLE}budget: 20`, /grid.yaml:3:1: budget: .*currency/],
  [`${ORACLE}window: offpeak`, 'grid.yaml:3:1: window: unknown value "offpeak". Did you mean "off-peak"?'],
  [`${ORACLE}exclude: [on]`, 'grid.yaml:3:11: "on" matches no task'],
  ["tasks: [tasks]\nharnesses: [oracle, dhs]", 'grid.yaml:2:21: Unknown harness "dhs". Did you mean "dsh"?'],
  ["tasks: [tasks]\nharnesses: [oracle, Oracle]", '"oracle" is among the harnesses twice'],
  ["tasks: [tasks, tasks/one]\nharnesses: [oracle]", 'grid.yaml:1:16: "one" is among the tasks twice'],
  ["tasks: [missing]\nharnesses: [oracle]", /grid.yaml:1:9: .*missing: there is no such folder/],
  ["tasks: [tasks]", "builtin needs a model"],
  ["", "names no tasks"],
  ["tasks: [tasks]\nmodels: [deepseek/deepseek-v4-pr]", /grid.yaml:2:10: .*Did you mean "deepseek\/deepseek-v4-pro"/],
  [`${OWN_MODEL}    base_ulr: x`, 'grid.yaml:5:5: models[0]: unknown key "base_ulr". Did you mean "base_url"?'],
  [`${OWN_MODEL}    api_key_env: UNSET_KEY`, "UNSET_KEY, which is not set"],
  [`${OWN_MODEL}    model: big:online`, "it has no network, and big:online searches the web"],
  [`${OWN_MODEL}budget: 5 USD`, "has no price, so it cannot run under a budget"],
  [`${OWN_MODEL}profiles: [minimum]`, 'grid.yaml:5:12: Unknown profile "minimum". Did you mean "minimal"?'],
  [`${OWN_MODEL}profiles: [./loop.yaml]`, "loop.yaml extends itself"],
  [`${OWN_MODEL}profiles: [./empty.yaml]`, "empty.yaml: the profile is empty."],
  [`k0: &a0 x\n${ALIASES}`, "its aliases expand more than 10000 times"],
])("%j stops with exit 2, before anything is written", async ([grid, message], { expect, onTestFinished }) => {
  const dir = scratch(
    { ...task("one"), "grid.yaml": grid, "loop.yaml": "extends: ./loop.yaml", "empty.yaml": "" },
    onTestFinished,
  );
  const { exitCode, stdout, stderr } = await harnessgrid(["run", "grid.yaml", "-e", "local", "-o", "run"], {
    cwd: dir,
  });
  expect(stderr).toMatch(message);
  expect([exitCode, stdout, existsSync(join(dir, "run"))]).toEqual([2, "", false]);
});

test("a wrong flag is named as the flag", async () => {
  const { exitCode, stderr } = await project({ harnesses: ["oracle"] }).plan(["-k", "two"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/^error: -k: repeats: .*expected number/)]);
});

test("an absent engine stops docker with what to change, and auto then takes local", async () => {
  const grid = project({ harnesses: ["oracle"] });
  const env = { DOCKER_HOST: `unix://${grid.dir}/no.sock` };
  const { exitCode, stderr } = await grid.run(["-e", "docker"], env);
  expect([exitCode, stderr]).toEqual([
    2,
    expect.stringMatching(/No Docker engine answers at .*no.sock.*set DOCKER_HOST/),
  ]);
  await grid.run(["-e", "auto"], env);
  expect(await grid.sql("SELECT sandbox FROM trials")).toEqual([{ sandbox: "local" }]);
});

test.each([
  ["cannot be read", { "tasks/bad/task.toml": "[agent\n" }, /bad\/task.toml:1/],
  [
    "needs a build",
    { "tasks/bad/environment/Dockerfile": "FROM debian\nRUN make" },
    /bad .*needs a build step.*docker.*-x NAME/s,
  ],
  ["needs a GPU", { "tasks/bad/task.toml": "[environment]\ngpus = 1" }, /bad .*asks for a GPU/],
])("a task that %s stops the whole run before any request", async (_, files, message) => {
  const model = await scriptedModel(() => ({ text: "Done." }));
  const { exitCode, stderr } = await project(
    { models: [model.spec] },
    { ...task("good"), ...task("bad"), ...files },
  ).run();
  expect([exitCode, stderr, model.requests.length]).toEqual([2, expect.stringMatching(message), 0]);
});

test("the plan crosses the axes, runs a harness with no model once, and says which cells it leaves out", async () => {
  const models = ["a", "b"].map((id) => ({ id, base_url: "http://127.0.0.1:9/v1" }));
  const files = { ...task("one"), "lean.yaml": "extends: minimal" };
  const grid = project(
    { models, harnesses: ["builtin", "oracle"], profiles: ["creator", "./lean.yaml"], repeats: 3 },
    files,
  );
  const plan = JSON.parse((await grid.plan(["--json"])).stdout);
  expect(plan.cells.map(({ model, harness, profile }) => `${model} ${harness} ${profile}`)).toEqual([
    "a builtin lean",
    "b builtin lean",
    "none oracle standard",
  ]);
  expect(plan).toMatchObject({ trials: 9, left_out: [{ harness: "builtin", profile: "creator" }] });
  expect((await grid.plan()).stderr).toContain("left out: builtin · creator");
});

test("a grid means the same however it was saved or typed, and from whichever folder it is read", async () => {
  const grid = project({ name: "g", harnesses: ["oracle"], budget: "20 USD" });
  const clean = (await grid.plan(["--json"])).stdout;
  const typed = "\ufeff# mine\nname: g\n\ntasks: tasks/\nharnesses: Oracle\nsandbox: LOCAL \nbudget: $20\n";
  for (const lineEnd of ["\r\n", "\r"]) {
    writeFiles(grid.dir, { "grid.yaml": typed.replaceAll("\n", lineEnd) });
    // The YAML library's build for Node prints what it parses when this variable is set.
    expect(
      (await harnessgrid(["plan", join(grid.dir, "grid.yaml"), "--json"], { env: { LOG_STREAM: "1" } })).stdout,
    ).toBe(clean);
  }
});

test("the example grid is a valid plan", async () => {
  const { exitCode, stdout } = await harnessgrid(["plan", "examples/grid.yaml", "-e", "local"]);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("4 cells × 30 tasks × 3 repeats")]);
});
