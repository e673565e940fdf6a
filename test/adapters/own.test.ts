import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { loadHarness } from "../../adapters/own/load.ts";
import { fill } from "../../adapters/own/placeholders.ts";
import { hideValues } from "../../support/hide-values.ts";
import { filesUnder, harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { project, scriptedModel, task, turns } from "../support/grids.ts";
import { isInstalled, keptFile } from "./trials.ts";

const METERED = { protocol: "openai-chat", env: { URL: "{{gateway}}", KEY: "{{token}}" } };
const UNMETERED = { unmetered: true, model: "theirs" };
const load = (text, files = {}) => loadHarness("./mine.yaml", scratch({ "mine.yaml": text, ...files }));

/** A project whose one harness is `mine`, on a task that has the network. */
function withHarness(definition, { grid = {}, files = {}, ...options } = {}) {
  const tasks = { ...task("one", options), "tasks/one/task.toml": options.toml ?? "" };
  return project({ harnesses: ["./mine.yaml"], ...grid }, { ...tasks, "mine.yaml": stringify(definition), ...files });
}

describe("a harness file", () => {
  test.each([
    [{ ...METERED }, /needs one of "command" and "acp"/],
    [{ ...METERED, command: "agent --yes" }, /mine.yaml:\d+:1: command: must be a list of words/],
    [{ ...METERED, command: ["agent", "{{modle}}"] }, /command\[1\]: \{\{modle\}\} is unknown. Did you mean "model"/],
    [{ ...METERED, command: ["{{folder}}/agent"] }, /needs "folder"/],
    [{ ...METERED, command: "agent", folder: "absent" }, /there is no folder at/],
    [{ ...METERED, command: "agent", npm: "agent@latest" }, /exact version/],
    [{ ...METERED, command: "agent", files: { "../x": "" } }, /must be a path under HOME/],
    [{ ...METERED, command: "agent", name: "Codex" }, /name of a shipped harness/],
    [{ ...METERED, command: "agent", host_env: ["OPENAI_API_KEY"] }, /host_env: is for an unmetered harness alone/],
    [{ protocol: "gemini", command: "agent" }, /must hand the harness \{\{gateway\}\}/],
    [{ unmetered: true, command: "agent" }, /model: is required/],
    [{ ...UNMETERED, command: "agent", env: { "A B": "" } }, /must be the name of a variable/],
    [{ ...UNMETERED, command: ["agent", 1.5] }, /must be in quotes/],
    [{ ...UNMETERED, command: ["agent", { "{ model }": null }] }, /needs quotes/],
  ])("%j is refused", (definition, message) => {
    expect(() => load(stringify(definition))).toThrow(message);
  });

  test("has a version that follows what it does, and not how it is written or where", () => {
    const text = "command: [run]\nfolder: agent\nunmetered: true\nmodel: m\nenv: {A: 1, B: 2}\n";
    const versionOf = (yaml, more = {}) => load(yaml, { "agent/run": "1", ...more }).version;
    const version = versionOf(text);
    const reworded = `\ufeff# Mine\r\ndescription: x\r\n${text.replace("A: 1, B: 2", 'B: "2", A: 1')}`;
    expect(versionOf(reworded, { "agent/.git/HEAD": "", "agent/.env": "KEY=1" })).toBe(version);
    expect(versionOf(text.replace("A: 1", "A: 3"))).not.toBe(version);
    expect(versionOf(text, { "agent/run": "2" })).not.toBe(version);
  });

  test("what fills a placeholder stays text", () => {
    const texts = fc.array(fc.oneof(fc.string(), fc.constantFrom("{{token}}", "$&", "{{{{"))).map((it) => it.join(""));
    const property = fc.property(texts, (value) => {
      expect(fill({ "{{model}}": ["<{{ Model }}>{{{{model}}"] }, () => value)).toEqual({
        [value]: [`<${value}>{{model}}`],
      });
    });
    fc.assert(property, { seed: 1 });
  });

  test("may not show the agent the tasks", async () => {
    const { exitCode, stderr } = await withHarness({ ...UNMETERED, command: "true", folder: "." }).plan();
    expect(stderr).toMatch(/would show the agent .*tasks\/one/);
    expect(exitCode).toBe(2);
  });
});

describe("an unmetered harness", () => {
  const SECRET = 'sk-"quoted"/not-a-real-key';

  test("has unknown usage everywhere, and gets only the variables it names, whose values stay out of the run", async () => {
    const script = 'echo "$MINE,$OTHER" | tee /logs/agent/log /logs/artifacts/copy done; [[ $MINE == sk-* ]]';
    const grid = withHarness(
      { ...UNMETERED, command: ["bash", "-c", script], host_env: "MINE" },
      { check: "cat /app/done >&2", grid: { harnesses: ["./mine.yaml", "nop"] } },
    );
    const plan = await grid.plan();
    expect(plan.stdout).toMatch(/theirs +mine +standard +unmetered +unknown/);
    expect(plan.stderr).toContain("needs the variable MINE");
    expect((await grid.run()).exitCode).toBe(2);

    const { stdout, stderr } = await grid.run([], { MINE: SECRET, OTHER: "other" });
    expect(stdout).toMatch(/theirs .* unknown +unknown .*\n.*unmetered/);
    expect(stdout).toContain("Total bill: unknown.");
    expect(await grid.sql("SELECT * FROM trials WHERE unmetered")).toMatchObject([
      { model: "theirs", status: "passed", cost: null, input_tokens: null, turns: null, requests: null },
    ]);
    expect(keptFile(grid.runDir, "agent.log")).toBe("[MINE],\n");
    expect([stdout, stderr, ...filesUnder(grid.runDir)].join()).not.toContain("not-a-real-key");

    const [{ trial }] = await grid.sql("SELECT trial FROM trials WHERE unmetered");
    expect((await harnessgrid(["show", trial, "run"], { cwd: grid.dir })).stdout).toContain("Unmetered: cost");

    expect((await harnessgrid(["cost", grid.runDir])).stdout).toMatch(/unknown amount.*1 unmetered attempt/);
    await harnessgrid(["report", "run", "-o", "report.html"], { cwd: grid.dir });
    expect(readFileSync(join(grid.dir, "report.html"), "utf8")).toContain("1 attempt unmetered");
  });

  test("is not free because a scripted model has the same name, and a comparison marks it", async () => {
    const model = await scriptedModel(turns(), { id: "theirs" });
    const grid = withHarness({ ...UNMETERED, command: "true" });
    await grid.run();
    // Alone it runs `minimal`. On a task with a network, `standard` would install a Node.
    grid.setGrid({ harnesses: ["builtin"], models: [model.spec] });
    expect((await grid.run()).stdout).toContain("Total bill: unknown.");
    const ask = async (...args) => (await harnessgrid([...args, "run"], { cwd: grid.dir })).stdout;
    expect(JSON.parse(await ask("cost", "--json")).billed.cells).toMatchObject([
      { harness: "mine", scripted: false },
      { harness: "builtin", scripted: true },
    ]);
    expect(await ask("compare")).toContain("Unmetered: mine.");
  });

  test("leaves the spend unknown when the run resumes with other harnesses", async () => {
    const grid = withHarness({ ...UNMETERED, command: "true" });
    await grid.run();
    grid.setGrid({ harnesses: ["./mine.yaml", "nop"] });
    expect((await grid.run()).stderr).toMatch(/nop · standard .* spent an unknown amount/);
  });

  test("that fails is an error, since its provider may be at fault", async () => {
    const command = ["bash", "-c", 'echo "bad key $MINE" | tee /logs/agent/trace; exit 1'];
    const grid = withHarness({ ...UNMETERED, command, host_env: ["MINE"] });
    expect((await grid.run([], { MINE: SECRET })).exitCode).toBe(3);
    expect(await grid.sql("SELECT label, detail FROM trials")).toEqual([
      { label: "setup", detail: expect.stringContaining("bad key [MINE]") },
    ]);
    for (const name of ["agent.log", "trace"]) expect(keptFile(grid.runDir, name)).toBe("bad key [MINE]\n");
  });

  test.each([
    [{ grid: { budget: "1 USD" } }, /unmetered, so nothing can hold it to a budget/],
    [{ grid: { limits: { tokens: 5 } } }, /a limit on tokens/],
    [{ grid: { profiles: ["minimal"] } }, /no cell can run/],
    [{ toml: "[environment]\nallow_internet = false" }, /needs the network/],
    [{ toml: '[agent]\nnetwork_mode = "no-network"' }, /needs the network/],
  ])("is refused with %j", async (options, message) => {
    const { exitCode, stderr } = await withHarness({ ...UNMETERED, command: "true" }, options).plan();
    expect(stderr).toMatch(message);
    expect(exitCode).toBe(2);
  });

  test("resumes until its folder is edited", async () => {
    const grid = withHarness(
      { ...UNMETERED, command: ["bash", "{{folder}}/run"], folder: "agent" },
      { files: { "agent/run": "[[ ! -e $(dirname $0)/.env ]] && touch done; ! touch $0", "agent/.env": "KEY=1" } },
    );
    const env = { HARNESSGRID_CACHE: scratch() };
    await grid.run([], env);
    await grid.run(["-k", "2"], env);
    expect(await grid.sql("SELECT status FROM attempts")).toEqual([{ status: "passed" }, { status: "passed" }]);
    writeFiles(grid.dir, { "agent/run": "true" });
    expect((await grid.run(["-k", "3"], env)).stderr).toContain('"mine" differs in its version');
  });

  test("hiding a value leaves other bytes alone", () => {
    const content = (text) => Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(text)]);
    const said = `${SECRET} ${JSON.stringify(SECRET)} ${encodeURIComponent(SECRET)} é`;
    expect(hideValues(content(said), { A: "sk-", B: SECRET })).toEqual(content('[B] "[B]" [B] é'));
  });
});

