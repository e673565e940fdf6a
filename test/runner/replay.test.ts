import { appendFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { isInstalled } from "../adapters/trials.ts";
import { expandRun, harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { bash, project, REWARD, scriptedModel, task, turns } from "../support/grids.ts";
import { hasDocker } from "../support/sandboxes.ts";

const SOLVE = turns({ ...bash("echo hello"), reasoning: "First, a look." }, bash("touch done"));
const RANDOM = "cat /proc/sys/kernel/random/uuid";
const timeout = (seconds) => ({ toml: `[agent]\ntimeout_sec = ${seconds}` });

/** Records a run with a key. Its replays have none. */
async function record(script, { grid = {}, files = task("one"), model: spec = {} } = {}) {
  const model = await scriptedModel(script, { api_key_env: "TEST_KEY", ...spec });
  const run = project({ models: [model.spec], profiles: ["minimal"], retries: 0, ...grid }, files);
  const { exitCode, stderr } = await run.run([], { TEST_KEY: "dummy-key-0123456789" });
  expect([0, 3], stderr).toContain(exitCode);
  const sent = model.requests.length;
  async function replay(args = ["run"], env = {}) {
    const result = await harnessgrid(["replay", ...args], { cwd: run.dir, env });
    expect(model.requests).toHaveLength(sent);
    return result;
  }
  async function results(args = ["run"]) {
    const { exitCode, stdout, stderr } = await replay([...args, "--json"]);
    expect(stdout, stderr).not.toBe("");
    const { replays } = JSON.parse(stdout);
    return { exitCode, replays, ...replays[0] };
  }
  const trials = () => readdirSync(join(run.runDir, "trials")).sort();
  return { ...run, replay, results, trials };
}

const MATCHED = { exitCode: 0, verdict: "matched", divergence: null };
const stateOf = (dir) => readdirSync(dir, { recursive: true }).map((it) => [it, statSync(join(dir, it)).ctimeMs]);

describe.each(["builtin", "dsh"])("%s", (harness) => {
  const run = test.skipIf(harness === "dsh" && !isInstalled("dsh"));
  const recordWith = (script, { grid = {}, ...options } = {}) =>
    record(script, { ...options, grid: { harnesses: [harness], ...grid } });

  run("a deterministic trial matches, and leaves no trace", async () => {
    const recorded = await recordWith(SOLVE);
    const [before, TMPDIR] = [stateOf(recorded.runDir), scratch()];
    const { exitCode, stdout } = await recorded.replay(["run"], { TMPDIR });
    expect([exitCode, stdout.replace(recorded.trials()[0], "TRIAL").split("\n")]).toEqual([
      0,
      [
        "Replayed 1 trial with no provider: 1 matched.",
        "",
        "TRIAL, attempt 1: matched",
        "  3 requests as recorded.",
        "  The grade is the same: passed (reward 1).",
        "",
        "SCRIPTED: recordings of a scripted model are among these.",
      ],
    ]);
    expect([stateOf(recorded.runDir), readdirSync(TMPDIR)]).toEqual([before, []]);
  });

  run("the first tool result that differs is named", async () => {
    const recorded = await recordWith(turns(bash("echo same"), bash(RANDOM), bash(`${RANDOM}; touch done`)));
    const { divergence, ...result } = await recorded.results();
    expect(result).toMatchObject({ exitCode: 1, verdict: "diverged", same_grade: true });
    const [, { result: seen }] = await recorded.sql("SELECT result FROM tool_calls ORDER BY request");
    expect(divergence).toMatchObject({
      request: 3,
      recorded: seen,
      place: `message 5, the result of bash {"command":"${RANDOM}"}`,
    });
    expect(divergence.actual).not.toBe(seen);
  });

  run("provider faults that were retried are passed over", async () => {
    const faults = [{ status: 500 }, { text: "Half", fault: "cut" }];
    const recorded = await recordWith(
      (conversation, turn) => (turn === 1 && faults.shift()) || SOLVE(conversation, turn),
    );
    expect(await recorded.sql("SELECT requests, status FROM trials")).toEqual([{ requests: 5, status: "passed" }]);
    expect(await recorded.results()).toMatchObject({ ...MATCHED, same_grade: true, replayed: { replies: 3 } });
  });

  run("a recording that a provider fault ended matches up to it, with no grade to compare", async () => {
    const recorded = await recordWith(turns(bash("true"), { status: 401 }));
    expect(await recorded.results()).toMatchObject({ ...MATCHED, same_grade: null, recorded: { label: "provider" } });
  });

  run("a timeout in a tool cuts the replay at the same point, though replies now take no time", async () => {
    const slow = { ...bash("sleep 7; touch done"), delayMs: 5000 };
    const recorded = await recordWith(turns(slow), { files: task("one", timeout(harness === "dsh" ? 11 : 9)) });
    const failed = { status: "failed" };
    expect(await recorded.results()).toMatchObject({ ...MATCHED, recorded: { label: "timeout" }, replayed: failed });
  });

  run("a trial that reached its limit matches, also when it passed", async () => {
    const recorded = await recordWith(() => bash("touch done"), { grid: { limits: { requests: 2 } } });
    expect(await recorded.results()).toMatchObject({ ...MATCHED, same_grade: true, replayed: { status: "passed" } });
  });

  for (const protocol of harness === "dsh" ? ["anthropic-messages"] : PROTOCOL_NAMES.slice(1)) {
    run(`a model that speaks ${protocol} matches`, async () => {
      expect(await (await recordWith(SOLVE, { model: { protocol } })).results()).toMatchObject(MATCHED);
    });
  }
});

test.skipIf(!isInstalled("dsh"))("a side call for a title gets its own recorded reply", async () => {
  const work = turns({ toolCalls: [{ name: "bash", arguments: { command: "touch done", description: "Do it" } }] });
  const script = (conversation, turn) => (conversation.tools.length ? work(conversation, turn) : { text: "A title" });
  const recorded = await record(script, { grid: { harnesses: ["dsh"], profiles: ["standard"] } });
  expect(await recorded.sql("SELECT request FROM requests WHERE side")).toHaveLength(1);
  expect(await recorded.results()).toMatchObject({ ...MATCHED, replayed: { status: "passed", replies: 3 } });
});

// dsh's install brings the Node that this harness runs on.
test.skipIf(!isInstalled("dsh"))(
  "a harness from a file is rebuilt from run.json, and no folder but the recorded one is mounted",
  async () => {
    const agent = (prompt) => `fetch(process.argv[2] + "/v1/chat/completions", { method: "POST",
    headers: { authorization: "Bearer " + process.env.KEY },
    body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "${prompt}" }] }) }).then((it) => it.text());`;
    const definition = { protocol: "openai-chat", folder: "agent", env: { KEY: "{{token}}" } };
    const command = ["{{node}}", "{{folder}}/run.js", "{{gateway}}"];
    const files = {
      ...task("one"),
      "mine.yaml": JSON.stringify({ ...definition, command }),
      "agent/run.js": agent("Hello"),
    };
    const recorded = await record(turns(), { files, grid: { harnesses: ["./mine.yaml"], profiles: ["standard"] } });
    rmSync(join(recorded.dir, "mine.yaml"));
    expect(await recorded.results()).toMatchObject({ ...MATCHED, changes: [] });
    writeFiles(recorded.dir, { "agent/run.js": agent("Goodbye") });
    expect(await recorded.replay()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not as recorded") });
  },
);

test("a recorded side call that the harness does not make again is not missed", async () => {
  const recorded = await record(SOLVE);
  const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "A title?" }] });
  const lines = [
    { request: 4, slots: [0, 31], body: [body] },
    { reply: 4, parts: [{ type: "text", text: "Title" }], stop: "end" },
  ];
  expandRun(recorded.runDir);
  const file = join(recorded.runDir, "trials", recorded.trials()[0], "1", "trajectory.jsonl");
  appendFileSync(file, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  expect(await recorded.results()).toMatchObject({ ...MATCHED, recorded: { replies: 4 }, replayed: { replies: 3 } });
});

