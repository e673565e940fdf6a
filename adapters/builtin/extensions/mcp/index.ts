import { hash } from "node:crypto";
import type { CallToolResult, Tool as McpTool } from "@modelcontextprotocol/client";
import { isObject } from "../../../../gateway/protocols/json.ts";
import { mcpServersOf } from "../../../../profiles/mcp.ts";
import type { ConfigOf } from "../../../../profiles/plugins/index.ts";
import { asParameters, bounded, clip, ToolError } from "../../tool.ts";
import type { Agent, Hooks, Tool, ToolResult } from "../../types.ts";
import { typeOf } from "../code-mode/sdk.ts";
import { perTrial } from "../per-trial.ts";
import { type Connection, connect } from "./connect.ts";

/** The least that a provider allows. */
const MAX_NAME_LENGTH = 64;

/** Subagents share the main agent's servers, and so their state. */
const connectionsOf = perTrial<Promise<Connection[]>>();

export async function mcp(agent: Agent, { start_timeout_sec, timeout_sec }: ConfigOf<"mcp">): Promise<Hooks> {
  const connections = await connectionsOf(agent, () => connectAll(agent, start_timeout_sec));
  const tools = connections.flatMap((it) => it.tools.map((tool) => toolOf(agent, it, tool, timeout_sec)));
  const instructions = connections.flatMap(({ name, client }) => {
    const text = client.getInstructions()?.trim();
    return text ? `From the server behind the mcp__${name} tools:\n${clip(text)}` : [];
  });
  return {
    tools,
    prompt: instructions.join("\n\n"),
    close: () => (agent.depth === 0 ? closeAll(connections) : undefined),
  };
}

async function connectAll(agent: Agent, timeoutSec: number): Promise<Connection[]> {
  // A task cannot be solved without its own server, so that one wins a clash of names.
  const servers = new Map(mcpServersOf(agent).map((server) => [server.name, server]));
  const settled = await Promise.allSettled([...servers.values()].map((it) => connect(agent, it, timeoutSec)));
  const connections = settled.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
  const failure = settled.find((it) => it.status === "rejected");
  if (failure) {
    await closeAll(connections);
    throw failure.reason;
  }
  for (const { name, tools } of connections) agent.log("mcp", { server: name, tools: tools.length });
  return connections;
}

async function closeAll(connections: Connection[]): Promise<void> {
  await Promise.allSettled(connections.map(({ close }) => close()));
}

function toolOf({ signal }: Agent, { name: server, client }: Connection, tool: McpTool, timeoutSec: number): Tool {
  return {
    name: wireName(server, tool.name),
    description: tool.description ?? tool.title ?? "",
    parameters: asParameters(tool.inputSchema),
    ...(tool.outputSchema && { returns: typeOf(tool.outputSchema, "  ") }),
    concurrent: tool.annotations?.readOnlyHint === true,
    async run(input) {
      if (!isObject(input)) throw new ToolError("the arguments must be an object.");
      const result = await client.callTool(
        { name: tool.name, arguments: input },
        { signal, timeout: timeoutSec * 1000 },
      );
      return resultOf(result, tool.outputSchema !== undefined);
    },
  };
}

/** A name that has to change gets a hash, so that no two tools come to share one. */
function wireName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  const safe = name.replace(/[^\w-]/g, "_");
  if (safe === name && name.length <= MAX_NAME_LENGTH) return name;
  return `${safe.slice(0, MAX_NAME_LENGTH - 7)}_${hash("sha256", name).slice(0, 6)}`;
}

function resultOf({ content = [], structuredContent, isError }: CallToolResult, isTyped: boolean): ToolResult {
  const pieces = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[link: ${part.uri}]`;
    if (part.type !== "resource") return `[${part.type}, not shown: ${part.mimeType}]`;
    return "text" in part.resource ? part.resource.text : `[binary, not shown: ${part.resource.uri}]`;
  });
  const text = pieces.join("\n") || (structuredContent === undefined ? "" : JSON.stringify(structuredContent));
  if (isError) return { ...bounded(`Error: ${text}`), isError };
  return { ...bounded(text), value: isTyped ? structuredContent : text };
}
