// What a profile and a task offer a harness that is a program, in forms that every such harness can be pointed to.

import { posix } from "node:path";
import { entriesAt } from "../profiles/folder.ts";
import { mcpServersOf } from "../profiles/mcp.ts";
import { quote } from "../sandbox/quote.ts";
import type { FileEntry } from "../sandbox/types.ts";
import type { McpServer } from "../tasks/types.ts";
import { PLACES } from "./places.ts";
import type { AgentContext } from "./types.ts";

export const START_TIMEOUT_SEC = 60;

/** A stdio server is a program with no arguments, so that no harness reads its own syntax into them. */
export type Server = Exclude<McpServer, { transport: "stdio" }> | { name: string; transport: "stdio"; command: string };

export interface Offers {
  servers: Server[];
  /** Files under HOME. */
  files: FileEntry[];
  /** A line of the launch script that adds the task's own skills. */
  prepare: string;
}

/** `skillsHome` is the folder under HOME in which the harness looks for skills. */
export function offersOf(context: Pick<AgentContext, "profile" | "task" | "sandbox">, skillsHome = "skills"): Offers {
  const { profile, task, sandbox } = context;
  const files = (profile.skills ?? []).flatMap((skill) => entriesAt(posix.join(skillsHome, skill.name), skill.files));
  const add = (path: string, mode: number, content: Buffer): void =>
    void files.push({ type: "file", path, mode, content });

  if (profile.instructions)
    add(posix.relative(PLACES.home, PLACES.instructions), 0o644, Buffer.from(`${profile.instructions}\n`));
  const servers = mcpServersOf(context).map((server, index): Server => {
    if (server.transport !== "stdio") return server;
    add(`mcp/${index}`, 0o755, Buffer.from(serverScript(server, sandbox.workdir)));
    return { name: server.name, transport: "stdio", command: `${PLACES.home}/mcp/${index}` };
  });
  // The profile's skill wins over the task's of the same name.
  const target = quote(posix.join(PLACES.home, skillsHome));
  const prepare = task.skillsDir ? `mkdir -p ${target} && cp -RLn ${quote(`${task.skillsDir}/.`)} ${target}` : "";
  return { servers, files, prepare };
}

/** Most harnesses go on in silence without a server that fails, and the trial would be graded as if it had it. */
export async function assertServersAnswer(context: AgentContext): Promise<void> {
  for (const server of mcpServersOf(context)) {
    const { connect } = await import("./builtin/extensions/mcp/connect.ts");
    await (await connect(context, server, START_TIMEOUT_SEC)).close();
  }
}

/** Harnesses differ in what they hand a server. Here each gets the task's variables and folder, and no token. */
function serverScript({ command, args, env }: Extract<McpServer, { transport: "stdio" }>, workdir: string): string {
  const own = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return `#!/bin/bash -p
unset $(compgen -e) 2>/dev/null
while IFS= read -rd '' entry; do export "$entry" 2>/dev/null; done < ${PLACES.taskEnv}
${own.length > 0 ? `export ${quote(...own)}` : ""}
cd ${quote(workdir)} && exec ${quote(command, ...args)}
`;
}

/** The servers by name, each in the harness's own words, or undefined when there are none. */
export function serverTable(
  servers: Server[],
  entryOf: (server: Server) => object,
): Record<string, object> | undefined {
  return servers.length > 0 ? Object.fromEntries(servers.map((server) => [server.name, entryOf(server)])) : undefined;
}

/** A server as an `.mcp.json` has it. */
export function mcpJsonEntry(server: Server): object {
  if (server.transport === "stdio") return { type: "stdio", command: server.command, args: [] };
  return { type: server.transport === "sse" ? "sse" : "http", url: server.url, headers: server.headers };
}

/** A server as Gemini CLI, and Qwen Code after it, have it. */
export function geminiEntry(server: Server): object {
  if (server.transport === "stdio") return { command: server.command };
  return { [server.transport === "sse" ? "url" : "httpUrl"]: server.url, headers: server.headers };
}
