import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { harnessgrid, writeFiles } from "../support/cli.ts";
import { bash, project, REWARD, scriptedModel, task } from "../support/grids.ts";

/** Each step passes when a file of its name exists, and its solution makes that file. */
function stepped(name, steps, root = "") {
  const toml = Object.entries(steps).map(([step, { toml = "" }]) => `[[steps]]\nname = "${step}"\n${toml}`);
  const files = task(name, { toml: [root, ...toml].join("\n") });
  for (const [step, { test, solve = `touch ${step}`, setup }] of Object.entries(steps)) {
    const dir = `tasks/${name}/steps/${step}`;
    files[`${dir}/instruction.md`] = step;
    files[`${dir}/solution/solve.sh`] = solve;
    files[`${dir}/tests/test.sh`] = test ?? `if [[ -e ${step} ]]; then echo 1; else echo 0; fi >${REWARD}`;
    if (setup) files[`${dir}/workdir/setup.sh`] = setup;
  }
  return files;
}

const FAILS = { solve: ":" };
const OUTCOMES = "SELECT task, status, label, reward, detail FROM trials";
const byTask = (rows) => Object.fromEntries(rows.map(({ task, ...row }) => [task, row]));

test("steps share a sandbox, and are scored and cut short as in Harbor", async () => {
  const server = "(while :; do touch /tmp/up; sleep 0.02; done) &";
  const grid = project(
    { harnesses: ["oracle"], retries: 0 },
    {
      ...stepped("all", {
        a: { setup: "echo set >prepared", solve: "[[ -e prepared ]] && touch a" },
        b: { solve: "[[ -e a && ! -e /tests/test.sh && ! -e /logs/verifier/reward.txt ]] && touch b" },
        c: { test: `. /tests/shared.sh >${REWARD}` },
      }),
      "tasks/all/tests/shared.sh": "echo 1",
      ...stepped("mean", { a: FAILS, b: {} }),
      ...stepped("final", { a: FAILS, b: {} }, 'multi_step_reward_strategy = "final"'),
      ...stepped("gated", { a: {}, b: { ...FAILS, toml: "min_reward = 1" }, c: {} }),
      ...stepped("gated-by-key", { a: { toml: "min_reward = { style = 0.5 }" }, b: {} }),
      ...stepped("bad-setup", { a: {}, b: { setup: "echo no disk; exit 4" } }),
      ...stepped("bad-setup-after-a-fail", { a: FAILS, b: { setup: "[[ -e a ]]" } }),
      ...stepped("no-grade", { a: {}, b: { test: ":" } }),
      ...stepped("service", {
        a: { setup: server, solve: "touch a; sleep 100", toml: "agent.timeout_sec = 5" },
        b: { setup: "rm /tmp/up", toml: 'healthcheck = { command = "ls /tmp/up", interval_sec = 0.1, retries = 50 }' },
      }),
    },
  );
  await grid.run();
  expect(byTask(await grid.sql(OUTCOMES))).toMatchObject({
    all: { status: "passed", reward: 1 },
    mean: { status: "failed", reward: 0.5, detail: 'Step "a": The reward was 0.' },
    final: { status: "passed", reward: 1 },
    gated: { status: "failed", reward: 0.5, detail: expect.stringMatching(/^Step "b": .*min_reward of 1/) },
    "gated-by-key": { status: "failed", reward: 1 },
    "bad-setup": { status: "error", label: "setup", detail: expect.stringContaining("no disk") },
    "bad-setup-after-a-fail": { status: "failed", reward: 0 },
    "no-grade": { status: "error", label: "verifier", reward: null },
    service: { status: "passed" },
  });

  const passes = `echo 1 >${REWARD}`;
  writeFiles(grid.dir, {
    "tasks/mean/steps/a/tests/test.sh": `[[ ! -e b ]] && ${passes}`,
    "tasks/gated/steps/b/tests/test.sh": passes,
    "tasks/bad-setup-after-a-fail/steps/a/tests/test.sh": `echo 0.25 >${REWARD}`,
  });
  const { stdout } = await harnessgrid(["regrade", grid.runDir, "mean", "gated", "bad-setup-after-a-fail"]);
  expect(stdout).toContain("failed (0) → failed (0.25), from its files");
  expect(stdout).toContain("failed (0.5) → passed (1), from its files");
  expect(stdout).toMatch(/gated: the scores still use the OLD.*the trial never ran the step \\"c/s);
});

test("each step is a main conversation with an ending of its own, under limits that cover them all", async () => {
  const replies = {
    hang: [bash("sleep 100")],
    lie: [{ text: "The task is complete." }],
    down: [{ status: 401 }],
    spin: Array(9).fill(bash(":")),
  };
  const model = await scriptedModel(({ messages }, turn) => {
    const step = textOf(messages[0].parts);
    return (replies[step] ?? [bash(`touch ${step}`)])[turn] ?? { text: "Done." };
  });
  const grid = project(
    { models: [model.spec], limits: { requests: 5 } },
    {
      ...stepped("timed", { hang: { toml: "agent.timeout_sec = 5" }, b: {} }),
      ...stepped("lied", { lie: {}, b: {} }),
      ...stepped("outage", { down: {}, b: {} }),
      ...stepped("spent", { a: {}, spin: {}, c: {}, d: {} }),
    },
  );
  await grid.run();
  const rows = byTask(await grid.sql("SELECT task, trial, label, label_step, reward, turns, requests FROM trials"));
  expect(rows).toMatchObject({
    timed: { label: "timeout", reward: 0.5, turns: 3 },
    lied: { label: "false-done", label_step: 3, reward: 0.5, turns: 3 },
    outage: { label: "provider", reward: null, requests: 1 },
    spent: { label: "limit", reward: 0.25, requests: 5 },
  });
  const kept = readFileSync(join(grid.runDir, "trials", rows.lied.trial, "1/steps/b/verifier/reward.txt"), "utf8");
  expect(kept).toBe("1\n");

  const [whole, cut] = await Promise.all(["lied", "timed"].map((name) => harnessgrid(["replay", grid.runDir, name])));
  expect([whole.exitCode, whole.stdout]).toEqual([0, expect.stringContaining("3 requests as recorded")]);
  expect([cut.exitCode, cut.stderr]).toEqual([2, expect.stringContaining('its step "hang" was stopped by a timeout')]);
});