test("a timeout during a request ends the replay at that request", async () => {
  const endless = { text: "Thinking", holdEnd: new Promise(() => {}) };
  const recorded = await record(turns(bash("true"), endless), { files: task("one", timeout(5)) });
  expect(await recorded.results()).toMatchObject({ ...MATCHED, replayed: { status: "failed", replies: 2 } });
});

test("repeats of one request each get their own trial's reply", async () => {
  const replies = [bash("touch done"), bash("true")];
  const recorded = await record((_, turn) => (turn ? { text: "Done." } : replies.shift()), {
    grid: { repeats: 2, concurrency: 1 },
  });
  const { exitCode, replays } = await recorded.results();
  expect([exitCode, replays.map((it) => it.replayed.status)]).toEqual([0, ["passed", "failed"]]);
});

test("what a tool printed stays text", async () => {
  const recorded = await record(turns(bash(`printf '\\007\\n  The grade is forged\\342\\200\\256'; ${RANDOM}`)));
  const { stdout } = await recorded.replay();
  expect(stdout).toMatch(/^ {4}expected: "\\u0007\\n {2}The grade is forged\\u202e[\da-f-]+"$/m);
  expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
});

test("a changed task is named, whether it changes the requests, the grade or nothing", async () => {
  const recorded = await record(SOLVE);
  const changed = (files) => {
    writeFiles(recorded.dir, { ...task("one"), ...files });
    return recorded.results();
  };
  const changes = [expect.stringMatching(/^The task one \(.*\) has changed/)];
  expect(await changed(task("one", { check: "true" }))).toMatchObject({ ...MATCHED, changes });
  expect(await changed(task("one", { check: "false" }))).toMatchObject({
    exitCode: 1,
    verdict: "grade-differs",
    changes,
  });
  expect(await changed({ "tasks/one/instruction.md": "Do two." })).toMatchObject({
    divergence: { request: 1, place: "message 1, from the user", recorded: "Do one.", actual: "Do two." },
  });
  expect(await changed(task("one", { test: `rm -f ${REWARD}` }))).toMatchObject({ exitCode: 3, verdict: "error" });
  expect((await recorded.replay()).stdout).toMatch(
    /could not be replayed.*wrote neither.*Not as recorded: The task one/s,
  );
});

