import { describe, expect, test } from "vitest";
import { project, scriptedModel } from "../support/grids.ts";
import { calls } from "./row.ts";
import { isInstalled } from "./trials.ts";

/** After this many turns it asks a model whether the agent is in a loop. */
const LOOP_CHECK_TURN = 30;

describe.skipIf(!isInstalled("gemini-cli"))("gemini-cli", () => {
  test("asks the cell's model in its subagents and its check for loops", async () => {
    const asked = new Set();
    const upstream = await scriptedModel(
      ({ tools }, turn) => {
        const names = tools.map(({ name }) => name);
        if (names.length === 0) {
          asked.add("loop check");
          return { text: '{"unproductive_state_analysis": "None.", "unproductive_state_confidence": 0}' };
        }
        if (names.includes("complete_task")) {
          asked.add("subagent");
          return calls("complete_task", { report: { answer: "None.", sources: [] } });
        }
        if (turn === 0) return calls("invoke_agent", { agent_name: "cli_help", prompt: "Help." });
        if (turn === 1) return calls("run_shell_command", { command: "touch done" });
        return turn <= LOOP_CHECK_TURN ? calls("glob", { pattern: `${turn}.txt` }) : { text: "Done." };
      },
      { protocol: "gemini" },
    );
    const grid = project({ harnesses: ["gemini-cli"], models: [upstream.spec] });
    await grid.run();
    expect(await grid.sql("SELECT status, detail FROM trials")).toEqual([{ status: "passed", detail: null }]);
    expect([...asked]).toEqual(["subagent", "loop check"]);
  });
});
