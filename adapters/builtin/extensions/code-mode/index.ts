import * as z from "zod";
import type { ConfigOf } from "../../../../profiles/plugins/index.ts";
import { assertRuntimeStarts } from "../../../cli-harness.ts";
import { guardOf } from "../../needs.ts";
import { defineTool } from "../../tool.ts";
import type { Agent, Hooks, Tool } from "../../types.ts";
import { runProgram } from "./program.ts";
import { declarations } from "./sdk.ts";

const schema = z.object({
  code: z.string().describe("The body of an async TypeScript function."),
  description: z.string().optional().describe("What it is for, in a few words."),
});

export async function codeMode(agent: Agent, limits: ConfigOf<"code-mode">): Promise<Hooks> {
  if (agent.depth === 0) await assertRuntimeStarts("code-mode", agent.sandbox);
  // With Node's own modules a program would pass a policy or a hook by.
  const isConfined = guardOf(agent.profile) !== undefined;
  let sdk: Tool[] = [];
  const runCode = defineTool(
    "run_code",
    "Runs a TypeScript program that calls the tools declared in the system prompt. Gives what it logs and returns.",
    schema,
    ({ code }, call) => runProgram(agent, call, { code, sdk, isConfined, limits }),
  );

  return {
    tools: [runCode],
    offer(tools) {
      sdk = tools.filter((tool) => tool !== runCode);
      return [runCode];
    },
    prompt: () =>
      [
        "You act only through `run_code`. Every other tool that you are told of is a method of `tools` in its programs.",
        "- Write the body of an async function: `await` and `return` work at the top. Types are removed unchecked, and `enum` is not allowed.",
        "- You see only what the program logs or returns. So do several steps in one program, and filter long results there.",
        "- A call that fails throws a `ToolCallError`. Calls that only read overlap under `Promise.all`; the others run in order.",
        `- No variable outlives its program. ${isConfined ? "There are no modules." : "Node's modules come from `await import(...)`."}`,
        `- A program is stopped after ${limits.timeout_sec} seconds, or ${limits.compute_sec} seconds of its own computing.`,
        `\n\`\`\`ts\n${declarations(sdk)}\n\`\`\``,
      ].join("\n"),
  };
}
