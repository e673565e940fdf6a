// MCP servers as a profile writes them, and as a trial starts them.
import * as z from "zod";
import { InputError } from "../support/errors.ts";
import { closedObject, keyword } from "../support/schema.ts";
import type { McpServer, Task } from "../tasks/types.ts";
import type { Profile } from "./types.ts";

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

const text = z.union([z.string(), z.number(), z.boolean()], { error: "must be text" }).transform(String);

export const variablesSchema = z.record(z.string().regex(/^[A-Za-z_]\w*$/), text, {
  error: ({ code }) => (code === "invalid_key" ? "is not the name of a variable" : undefined),
});

/** The keys are those of an `.mcp.json`, so that a server can be pasted from one. */
export const mcpServerSchema = closedObject({
  type: keyword(["stdio", "http", "streamable-http", "sse"]).optional(),
  command: z.string().min(1).optional(),
  args: z.array(text).optional(),
  env: variablesSchema.optional(),
  url: z
    .string()
    .regex(/^(https?:\/\/|\$\{)/, "must start with http:// or https://")
    .optional(),
  headers: z.record(z.string(), text).optional(),
});

export function mcpServer(name: string, written: z.output<typeof mcpServerSchema>): McpServer {
  const { type, command, args, env, url, headers } = written;
  // It becomes part of each tool's name, which providers restrict.
  if (!/^[A-Za-z][\w-]{0,31}$/.test(name)) {
    throw new InputError(`"${name}" cannot name an MCP server. Use up to 32 letters, digits, - and _.`);
  }
  if (command && !url && !headers && (type ?? "stdio") === "stdio") {
    return { name, transport: "stdio", command, args: args ?? [], env: env ?? {} };
  }
  if (url && !command && !args && !env && type !== "stdio") {
    return { name, transport: type === "sse" ? "sse" : "streamable-http", url, headers: headers ?? {} };
  }
  throw new InputError(`the MCP server "${name}" needs either \`command\` (with args, env) or \`url\` (with headers).`);
}

/** The servers of a trial. Only the profile's may read the host's variables: a task could ask for any secret. */
export function mcpServersOf({ profile, task }: { profile: Profile; task?: Pick<Task, "mcpServers"> }): McpServer[] {
  const filled = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? value.replace(VARIABLE, (_, name) => hostValue(name, profile)) : value;
  return [...JSON.parse(JSON.stringify(profile.mcp_servers ?? []), filled), ...(task?.mcpServers ?? [])];
}

/** The host's variables that a profile's servers are given. */
export function hostVariablesOf({ mcp_servers = [] }: Profile): string[] {
  return [...new Set(JSON.stringify(mcp_servers).match(VARIABLE))].map((template) => template.slice(2, -1));
}

/** Their values, which are hidden in all that a trial keeps. Throws if one is not set. */
export function secretsOfProfile(profile: Profile): Record<string, string> {
  const values = hostVariablesOf(profile).map((name) => [name, hostValue(name, profile)] as const);
  // A shorter one is no key, and is part of too much else.
  return Object.fromEntries(values.filter(([, { length }]) => length >= 4));
}

function hostValue(name: string, profile: Profile): string {
  const value = process.env[name]?.trim();
  if (value) return value;
  throw new InputError(`${profile.file ?? profile.name}: an MCP server needs the variable ${name}, which is not set.`);
}