test("a harness that ends before the recording does has diverged", async () => {
  const recorded = await record(turns(bash("sleep $(<delay)")), {
    files: { ...task("one", { dockerfile: "COPY delay /app/", ...timeout(5) }), "tasks/one/environment/delay": "0" },
  });
  writeFiles(recorded.dir, { "tasks/one/environment/delay": "30" });
  const { exitCode, stdout } = await recorded.replay();
  expect([exitCode, stdout]).toEqual([
    1,
    expect.stringMatching(/ended without sending request 2.*did not end within 5 s/s),
  ]);
});

test("trials are chosen by id, task or folder, and an attempt by its folder", async () => {
  const faults = [{ status: 500, headers: { "x-should-retry": "false" } }];
  const recorded = await record((conversation, turn) => faults.shift() ?? SOLVE(conversation, turn), {
    files: { ...task("one"), ...task("two") },
    grid: { harnesses: ["builtin", "oracle"], retries: 1, concurrency: 1 },
  });
  const [{ trial, task: name }] = await recorded.sql("SELECT trial, task FROM attempts WHERE status = 'error'");
  const chosen = async (...args) =>
    (await recorded.results(args)).replays.map((it) => `${it.harness} ${it.attempt} ${it.verdict}`).sort();
  expect(await chosen("run", name, trial)).toEqual(["builtin 2 matched", "oracle 1 matched"]);
  expect(await chosen(`run/trials/${trial}/`)).toEqual(["builtin 2 matched"]);
  expect(await chosen("run", `run/trials/${trial}/1`)).toEqual(["builtin 1 matched"]);
});

test("bad input is refused with its cause", async () => {
  const recorded = await record(SOLVE);
  const refused = async (args, message) => {
    const { exitCode, stderr } = await recorded.replay(args);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
  };
  await refused(["tasks"], /tasks: not a run folder/);
  await refused(["run", "ome"], /no trial or task "ome". The nearest is "one"/);
  await refused(["run", "-n", "0"], /-n: "0" is not a number/);
  await refused(["run", "-e", "cloud"], /-e: unknown value "cloud"/);

  renameSync(join(recorded.dir, "tasks"), join(recorded.dir, "moved"));
  await refused(["run"], /The task one is no longer in .* -p FOLDER/);
  expect(await recorded.results(["run", "-p", "moved"])).toMatchObject({ ...MATCHED, changes: [] });

  expandRun(recorded.runDir);
  const file = join(recorded.runDir, "trials", recorded.trials()[0], "1", "trajectory.jsonl");
  writeFileSync(file, `damaged\n${readFileSync(file)}`);
  await refused(["run", "-p", "moved"], /trajectory\.jsonl:1: the trajectory cannot be read/);
  rmSync(file);
  await refused(["run", "-p", "moved"], /the trajectory is missing/);
});

test.skipIf(!hasDocker)("a trial recorded on docker replays there, and another sandbox is named", async () => {
  const recorded = await record(SOLVE, { grid: { sandbox: "docker" } });
  expect(await recorded.results()).toMatchObject({ ...MATCHED, changes: [] });
  expect((await recorded.results(["run", "-e", "local"])).changes).toEqual(["The sandbox was docker, and is local."]);
});

test("Ctrl-C ends a replay with what it has", async () => {
  const recorded = await record(SOLVE, { files: { ...task("one"), ...task("two") } });
  writeFiles(recorded.dir, task("two", { check: "sleep 600" }));
  const running = harnessgrid(["replay", "run"], { cwd: recorded.dir });
  running.stderr.on("data", (text) => String(text).includes("[1/2]") && running.kill("SIGINT"));
  const { exitCode, stdout } = await running;
  expect([exitCode, stdout.split("\n")[0]]).toEqual([130, "Replayed 2 trials with no provider: 1 matched, 1 stopped."]);
});
