// Tool calls, from the model's JSON to a bounded result.

import { textParts } from "../../gateway/protocols/parts.ts";
import type { ToolCallPart, ToolResultPart } from "../../gateway/protocols/types.ts";
import { SandboxError, SetupError } from "../../sandbox/types.ts";
import { messageOf } from "../../support/errors.ts";
import { NoReply } from "./model.ts";
import { around } from "./onion.ts";
import { clip, cut, ToolError } from "./tool.ts";
import { Turns } from "./turns.ts";
import type { Agent, Hooks, Tool, ToolCall, ToolResult } from "./types.ts";

const MAX_AT_ONCE = 10;
/** For tools that set no limit of their own. */
const MAX_RESULT_CHARACTERS = 200_000;
const MAX_LOGGED_CHARACTERS = 2_000;

/** In order, except that neighbours whose tools are `concurrent` overlap. */
export async function runCalls(
  agent: Agent,
  plugins: Hooks[],
  offered: readonly Tool[],
  calls: ToolCallPart[],
): Promise<ToolResultPart[]> {
  const run = async (call: ToolCallPart): Promise<ToolResultPart> => {
    const { text, note, isError = false } = await callWithJson(agent, plugins, offered, call);
    const shown = [clip(text, MAX_RESULT_CHARACTERS) || "(no output)", note].filter(Boolean).join("\n\n");
    return { type: "tool-result", callId: call.id, content: textParts(shown.toWellFormed()), isError };
  };
  const turns = new Turns(MAX_AT_ONCE);
  const results: ToolResultPart[] = [];
  for (const [index, call] of calls.entries()) {
    const isConcurrent = offered.some(({ name, concurrent }) => name === call.name && concurrent);
    turns.add(isConcurrent, async () => {
      results[index] = await run(call);
    });
  }
  await turns.finished();
  return results;
}

async function callWithJson(
  agent: Agent,
  plugins: Hooks[],
  tools: readonly Tool[],
  { id, name, arguments: json }: ToolCallPart,
): Promise<ToolResult> {
  let input: unknown;
  try {
    input = JSON.parse(json.trim() || "{}");
  } catch {
    return failure("the arguments are not valid JSON.");
  }
  return callTool(agent, plugins, tools, { id, name, input });
}

export async function callTool(
  agent: Agent,
  plugins: Hooks[],
  tools: readonly Tool[],
  call: ToolCall,
): Promise<ToolResult> {
  agent.signal.throwIfAborted();
  const startedAt = performance.now();
  const result = await around(plugins, "aroundCall", (it) => runTool(agent, tools, it))(call).catch((error) => {
    if (error instanceof ToolError) return failure(error.message);
    throw error;
  });
  const { id, name, parent, input } = call;
  const ms = Number((performance.now() - startedAt).toFixed(1));
  // The model's own calls are in the trajectory. A program's never cross the wire.
  const content = parent && {
    input: cut(JSON.stringify(input ?? null), 0, MAX_LOGGED_CHARACTERS),
    result: cut(result.text, 0, MAX_LOGGED_CHARACTERS),
  };
  agent.log("call", { id, name, parent, ms, is_error: result.isError ?? false, ...content });
  return result;
}

async function runTool({ signal }: Agent, tools: readonly Tool[], call: ToolCall): Promise<ToolResult> {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return failure(`there is no tool "${call.name}". There are: ${tools.map(({ name }) => name).join(", ")}.`);
  try {
    const result = await tool.run(call.input, call);
    return typeof result === "string" ? { text: result } : result;
  } catch (error) {
    // An agent that went on without its subagent, for a fault of the provider's, would be scored for that fault.
    const isFault =
      error instanceof SandboxError || error instanceof SetupError || (error instanceof NoReply && !error.isOverflow);
    if (isFault || signal.aborted) throw error;
    return failure(messageOf(error));
  }
}

function failure(message: string): ToolResult {
  return { text: clip(`Error: ${message}`), isError: true };
}
