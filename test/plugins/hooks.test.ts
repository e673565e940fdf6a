import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { loadProfile } from "../../profiles/load.ts";
import { scratch } from "../support/cli.ts";
import { bash, turns } from "../support/grids.ts";
import { call, expectEachExtendsTheLast, jsonLines, matching, opening, runProfile, SANDBOX } from "./support.ts";

const on = (matcher, command, more = {}) => ({ matcher, hooks: [{ type: "command", command, ...more }] });
const prints = (output) => `echo '${JSON.stringify(output)}'`;
const specific = (fields) => prints({ hookSpecificOutput: fields });
const KEEP = "cat >>/logs/agent/inputs";

function runHooks(hooks, script, { base = "standard", plugins = {}, files = {}, ...options } = {}) {
  const profile = { extends: base, plugins: { ...plugins, hooks: { file: "./plugin/hooks.json", root: "./plugin" } } };
  return runProfile(profile, script, {
    ...options,
    files: { "plugin/hooks.json": JSON.stringify({ hooks }), ...files },
  });
}

const lastSaid = ({ messages }) => textOf(messages.at(-1).parts);

test("hooks run in the sandbox, read what Claude Code would give them, and steer the agent", async () => {
  const hooks = {
    SessionStart: [on("startup|resume", 'bash "$CLAUDE_PLUGIN_ROOT/start.sh"'), on("compact", "echo never")],
    UserPromptSubmit: [on(undefined, specific({ additionalContext: "Be brief." }))],
    PreToolUse: [
      on("Write", KEEP),
      on("Bash", "echo out; echo 'No rm.' >&2; exit 2", { if: "Bash(rm *)" }),
      on("Bash", specific({ permissionDecision: "deny", permissionDecisionReason: "No mv." }), { if: "Bash(mv *)" }),
      on("^Ba", specific({ updatedInput: { command: "echo rewritten" } }), { if: "Bash(cp *)" }),
      on("Bash", "echo broken >&2; exit 1", { once: true }),
      on("Glob", "sleep 60", { timeout: 0.1 }),
      on("Grep", "echo '{not json}'", { onFailure: "block" }),
    ],
    PostToolUse: [
      on("Edit, Write", "echo 'Lint failed.' >&2; exit 2"),
      on("Bash", specific({ updatedToolOutput: { stdout: "[hidden]" } }), { if: "Bash(env)" }),
    ],
    PostToolUseFailure: [
      on("Bash", KEEP),
      on("Read", "echo", { args: [JSON.stringify({ decision: "block", reason: "$HOME; no shell" })] }),
    ],
    SubagentStart: [on("general-purpose", specific({ additionalContext: "You are small." }))],
    SubagentStop: [on("", KEEP)],
    Stop: [
      on(
        "",
        `tee -a /logs/agent/inputs | grep -q '"stop_hook_active":true' || ${prints({ decision: "block", reason: "Test first." })}`,
      ),
    ],
    SessionEnd: [on("*", `cp "$(grep -o '/var/[^"]*jsonl')" /logs/agent/transcript; touch done`)],
  };
  const steps = [
    [call("write", { file_path: "a.txt", content: "one\n" }), /a\.txt.*\n\nFrom a hook: Lint failed\.$/],
    [bash("ls && rm a.txt"), "Error: bash was blocked by hook policy. No rm."],
    [bash("mv a.txt b"), "Error: bash was blocked by hook policy. No mv."],
    [bash("cp a.txt b"), "rewritten"],
    [bash("env"), "[hidden]"],
    [bash("exit 3"), "[exit code: 3]"],
    [call("glob", { pattern: "*" }), /a\.txt$/],
    [call("grep", { pattern: "one" }), /blocked by hook policy. The hook printed JSON that is not/],
    [call("read", { file_path: "missing" }), /^Error: .*From a hook: \$HOME; no shell$/s],
    [call("subagent", { prompt: "Look." }), "Look.\n\nYou are small."],
  ];
  const isMain = (conversation) => opening(conversation).startsWith("Do one.");
  const script = (conversation, turn) =>
    isMain(conversation) ? (steps[turn]?.[0] ?? { text: "Done." }) : { text: opening(conversation).slice(-21) };
  const { trial, asked, results, requests, kept, logged } = await runHooks(hooks, script, {
    sandbox: SANDBOX,
    files: { "plugin/start.sh": 'echo "$(id -u) in $CLAUDE_PROJECT_DIR"' },
  });

  expect(opening(asked[0])).toBe("Do one.\n\n0 in /app\n\nBe brief.");
  expect(results).toEqual(steps.map(([, result]) => matching(result)));
  expect(lastSaid(asked.at(-1))).toBe("From a hook: Test first.");
  expect(trial).toMatchObject({ status: "passed", turns: steps.length + 2 });
  expectEachExtendsTheLast(requests.filter(({ conversation }) => isMain(conversation)));
  expect(logged("hook").flatMap(({ failure }) => failure ?? [])).toEqual([
    "exited with code 1",
    "did not end within 0.1 seconds",
    "printed JSON that is not a hook's output",
  ]);

  const inputs = jsonLines(kept("inputs"));
  const common = { cwd: "/app", session_id: inputs[0].session_id, model: "m" };
  expect(inputs).toMatchObject([
    {
      ...common,
      hook_event_name: "PreToolUse",
      tool_name: "Write",
      tool_input: { file_path: "/app/a.txt", content: "one\n" },
    },
    { hook_event_name: "PostToolUseFailure", tool_name: "Bash", error: "[exit code: 3]" },
    { ...common, hook_event_name: "SubagentStop", agent_type: "general-purpose", agent_id: expect.any(String) },
    { hook_event_name: "Stop", stop_hook_active: false, last_assistant_message: "Done." },
    { hook_event_name: "Stop", stop_hook_active: true },
  ]);
  const transcript = jsonLines(kept("transcript"));
  expect(transcript.map(({ type }) => type)).toEqual(
    Array(steps.length + 2)
      .fill(["user", "assistant"])
      .flat(),
  );
  expect(transcript[1].message.content).toMatchObject([{ type: "tool_use", name: "write" }]);
});

