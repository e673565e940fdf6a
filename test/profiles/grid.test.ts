import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveAxes } from "../../runner/axes.ts";
import { crossAxes } from "../../runner/cells.ts";
import { readGrid } from "../../runner/grid.ts";
import { filesUnder, harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { bash, project, scriptedModel, task, turns } from "../support/grids.ts";

const MODEL = { id: "m", base_url: "http://127.0.0.1:1/v1" };

async function cellsOf(text, files = {}) {
  const grid = `${text}\ntasks: tasks\nmodels: [${JSON.stringify(MODEL)}]`;
  const dir = scratch({ "grid.yaml": grid, ...task("one"), ...files });
  return crossAxes(await resolveAxes(readGrid(join(dir, "grid.yaml"), {})), {});
}

test("a sweep crosses an ablation, and each trial gets its own values", async () => {
  const model = await scriptedModel(turns());
  const grid = project({
    models: [model.spec],
    profiles: ["minimal"],
    ablate: { base: "minimal", add: ["todo"] },
    effort: ["low", "HIGH"],
    sweep: { "limits.requests": 5 },
  });
  expect((await grid.run()).exitCode).toBe(0);
  const seen = model.requests.map(({ conversation: { settings, tools } }) => `${settings.effort} ${tools.length}`);
  expect(seen.sort()).toEqual(["high 2", "high 3", "low 2", "low 3"]);
  const { profiles } = JSON.parse(readFileSync(join(grid.runDir, "run.json"), "utf8"));
  expect(Object.keys(profiles)).toHaveLength(4);
  expect(profiles["minimal+todo@effort=high@requests=5"]).toEqual({
    name: "minimal+todo@effort=high@requests=5",
    hash: expect.stringMatching(/^[0-9a-f]{64}$/),
    base: "minimal",
    effort: "high",
    limits: { requests: 5 },
    plugins: [{ id: "todo", change: "add", config: {} }],
    ablation: { base: "minimal@effort=high@requests=5", plugin: "todo", change: "add" },
    sweep: { profile: "minimal+todo", values: { effort: "high", "limits.requests": 5 } },
  });
});

test.each([
  ["ablate: { base: minimal, add: [todo, tood] }", /grid\.yaml:1:38: unknown plugin "tood"\. Did you mean "todo"\?/],
  ["ablate: { base: standard, add: todo }", /standard has "todo" already/],
  ["ablate: [{ base: standard, remove: [wab] }]", /grid\.yaml:1:37: standard has no "wab"\. Did you mean "web"\?/],
  ["ablate: { base: minimal }", /names no plugin/],
  ["ablate: { base: minimal, added: [todo] }", /unknown key "added"/],
  ["ablate: { base: minimal, add: [todo, todo] }", /"minimal\+todo" is among the profiles twice/],
  ["ablate: { base: minimal, add: mcp }", /"mcp" is on wherever there are mcp_servers/],
  ["ablate: { base: ./skilled.yaml, add: skills }", /"skills" is on wherever there are skills/],
  ["profiles: [./off.yaml]", /off\.yaml:1:\d+: "mcp" is on wherever there is a server/],
  ["effort: [low, hihg]", /grid\.yaml:1:15: .*Did you mean "high"\?/],
  ["effort: [low, LOW]", /grid\.yaml:1:15: "standard@effort=low" is among the profiles twice/],
  ["effort: []", /must not be empty/],
  ["temperature: [0, 3]", /grid\.yaml:1:18: temperature: /],
  ["sweep: { limits.request: [1] }", /Did you mean "limits\.requests"\?/],
  ["sweep: { plugins.ralph.max_rounds: [1] }", /standard has no plugin "ralph"/],
  ["sweep: { plugins.shell.timeout: [1] }", /unknown key "timeout"/],
  ["profiles: [./codx.yaml]", /harnesses\.codx: unknown harness\. Did you mean "codex"\?/],
  ["profiles: [./patch.yaml]", /dsh takes patches and env, not args/],
  ["profiles: [./unset.yaml]", /needs the variable HARNESSGRID_UNSET, which is not set/],
])("%s is refused", async (text, message) => {
  const files = {
    "codx.yaml": "harnesses: { codx: {} }",
    "skilled.yaml": "extends: minimal\nskills: ./s",
    "s/SKILL.md": "---\nname: s\ndescription: S.\n---",
    "off.yaml": "plugins: { mcp: false }",
    "patch.yaml": "harnesses: { dsh: { args: [-x] } }",
    "unset.yaml": `mcp_servers: { a: { command: a, args: ["$\{HARNESSGRID_UNSET}"] } }`,
  };
  await expect(cellsOf(text, files)).rejects.toThrow(message);
});

test("a harness is left out of what it cannot honour, with the reason", async () => {
  const { leftOut } = await cellsOf(
    "harnesses: [builtin, dsh, codex, aider]\nprofiles: [./sse.yaml, ./bare.yaml, ./native.yaml, ./search.yaml]",
    {
      "sse.yaml": "mcp_servers: { a: { type: sse, url: 'http://127.0.0.1:1' } }",
      "bare.yaml": "extends: minimal\nskills: s",
      "native.yaml": "harnesses: { codex: { args: [-x] }, builtin: , dsh: {} }",
      "search.yaml": "plugins: { web: { search_url: 'http://127.0.0.1:1/{query}' } }",
      "s/SKILL.md": "---\nname: s\ndescription: S.\n---\n",
    },
  );
  expect(leftOut.map(({ profile, reason }) => `${profile}: ${reason}`)).toEqual([
    'sse: dsh cannot reach the MCP server "a" over SSE',
    "search: dsh has no counterpart of the setting web.search_url",
    'sse: codex cannot reach the MCP server "a" over SSE',
    "bare: codex does not honour skills in minimal",
    "search: codex does not honour plugins",
    "sse: aider does not honour mcp_servers",
    "bare: aider honours standard, not minimal",
    "native: the profile has options for codex, builtin and dsh alone; `aider: {}` beside them runs aider with none",
    "search: aider does not honour plugins",
  ]);
});

test("the plan refuses by name a task whose own skills or servers would not be offered", async () => {
  const bringing = (name, toml) => ({ ...task(name), [`tasks/${name}/task.toml`]: `[environment]\n${toml}` });
  const files = {
    ...bringing("skilled", 'skills_dir = "/skills"'),
    ...bringing("served", 'mcp_servers = [{ name = "a", transport = "stdio", command = "a" }]'),
  };
  const ablate = { base: "standard", remove: ["skills"] };
  const { stderr } = await project({ models: [MODEL], harnesses: ["builtin", "nop", "aider"], ablate }, files).plan();
  expect(stderr).toMatch(/served .*: it brings its own mcp_servers, and aider does not honour mcp_servers\./);
  expect(stderr).toMatch(/skilled .*: it brings its own skills, and standard-skills has the plugin "skills" off\./);
});

test("an edited plugin is not resumed, compared or replayed as its earlier self", async () => {
  const model = await scriptedModel(turns(bash("touch done")));
  const plugin = (word) => `export default () => ({ prompt: "${word}" });`;
  const grid = project(
    { models: [model.spec], profiles: ["./own.yaml"] },
    { ...task("one"), "own.yaml": "extends: minimal\nplugins: [./mine.ts]", "mine.ts": plugin("Ahoy") },
  );
  const cli = (...args) => harnessgrid(args, { cwd: grid.dir });
  await grid.run();
  expect(model.requests[0].conversation.system).toContain("Ahoy");
  expect((await cli("replay", "run")).stderr).toMatch(/runs \S+mine\.ts on this machine\. If you trust the run/);
  expect((await cli("replay", "run", "--trust")).exitCode).toBe(0);

  writeFiles(grid.dir, { "mine.ts": plugin("Avast") });
  expect((await grid.run()).stderr).toContain('"own" differs in its plugins');
  expect((await cli("replay", "run", "--trust")).stderr).toMatch(/mine\.ts is not as it was in the run/);
  await cli("run", "grid.yaml", "-o", "later");
  expect((await cli("compare", "run", "later")).stdout).toMatch(/"own" differs between the runs in its\s+plugins/);
});

test("a run folder holds nothing of an MCP server but its name", async () => {
  const server = {
    command: "bash",
    args: ["-c", "echo said $B >&2", "hunter1"],
    env: { A: "hunter2", B: `$\{TOKEN}` },
  };
  const grid = project(
    { models: [MODEL], profiles: ["./own.yaml"], retries: 0 },
    { ...task("one"), "own.yaml": JSON.stringify({ extends: "minimal", mcp_servers: { words: server } }) },
  );
  await grid.run([], { TOKEN: "hunter3" });
  const kept = filesUnder(grid.runDir).join();
  expect(kept).toContain("The MCP server words did not start");
  expect(kept).toContain("said [TOKEN]");
  expect(kept).not.toContain("hunter");
  // A key that is replaced is no edit.
  expect((await grid.run([], { TOKEN: "hunter4" })).exitCode).toBe(3);

  grid.setGrid({ models: [{ ...MODEL, api_key_env: "TOKEN" }], profiles: ["./own.yaml"] });
  expect((await grid.run([], { TOKEN: "hunter3" })).stderr).toContain("TOKEN is a model's key");
});
