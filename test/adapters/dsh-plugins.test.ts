// A profile's plugins on the real dsh: what comes and goes on the wire.
import { describe, expect, test } from "vitest";
import { project, scriptedModel, task, toolResults } from "../support/grids.ts";
import { calls, playing } from "./row.ts";
import row from "./rows/dsh.ts";
import { DONE, isInstalled, runTask } from "./trials.ts";

const namesOf = ({ tools }) => tools.map(({ name }) => name);

describe.skipIf(!isInstalled("dsh"))("dsh", () => {
  test("an ablation differs from its base by that plugin alone", async () => {
    const model = await scriptedModel((conversation) => row.aside(conversation) ?? DONE);
    const ablate = [
      { base: "minimal", add: ["todo", "search", "ralph"] },
      { base: "standard", remove: ["web", "instruction-files"] },
    ];
    const files = {
      ...task("one", { dockerfile: "COPY AGENTS.md /app/" }),
      "tasks/one/environment/AGENTS.md": "Rhyme.",
    };
    const grid = project({ models: [model.spec], harnesses: ["dsh"], ablate, concurrency: 1, retries: 0 }, files);
    const { stderr } = await grid.run();
    expect(stderr).toContain('dsh · minimal+ralph: dsh has no counterpart of the plugin "ralph"');

    const order = await grid.sql("select profile from attempts where turns = 1 order by started_at");
    const asked = model.requests.map(({ conversation }) => conversation).filter((it) => !row.aside(it));
    const seen = Object.fromEntries(order.map(({ profile }, index) => [profile, asked[index]]));
    const without = (conversation, ...names) => conversation.tools.filter(({ name }) => !names.includes(name));
    const { minimal, standard } = seen;

    expect(namesOf(seen["minimal+todo"])).toContain("todo_write");
    expect({ ...seen["minimal+todo"], tools: without(seen["minimal+todo"], "todo_write") }).toEqual(minimal);
    expect(namesOf(seen["minimal+search"])).toEqual(["bash", "glob", "grep", "str_replace_editor"]);
    expect(seen["minimal+search"].system).toMatch(
      /^[^\n]+assistant\.\n\nUse the glob tool[^\n]+\n\nUse the grep tool[^\n]+$/,
    );
    expect(seen["standard-web"].tools).toEqual(without(standard, "web_search"));
    expect(seen["standard-web"].system).toBe(standard.system.replace(/Use the web_search tool.*\n\n/, ""));
    const others = standard.messages.filter((message) => !JSON.stringify(message).includes("Rhyme."));
    expect(others).toHaveLength(standard.messages.length - 1);
    expect(seen["standard-instruction-files"]).toEqual({ ...standard, messages: others });
  });

  test("plugins added to minimal work there, with their settings", async () => {
    const bash = (command) => calls("bash", { command, description: "Run it" });
    const steps = [
      calls("write", { file_path: "note", content: "needle" }),
      calls("grep", { pattern: "needle" }),
      bash("sleep 5"),
      bash("seq 1000"),
      ...Array(2).fill(bash("true")),
    ];
    const plugins = {
      ...{ files: true, search: true, shell: { timeout_sec: 1 } },
      ...{ spill: { max_bytes: 1000 }, "repeat-reminder": { at: [2] } },
    };
    const { trial, requests } = await runTask({
      harnesses: ["dsh"],
      sandbox: "local",
      profile: `plugins: ${JSON.stringify(plugins)}`,
      script: playing(row, ...steps),
      check: "grep -q needle /app/note",
    });
    expect(trial.status, trial.detail).toBe("passed");
    const [, found, slow, long] = toolResults({ requests });
    expect(found).toContain("note");
    expect(slow).toContain("timed out after 1000ms");
    expect(long.length).toBeLessThan(1_200);
    expect(JSON.stringify(requests.at(-1).conversation.messages.at(-1))).toMatch(/repeat/i);
  });
});