test("Codex's hooks read patches and plain text, and one that the image cannot run is a fault", async () => {
  const hooks = { PostToolUse: [on("^(Bash|apply_patch)$", KEEP)], Stop: [on("", "no-such-linter")] };
  const create = call("str_replace_editor", { command: "create", path: "/app/a", file_text: "one\n" });
  const { trial, kept } = await runHooks(hooks, turns(create, bash("echo hi; false")), { base: "minimal" });
  expect(jsonLines(kept("inputs"))).toMatchObject([
    { tool_name: "apply_patch", tool_input: { command: "*** Begin Patch\n*** Add File: /app/a\n+one\n*** End Patch" } },
    { tool_name: "Bash", tool_response: "hi\n[exit code: 1]" },
  ]);
  expect(trial).toMatchObject({ label: "setup", detail: matching(/Stop hook .* no-such-linter: command not found/) });
});

test("a Stop hook cannot hold an idle agent for ever, and `continue: false` ends every round", async () => {
  const hooks = {
    Stop: [on("", "echo Again. >&2; exit 2")],
    PostToolUse: [on("Bash", prints({ continue: false, stopReason: "Enough." }))],
  };
  const script = (conversation) =>
    opening(conversation).includes("round 1 ") ? { text: "Idle." } : bash("touch done");
  const { trial, asked, logged } = await runHooks(hooks, script, { plugins: { ralph: {} } });
  expect(asked.map(({ messages }) => messages.length)).toEqual([1, 3, 5, 7, 9, 11, 13, 15, 17, 1]);
  expect(logged("halted")).toMatchObject([{ reason: "Enough." }]);
  expect(trial.status).toBe("passed");
});

test("a compaction fires PostCompact and SessionStart", async () => {
  const hooks = { PostCompact: [on("auto", KEEP)], SessionStart: [on("compact", "echo Remember the rules.")] };
  let replies = 0;
  const script = (conversation) => {
    if (/context is nearly full/.test(lastSaid(conversation))) return { text: "I counted." };
    replies++;
    if (replies === 3)
      return { status: 400, body: { error: { code: "context_length_exceeded", message: "maximum context length" } } };
    return replies < 3 ? bash(`seq ${1000 + replies}`) : { text: "Done." };
  };
  const { asked, kept } = await runHooks(hooks, script);
  expect(JSON.parse(kept("inputs"))).toMatchObject({ trigger: "auto", compact_summary: matching(/I counted\.$/) });
  expect(asked.map(lastSaid).filter((it) => it.includes("Remember"))).toEqual(["Remember the rules."]);
  expect(lastSaid(asked.at(-1))).toBe("Remember the rules.");
});

