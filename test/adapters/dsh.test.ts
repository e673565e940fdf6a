import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { dsh } from "../../adapters/dsh.ts";
import { harnessgrid, scratch, sql } from "../support/cli.ts";
import { hasDocker } from "../support/sandboxes.ts";
import { DONE, inTurn, isInstalled, keptFile, runTask, tokensOf } from "./trials.ts";

const bash = (command) => ({ toolCalls: [{ name: "bash", arguments: { command } }] });
const attempt = (options) => runTask({ harnesses: ["dsh"], sandbox: "local", ...options });

test("harnesses list shows what dsh honours, and that an empty cache lacks it", async () => {
  const env = { HARNESSGRID_CACHE: scratch() };
  const { stdout } = await harnessgrid(["harnesses", "list", "--arch", "x64"], { env });
  expect(stdout).toMatch(
    /^dsh +0\.1\.0-rc\.8 +no +standard, minimal, code, creator +effort, temperature, top_p, instructions, skills, mcp_servers, plugins +chat$/m,
  );
});

describe.skipIf(!isInstalled("dsh"))("dsh", () => {
  test("sends the installed preset's prompt and tools, and nothing else", async () => {
    const [{ source }] = await dsh.install(dsh.version, { arch: process.arch }, () => {});
    const file = `${source}/node_modules/@deepseek-ai/dsh/config/agent-presets/minimal/agent.cordis.yml`;
    const [persona, shell] = parse(readFileSync(file, "utf8"), { logLevel: "silent" });
    const repeated = Array(3).fill(bash("true"));
    const { run, requests } = await attempt({
      dockerfile: "COPY AGENTS.md /app/",
      files: { "task/environment/AGENTS.md": "Answer in verse." },
      script: inTurn(...repeated, DONE),
    });

    expect(requests).toHaveLength(4);
    const { messages, tools } = requests[3].body;
    expect(messages.filter(({ role }) => role === "system" || role === "user")).toEqual([
      { role: "system", content: persona.config.text },
      { role: "user", content: "Do the job." },
    ]);
    expect(tools.map((tool) => tool.function.name)).toEqual(["bash", "str_replace_editor"]);
    expect(tools[0].function.description).toBe(
      shell.config.find(({ id }) => id === "persistent-bash").config.description,
    );
    expect(keptFile(run, "session.jsonl")).toContain('"turn/end"');
  });

  test("a profile's effort and sampling reach the wire", async () => {
    const { requests } = await attempt({ profile: "effort: max\ntemperature: 0.3\ntop_p: 0.9", script: inTurn(DONE) });
    expect(requests[0].body).toMatchObject({
      model: "scripted",
      reasoning_effort: "max",
      temperature: 0.3,
      top_p: 0.9,
    });
  });

  test("the workspace's .env is not loaded, and the shell has the task's own variables", async () => {
    const show = 'echo "$PWD $HOME $NODE_OPTIONS [$FROM_FILE$no_proxy]"';
    const { trial } = await attempt({
      dockerfile: "COPY .env /app/\nENV NODE_OPTIONS=--no-warnings",
      files: { "task/environment/.env": "PYTHONPATH=src\nFROM_FILE=1\n" },
      script: inTurn(bash(`${show} > /app/seen`), DONE),
      check: '[[ $(< /app/seen) == "/app /root --no-warnings []" ]]',
    });
    expect(trial.status).toBe("passed");
  });

  test("the editor writes to the workspace", async () => {
    const create = { command: "create", path: "/app/Makefile", file_text: "all:\n\ttrue\n" };
    const { trial } = await attempt({
      script: inTurn({ toolCalls: [{ name: "str_replace_editor", arguments: create }] }, DONE),
      check: "[[ $(< /app/Makefile) == $'all:\\n\\ttrue' ]]",
    });
    expect(trial.status).toBe("passed");
  });

  test("running out of time before the first request is a setup error, not the model's failure", async () => {
    const { trial } = await attempt({ agent: "timeout_sec = 0.05", script: inTurn(DONE), check: "false" });
    expect(trial).toMatchObject({ status: "error", label: "setup" });
  });

  test("stopping in mid-turn is a crash, although dsh then exits 0", async () => {
    const { run, trial } = await attempt({ script: inTurn(bash("kill $PPID; sleep 30")), check: "false" });
    expect(trial).toMatchObject({ status: "failed", label: "harness-crash" });
    expect((await sql("select detail from attempts", run))[0].detail).toMatch(/dsh/);
  });

  test.each([
    ["truncation", { text: "Half a", stop: "length" }],
    [
      "context-overflow",
      { status: 400, body: { error: { message: "This model's maximum context length is 8 tokens." } } },
    ],
  ])("%s keeps its own label", async (label, reply) => {
    const { trial } = await attempt({ script: inTurn(bash("true"), reply), check: "false" });
    expect(trial).toMatchObject({ status: "failed", label });
  });

  // Of the programs that a trial runs, only Node links to libdl.
  test.skipIf(!hasDocker).each([
    ["musl's loader", "RUN rm /lib/*/libdl.so.2 && touch /lib/ld-musl-test.so.1", /with glibc.*uses musl/],
    ["a library missing", "RUN rm /lib/*/libdl.so.2", /with glibc.*libdl\.so\.2/],
    ["a tool missing", "RUN rm /bin/cp", /ended before its first model request: .*cp: command not found/],
  ])("an image with %s is a setup error that names the cause", async (_, dockerfile, cause) => {
    const { run, trial, requests } = await attempt({ sandbox: "docker", dockerfile, script: inTurn(DONE) });
    expect(trial).toMatchObject({ status: "error", label: "setup" });
    expect((await sql("select detail from attempts", run))[0].detail).toMatch(cause);
    expect(requests).toEqual([]);
  });

  test.skipIf(!hasDocker)("shares a grid with builtin, in containers with no network and equal tokens", async () => {
    const { trials, requests } = await runTask({
      harnesses: ["builtin", "dsh"],
      sandbox: "docker",
      script: inTurn(bash("ls /sys/class/net > /app/interfaces"), bash("cat /app/interfaces"), DONE),
      check: "[[ $(< /app/interfaces) == lo ]]",
    });
    const fromDsh = requests.filter(({ body }) => body.max_tokens === 256_000);
    const fromBuiltin = requests.filter((request) => !fromDsh.includes(request));
    expect(trials).toMatchObject([
      { harness: "builtin", status: "passed", turns: 3, ...tokensOf(fromBuiltin) },
      { harness: "dsh", status: "passed", turns: 3, ...tokensOf(fromDsh) },
    ]);
  });
});