describe("an ACP agent", () => {
  /** An agent in bash, which answers each request with the next of these members. */
  async function attempt(...answers) {
    const script = `echo noise >&2
for answer; do read -r request; echo "$request" >> /logs/agent/requests; [[ $request =~ \\"id\\":([0-9]+) ]]
echo "{\\"jsonrpc\\":\\"2.0\\",\\"id\\":\${BASH_REMATCH[1]},$answer}"; done`;
    const acp = ["bash", "-c", script, "agent", ...answers];
    const grid = withHarness({ ...UNMETERED, acp, authenticate: "login" }, { check: "true" });
    await grid.run();
    return { ...grid, trial: (await grid.sql("SELECT status, detail FROM trials"))[0] };
  }
  const OPENING = ['"result":{"protocolVersion":1}', '"result":{}', '"result":{"sessionId":"s"}'];

  test("is initialized, authenticated and prompted, with its standard error kept apart", async () => {
    const { trial, runDir } = await attempt(...OPENING, '"result":{"stopReason":"end_turn"}');
    expect(trial.status).toBe("passed");
    const requests = keptFile(runDir, "requests").trim().split("\n").map(JSON.parse);
    expect(requests).toMatchObject([
      { method: "initialize" },
      { method: "authenticate", params: { methodId: "login" } },
      { method: "session/new", params: { cwd: "/app" } },
      { method: "session/prompt", params: { prompt: [{ text: "Do one." }] } },
    ]);
    expect(keptFile(runDir, "stderr.log")).toBe("noise\n");
  });

  test.each([
    [['"result":{"protocolVersion":9}'], /version 9 of the protocol/],
    [[OPENING[0], '"error":{"code":-32000,"message":"Log in first"}'], /Log in first/],
    [OPENING, /noise The ACP turn failed/],
  ])("that answers %j has failed", async (answers, detail) => {
    expect((await attempt(...answers)).trial).toEqual({ status: "error", detail: expect.stringMatching(detail) });
  });
});

