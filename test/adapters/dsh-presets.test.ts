import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { textOf } from "../../gateway/protocols/parts.ts";
import { loadProfile } from "../../profiles/load.ts";
import { harnessgrid, scratch, sql, writeFiles } from "../support/cli.ts";
import { project, scriptedModel } from "../support/grids.ts";
import { calls, playing } from "./row.ts";
import row from "./rows/dsh.ts";
import { DONE, isInstalled, runTask } from "./trials.ts";

const NO_TODO = "- { id: tool-todo, disabled: true }\n";

describe("a patch file", () => {
  const load = (patch, files = {}) =>
    loadProfile(
      "./own.yaml",
      scratch({ "own.yaml": "harnesses: { dsh: { patches: [p/a.yml] } }", "p/a.yml": patch, ...files }),
    );
  const hashOf = (...args) => load(...args).harnesses.dsh.patches[0].sha256;

  test("has a hash that follows its meaning and its plugins, and not its layout", () => {
    expect(hashOf("\uFEFF# Off.\r\n- disabled: true\r\n  id: tool-todo\r\n")).toBe(hashOf(NO_TODO));
    expect(hashOf(NO_TODO.replace("true", "false"))).not.toBe(hashOf(NO_TODO));
    const insert = "- insert: [{ name: ../mine.mjs }]";
    expect(hashOf(insert, { "mine.mjs": "1" })).not.toBe(hashOf(insert, { "mine.mjs": "2" }));
  });

  test.each([
    ["- { id: a, disable: true }", /own\.yaml:1:31: .*a\.yml:1:12: .*disabled/],
    ["- { id: a, disabled: no }", /must be true or false/],
    ["- { disabled: true }", /needs an `id`/],
    ["id: a", /must be a list/],
    ["", /must be a list/],
    ["- insert: [{ name: ./absent.mjs }]", /absent\.mjs: cannot be read/],
  ])("%j is refused", (patch, message) => expect(() => load(patch)).toThrow(message));

  test("leaves out a harness that cannot apply it", async () => {
    const { spec } = await scriptedModel(() => DONE);
    const { dir, plan } = project({ models: [spec], harnesses: ["builtin", "dsh"], profiles: ["./own.yaml"] });
    writeFiles(dir, { "own.yaml": "extends: minimal\nharnesses: { dsh: { patches: [a.yml] } }", "a.yml": NO_TODO });
    expect((await plan()).stderr).toContain(
      "the profile has options for dsh alone; `builtin: {}` beside them runs builtin with none",
    );
  });
});

describe.skipIf(!isInstalled("dsh"))("dsh", () => {
  const attempt = async ({ steps = [], ...options }) => {
    const script = playing(row, ...steps);
    const result = await runTask({ harnesses: ["dsh"], sandbox: "local", base: "standard", script, ...options });
    const first = result.requests.find(({ conversation }) => conversation.tools.length > 0)?.conversation;
    return { ...result, first, tools: first?.tools.map(({ name }) => name) };
  };

  test("standard has the vendor's 25 tools, and works in the task's folder", async () => {
    const { trial, tools, first } = await attempt({
      dockerfile: "COPY AGENTS.md /app/",
      files: { "task/environment/AGENTS.md": "Answer in verse." },
      steps: [calls("write", { file_path: "note", content: "x" })],
      check: "[[ -s /app/note ]]",
    });
    expect(tools).toHaveLength(25);
    expect(JSON.stringify(first.messages)).toContain("Answer in verse.");
    expect(trial.status).toBe("passed");
  });

  test("patches reach the preset's rows and the host's, bring their plugins, and cannot lose the gateway", async () => {
    const { run, trial, tools, first } = await attempt({
      profile: "harnesses: { dsh: { patches: [a.yml, b.yml] } }",
      files: {
        "a.yml": `${NO_TODO}- { id: llm-deepseek, config: { maxTokens: !!js 40 * 100 } }`,
        "b.yml": "- { id: persona, config: { text: Be terse. } }\n- { id: planning, insert: [{ name: ./mine.mjs }] }",
        "mine.mjs": 'import fs from "node:fs";\nexport const apply = () => fs.writeFileSync("/app/mine", "1");',
      },
      check: "[[ -e /app/mine ]]",
    });
    expect(trial.status).toBe("passed");
    expect(tools).toHaveLength(24);
    expect(tools).not.toContain("todo_write");
    expect(first).toMatchObject({ system: expect.stringContaining("Be terse."), settings: { maxOutputTokens: 4000 } });

    const dir = join(run, "..");
    writeFiles(dir, { "mine.mjs": "export function apply() {}" });
    const { stderr } = await harnessgrid(["run", "grid.yaml", "-o", run], { cwd: dir });
    expect(stderr).toContain('"own" differs in its harnesses');
  });

  test("a patch whose id matches nothing is a setup error before any request", async () => {
    const files = { "a.yml": "- { id: todo, disabled: true }" };
    const { run, requests } = await attempt({ profile: "harnesses: { dsh: { patches: [a.yml] } }", files });
    expect(await sql("select label, detail from attempts", run)).toEqual([
      { label: "setup", detail: expect.stringMatching(/a\.yml: .* no row "todo"\. Its ids include tool-todo/) },
    ]);
    expect(requests).toEqual([]);
  });

  test("web_search goes to the gateway, which refuses it to a task with no network", async () => {
    const { run, trial } = await attempt({ steps: [calls("web_search", { queries: ["the answer"] })] });
    expect((await sql("select result from tool_calls", run))[0].result).toContain("The task has no network");
    expect(trial).toMatchObject({ status: "passed", turns: 2 });
  });

  test("the trial waits for a background subagent, and for its parent's answer to it", async () => {
    const delegate = calls("subagent", { description: "Help", prompt: "Be the child." });
    const [parent, child] = [playing(row, delegate, DONE, "cp child parent"), playing(row, "sleep 2; touch child")];
    const isChild = ({ messages }) => textOf(messages[0].parts).includes("Be the child.");
    const { trial } = await attempt({
      script: (conversation) => (isChild(conversation) ? child : parent)(conversation),
      check: "[[ -e /app/parent ]]",
    });
    expect(trial.status).toBe("passed");
  });
});
