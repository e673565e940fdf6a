import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Prelude } from "../../gateway/prelude.ts";
import { trajectoryOf } from "../../runner/replay/recordings.ts";
import { harnessgrid, sql } from "../support/cli.ts";
import { bash, project, scriptedModel, task, toolResults, turns } from "../support/grids.ts";

const create = {
  reasoning: "A file first.",
  toolCalls: [{ name: "str_replace_editor", arguments: { command: "create", path: "/app/made", file_text: "early" } }],
};

/** Its steps: 1 system, 2 user, 3 to 5 calls, 6 the last words. It fails, since nothing makes /app/done. */
async function parentRun(model = {}, second = bash("echo stable")) {
  const first = await scriptedModel(turns(create, second, bash("rm made")), model);
  const grid = project({ models: [first.spec] }, task("one", { check: "[[ -e /app/done && -e /app/made ]]" }));
  await grid.run([], { MY_KEY: "sk-dummy" });
  const fork = (...flags) =>
    harnessgrid(["fork", "one", "run", ...flags], { cwd: grid.dir, env: { MY_KEY: "sk-dummy" } });
  return { ...grid, first, fork };
}

test("a fork replays to its step, goes on with another model and profile, and is in no score", async () => {
  const parent = await parentRun();
  const script = (_, turn) => (turn === 2 ? bash("cat made; touch done") : { text: "Done." });
  const other = await scriptedModel(script, { id: "other", protocol: "anthropic-messages" });
  parent.setGrid({ models: [other.spec] });
  const before = await parent.sql("FROM trials");

  const flags = ["--at", "4", "-m", "other", "--grid", "grid.yaml", "--profile", "standard", "--json"];
  const { exitCode, stdout } = await parent.fork(...flags);
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    ...{ status: "passed", model: "other", profile: "standard", turns: 4, tool_calls: 3, scripted: true },
    output_tokens: other.requests.reduce((sum, { usage }) => sum + usage.output, 0),
  });
  expect(JSON.parse(stdout).forked_from).toEqual({ run: "run", trial: before[0].trial, attempt: 1, step: 4 });
  expect(parent.first.requests).toHaveLength(4);
  expect(toolResults(other)).toEqual(["Created /app/made.", "stable", "early"]);
  const { tools, messages } = other.requests[0].conversation;
  expect(tools.map(({ name }) => name)).toContain("todo_write");
  expect(messages[1].parts.map(({ type }) => type)).toEqual(["tool-call"]);

  const both = [parent.runDir, join(parent.runDir, "forks", "1")];
  expect(await sql("FROM trials", ...both)).toEqual(before);
  const counts = "SELECT (SELECT count(*) FROM forks) AS forks, count(*) AS replayed, sum(cost)::DOUBLE AS cost";
  expect(await sql(`${counts} FROM requests WHERE replayed`, ...both)).toEqual([{ forks: 1, replayed: 2, cost: 0 }]);
  expect((await harnessgrid(["compare", ...both])).stderr).toContain("nothing to compare");

  // A conversation that is live, such as a subagent's, never gets a reply that another has yet to ask for.
  const trajectory = trajectoryOf(parent.runDir, { trial: before[0].trial, attempt: 1 });
  const prelude = new Prelude(trajectory, new Map([1, 2].map((request) => [request, { isSide: false }])), true);
  const [live, second] = [other.requests[1], parent.first.requests[1]].map(({ conversation }) => conversation);
  expect(prelude.take(live, "openai-chat")).toBeUndefined();
  expect(prelude.take(second, "openai-chat").parts).toMatchObject([{ name: "bash" }]);
  expect(prelude.nextRequest).toBe(1);

  const shown = await harnessgrid(["show", JSON.parse(stdout).path], { cwd: parent.dir });
  expect(shown.stdout).toMatch(/A fork of one_m_\S+, attempt 1, in run, replayed to step 4\..*echo stable.*cat made/s);
});

test("a fork says where its replay drifted, and refuses what it cannot or should not do", async () => {
  const parent = await parentRun({ api_key_env: "MY_KEY" }, bash("cat /proc/sys/kernel/random/uuid"));
  const refusals = [
    [["--at", "9", "--trust"], "the trial has 6 steps"],
    [["--at", "6", "--trust"], "nothing would run live"],
    [["--at", "4"], "would send the variable MY_KEY to http://127.0.0.1"],
    [["--at", "4", "--trust", "-o", "run"], "a fork has a folder to itself"],
  ];
  for (const [flags, message] of refusals) {
    expect(await parent.fork(...flags)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  }
  expect(readdirSync(parent.runDir)).not.toContain("forks");

  const { stdout } = await parent.fork("--at", "4", "--trust");
  expect(stdout).toMatch(/A tool's result before step 5 was "[\w-]{36}", and in the replay "[\w-]{36}"/);
  expect(parent.first.requests).toHaveLength(6);
  expect(parent.first.requests[4].conversation.messages[1].parts[0]).toMatchObject({ text: "A file first." });
});

test("a fork that ends during its replay is no verdict on the model", async () => {
  const model = await scriptedModel(turns(bash("sleep 60")));
  const grid = project({ models: [model.spec] }, task("one", { toml: "agent.timeout_sec = 4" }));
  await grid.run();
  const { exitCode, stdout } = await harnessgrid(["fork", "one", "run", "--at", "3", "--json"], { cwd: grid.dir });
  expect(JSON.parse(stdout)).toMatchObject({ status: "error", label: "setup", reward: null });
  expect([exitCode, model.requests.length]).toEqual([3, 1]);
});