// pi's install brings the Node that the relay runs on.
describe.skipIf(!isInstalled("pi"))("a metered command", () => {
  test("from npm runs by its name, with a model name that stays text in its files and arguments", async () => {
    const name = `it's "$(odd)" {{token}}`;
    const model = await scriptedModel(turns(), { model: name });
    const provider = { baseUrl: "{{gateway}}/v1", api: "openai-completions", apiKey: "{{token}}" };
    const grid = withHarness(
      {
        npm: "@earendil-works/pi-coding-agent@1.12.0",
        command: ["pi", "--print", "--offline", "--provider", "own", "--model", "{{model}}"],
        protocol: "openai-chat",
        files: { ".pi/agent/models.json": { providers: { own: { ...provider, models: [{ id: "{{model}}" }] } } } },
      },
      { grid: { models: [model.spec] }, toml: "[environment]\nallow_internet = false", check: "true" },
    );
    await grid.run();
    expect(await grid.sql("SELECT status, turns, sent_model FROM trials JOIN requests USING (trial)")).toEqual([
      { status: "passed", turns: 1, sent_model: name },
    ]);
  });

  test("that is not in the image is a setup error", async () => {
    const model = await scriptedModel(turns());
    const grid = withHarness({ ...METERED, command: "absent-agent" }, { grid: { models: [model.spec] } });
    await grid.run();
    expect(await grid.sql("SELECT label, detail FROM trials")).toEqual([
      { label: "setup", detail: expect.stringContaining("absent-agent: command not found") },
    ]);
    expect(keptFile(grid.runDir, "agent.log")).toContain("absent-agent: command not found");
  });
});

test.skipIf(!isInstalled("mini-swe-agent"))("a command from PyPI keeps its own braces as text", async () => {
  const grid = withHarness({
    ...UNMETERED,
    pypi: "mini-swe-agent==2.4.6",
    command: ["{{home}}/agent.py", "--template={instruction}", "{{instruction}}"],
    files: { "agent.py": "import sys; print(*sys.argv[1:])" },
  });
  await grid.run();
  expect(keptFile(grid.runDir, "agent.log")).toBe("--template={instruction} Do one.\n");
});
