// What is particular to the harnesses that are native programs. The rest is in conformance.test.ts.

import { describe, expect, test } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { isRewritten, toolResults } from "../support/grids.ts";
import { calls } from "./row.ts";
import cline from "./rows/cline.ts";
import { DONE, inTurn, isInstalled, runTask } from "./trials.ts";

const attempt = (name, options) => runTask({ harnesses: [name], sandbox: "local", base: "standard", ...options });
const toolsOf = ({ conversation }) => conversation.tools.map(({ name }) => name);
const saidIn = ({ conversation }) => conversation.messages.map(({ parts }) => textOf(parts)).join("\n");

describe.skipIf(!isInstalled("claude-code"))("claude-code", () => {
  test("in translation it defers tools, a slash is no command, and a sub-agent gets the trial's model", async () => {
    const delegate = calls("Agent", { description: "Look", prompt: "Look.", model: "haiku", run_in_background: false });
    const replies = [delegate];
    const { trial, requests } = await attempt("claude-code", {
      instruction: "/cost holds the files.",
      script: () => replies.shift() ?? DONE,
    });
    expect(trial.status).toBe("passed");
    expect(saidIn(requests[0])).toContain("Task:\n/cost holds the files.");
    expect(toolsOf(requests[0])).toContain("ToolSearch");
    expect(saidIn(requests[1])).not.toContain("/cost holds");
  });

  test("another vendor's Messages endpoint gets every tool at once, and no web search", async () => {
    const { requests } = await attempt("claude-code", { protocol: "anthropic-messages", script: inTurn(DONE) });
    expect(toolsOf(requests[0]).filter((name) => /Search|Web/.test(name))).toEqual(["WebFetch"]);
  });
});

describe.skipIf(!isInstalled("codex"))("codex", () => {
  test("with a model that it knows, it works in code mode and at the standard price", async () => {
    const { trial, requests } = await attempt("codex", {
      protocol: "openai-responses",
      model: { model: "gpt-6-sol" },
      script: inTurn(calls("exec", { input: 'await tools.exec_command({ cmd: "touch done" })' }), DONE),
      check: "[[ -e /app/done ]]",
    });
    expect(trial.status).toBe("passed");
    expect(requests[0].body.service_tier).toBeUndefined();
  });

  test("in translation it keeps its namespace tools, and a setsid job outlives it", async () => {
    const cmd = "setsid sh -c 'while sleep 0.05; do echo >> /app/beat; done' > /dev/null 2>&1 & sleep 0.3";
    const { trial, requests } = await attempt("codex", {
      script: inTurn(calls("exec_command", { cmd }), DONE),
      check: isRewritten("/app/beat"),
    });
    expect(trial.status).toBe("passed");
    expect(toolsOf(requests[0])).toContain("multi_agent_v1__spawn_agent");
  });
});

describe.skipIf(!isInstalled("opencode"))("opencode", () => {
  test("searches with no network, in an image without ripgrep", async () => {
    const steps = [calls("bash", { command: "echo needle > hay" }), calls("grep", { pattern: "needle" })];
    const model = await attempt("opencode", { dockerfile: "ENV PATH=/usr/bin:/bin", script: inTurn(...steps, DONE) });
    expect(toolResults(model).at(-1)).toContain("/app/hay");
  });

  test("minimal gives a GPT model its own editor", async () => {
    const options = { base: "minimal", model: { model: "gpt-5.5" }, script: inTurn(DONE) };
    const { trial, requests } = await attempt("opencode", options);
    expect(trial.status).toBe("passed");
    expect(toolsOf(requests[0])).toEqual(["apply_patch", "bash"]);
  });
});

test.skipIf(!isInstalled("cline"))("cline takes a slash for no command", async () => {
  const { requests } = await attempt("cline", { instruction: "/team holds the files.", script: inTurn(cline.finish) });
  expect(saidIn(requests[0])).toContain("Task:\n/team holds the files.");
});
