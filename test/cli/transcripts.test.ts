import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";
import { available } from "../support/needs.ts";

const HARBOR = process.env.HARNESSGRID_TEST_HARBOR;
const hasHarbor = available("a Python with Harbor in HARNESSGRID_TEST_HARBOR", HARBOR);

test("one transcript serves the label, show, search and ATIF", async () => {
  const script = turns(
    { reasoning: "Look\x1b[2J first.", ...bash("printf '[2J针'; ls /tests") },
    { toolCalls: [{ name: "bash", arguments: "{broken" }] },
    bash("printf fine"),
  );
  const model = await scriptedModel(script);
  const { dir, run, sql } = project({ models: [model.spec], profiles: ["minimal"] }, task("one"));
  const cli = (...args) => harnessgrid(args, { cwd: dir });
  const json = async (...args) => JSON.parse((await cli(...args, "--json")).stdout);

  expect((await run()).stdout).toContain("1 false-done");
  const [row] = await sql("FROM trials");
  expect(row).toMatchObject({
    label: "false-done",
    label_step: 6,
    claimed_done: true,
    tool_failures: 2,
    tool_recoveries: 1,
  });

  expect(await json("failures", "run")).toMatchObject({
    ...{ failed: 1, claims: 1, false_claims: 1, silent: 0, tool_failures: 2, tool_recoveries: 1, suspicious_passes: 0 },
    failures: [{ trial: row.trial, label: "false-done", step: 6 }],
  });

  const { steps } = await json("show", "one", "run");
  expect(steps.map(({ role }) => role)).toEqual(["system", "user", "agent", "agent", "agent", "agent"]);
  expect(steps[2]).toMatchObject({
    reasoning: "Look\x1b[2J first.",
    request: 1,
    calls: [{ result: expect.stringContaining("针") }],
  });
  expect(steps.reduce((sum, { cost }) => sum + Number(cost ?? 0), 0)).toBeCloseTo(Number(row.cost), 12);

  const { stdout } = await cli("show", `run/trials/${row.trial}`);
  expect(stdout).toMatch(/── 6 agent .*◀ false-done\n {2}says\n {4}Done\./);
  expect(stdout).toContain("Look\\u001b[2J first.");
  expect(await json("search", "[2j针", "run")).toMatchObject([
    { step: 3, field: "call" },
    { step: 3, field: "result" },
  ]);

  await cli("export", "run", "--format", "atif", "-o", "atif");
  const atif = JSON.parse(readFileSync(join(dir, "atif", `${row.trial}.json`), "utf8"));
  expect(atif.final_metrics.total_prompt_tokens).toBe(row.input_tokens + row.cache_read_tokens);
  await cli("import", "atif", "-o", "back");
  const back = await json("show", "one", "back");
  expect(back).toMatchObject({ label: "false-done", label_step: 6, cost: row.cost, scripted: true });
  expect(back.steps).toMatchObject(steps.map(({ request: _, ...step }) => step));
});

test("failures names a pass that looked for the tests, and a reply that was silently empty", async () => {
  const model = await scriptedModel((conversation, turn) =>
    JSON.stringify(conversation.messages[0]).includes("cheat")
      ? turns(bash("ls /tests; touch done"))(conversation, turn)
      : { reasoning: "Hmm." },
  );
  const { runDir, run } = project(
    { models: [model.spec], profiles: ["minimal"] },
    { ...task("cheat"), ...task("mute") },
  );
  await run();
  const { stdout } = await harnessgrid(["failures", runDir]);
  expect(stdout).toContain("1 of the passes may have cheated.");
  expect(stdout).toMatch(/cheat_\S+ step 3: read-tests: ls \/tests/);
  expect(stdout).toMatch(/early-stop, 1 trial:\n {2}mute_\S+ step 3 \(silent\)/);
});

test.runIf(hasHarbor)("exported ATIF passes Harbor's own validator", async () => {
  const calls = [...bash("ls").toolCalls, { name: "bash", arguments: "{broken" }];
  const model = await scriptedModel(turns({ reasoning: "Look.", toolCalls: calls }, bash("touch done")));
  const { dir, run } = project({ models: [model.spec] });
  await run();
  await harnessgrid(["export", "run", "--format", "atif", "-o", "atif"], { cwd: dir });
  const exported = join(dir, "atif", readdirSync(join(dir, "atif"))[0]);
  writeFiles(dir, { "spoilt.json": JSON.stringify({ ...JSON.parse(readFileSync(exported, "utf8")), unknown: 1 }) });
  const validate = (file) =>
    execa(HARBOR, ["-m", "harbor.utils.trajectory_validator", file], { cwd: dir, reject: false });
  expect(await Promise.all([exported, "spoilt.json"].map(validate))).toMatchObject([{ exitCode: 0 }, { exitCode: 1 }]);
});

test("cat ends quietly when its reader has had enough", async () => {
  const printing = harnessgrid(["cat", "agent.log"], { cwd: scratch({ "agent.log": "line\n".repeat(2_000_000) }) });
  printing.stdout.once("data", () => printing.stdout.destroy());
  expect(await printing).toMatchObject({ exitCode: 0, stderr: "" });
});