function load(content) {
  const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
  const dir = scratch({ "own.yaml": "plugins:\n  hooks: { file: hooks.json }", "hooks.json": text });
  return loadProfile(join(dir, "own.yaml"), ".").plugins.at(-1).config;
}

test("the profile holds what the file says, however it is saved", () => {
  const hooks = { Stop: [on("", "true", { statusMessage: "Checking" })], Notification: [] };
  const expected = {
    file: { hooks: [{ event: "Stop", matcher: "", command: "true", timeout: 600 }], writtenFor: "claude-code" },
  };
  expect(load({ hooks })).toEqual(expected);
  expect(load(`\ufeff${JSON.stringify({ model: "opus", hooks }, null, "\t").replaceAll("\n", "\r\n")}`)).toEqual(
    expected,
  );
});

test.each([
  [
    { Notification: [on("", "true")] },
    /own.yaml:2:12: .*hooks.json:3:5: the built-in harness never fires Notification/,
  ],
  [{ preToolUse: [on("", "true")] }, /unknown event "preToolUse". Did you mean "PreToolUse"\?/],
  [{ Stop: [{ hooks: [{ type: "prompt", prompt: "Done?" }] }] }, /hooks.json:7:13: .*must be "command", not "prompt"$/],
  [{ Stop: [on("", "true", { timout: 3 })] }, /unknown key "timout". Did you mean "timeout"\?/],
  [{ PreToolUse: [on("Bash(", "true")] }, /hooks.json:5:9: Invalid regular expression/],
  [{ SessionStart: [on("resume", "true")] }, /never for "resume"/],
  [{ SubagentStop: [on("Explore", "true")] }, /hooks.json:5:9: SubagentStop fires only for general-purpose/],
  [{ Stop: [on("", "true", { if: "Bash(rm *)" })] }, /Stop hook with an `if` never runs/],
  [{ PostCompact: [on("manual", "true")] }, /only for auto/],
  [{ SessionEnd: [on("^log", "true")] }, /only for other/],
  [
    { PreToolUse: [on("Bsh", "true")] },
    /own.yaml:2:3: The PreToolUse matcher "Bsh" names no tool. Did you mean "bash"/,
  ],
  [{ PostToolUse: [on("^(MultiEdit|NotebookEdit)$", "true")] }, /names no tool/],
  [{ PostToolUseFailure: [on("mcp__db", "true")] }, /All of a server's are mcp__db__\.\*$/],
  [{ PreToolUse: [on("", "true", { if: "Bsh(rm *)" })] }, /`if` of a PreToolUse hook never holds.* names no tool/],
  [{}, /holds no hooks/],
])("%j is refused", (hooks, message) => {
  expect(() => load({ hooks })).toThrow(message);
});

test.each(["Edit|MultiEdit", "^apply_patch$", "Task", "job_kill", "mcp__db__drop", "mcp__db__.*", "drop$", "*"])(
  "the matcher %s may fire",
  (matcher) => {
    expect(load({ hooks: { PreToolUse: [on(matcher, "true")] } }).file.hooks).toMatchObject([{ matcher }]);
  },
);

test("beside a plugin of one's own, a matcher is checked once the tools are known", async () => {
  const mine = 'export default () => ({ tools: [{ name: "lint", description: "", parameters: {}, run() {} }] })';
  const hooks = { PreToolUse: [on("lint", "true"), on("lnt", "true")] };
  const { trial, asked } = await runHooks(hooks, turns(), {
    plugins: { "./mine.ts": true },
    files: { "mine.ts": mine },
  });
  expect(trial).toMatchObject({ label: "setup", detail: matching(/"lnt" names no tool. Did you mean "lint"/) });
  expect(asked).toEqual([]);
});
