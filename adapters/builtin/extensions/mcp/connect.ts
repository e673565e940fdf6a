// One server's connection. The SDK speaks the protocol in the runner, and every byte goes by way of the sandbox.
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type ClientOptions,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { secretsOfProfile } from "../../../../profiles/mcp.ts";
import { SetupError } from "../../../../sandbox/types.ts";
import { messageOf } from "../../../../support/errors.ts";
import { hideInText } from "../../../../support/hide-values.ts";
import { secretsOfTask } from "../../../../tasks/grants.ts";
import type { McpServer } from "../../../../tasks/types.ts";
import { assertRuntimeStarts } from "../../../cli-harness.ts";
import type { AgentContext } from "../../../types.ts";
import { cut } from "../../tool.ts";
import type { Inside } from "../../workspace.ts";
import { SandboxFetch } from "./sandbox-fetch.ts";
import { SandboxStdio } from "./stdio.ts";

const RETRY_MS = 250;

const OPTIONS: ClientOptions = {
  // The SDK would print to the runner's terminal.
  logger: {},
  // The default compiles a server's schemas, regular expressions and all, into code that runs on the host.
  jsonSchemaValidator: {
    getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
  },
};

export interface Connection {
  name: string;
  client: Client;
  tools: Tool[];
  close(): Promise<void>;
}

export async function connect(agent: AgentContext, server: McpServer, timeoutSec: number): Promise<Connection> {
  if (server.transport !== "stdio") await assertRuntimeStarts("mcp", agent.sandbox);
  const http = server.transport === "stdio" ? undefined : new SandboxFetch(agent);
  const deadline = performance.now() + timeoutSec * 1000;
  let complaint: string | undefined;

  for (let mode: "legacy" | "auto" = "legacy"; ; ) {
    const client = new Client({ name: "harnessgrid", version: "1" }, { ...OPTIONS, versionNegotiation: { mode } });
    let transport: Transport | undefined;
    const timeout = Math.max(RETRY_MS, deadline - performance.now());
    const options = { timeout, signal: agent.signal };
    try {
      transport = transportTo(agent, server, http);
      const tools = await within(timeout, handshake(client, transport, options));
      return { name: server.name, client, tools, close: () => client.close().finally(() => http?.close()) };
    } catch (error) {
      await transport?.close();
      agent.sandbox.lost.throwIfAborted();
      agent.signal.throwIfAborted();
      const said = messageOf(error);
      const hasTime = performance.now() + RETRY_MS < deadline;
      // A sidecar may still be starting.
      if (hasTime && said.includes("ECONNREFUSED")) {
        await sleep(RETRY_MS, undefined, { signal: agent.signal });
        continue;
      }
      // Once these words are cut and put on one line, a secret in them could no longer be found.
      const secrets = { ...secretsOfProfile(agent.profile), ...secretsOfTask(agent.task) };
      const lastWords = transport instanceof SandboxStdio ? await transport.lastWords(secrets) : "";
      complaint ??= `${cut(hideInText(said, secrets), 0, 600)}. ${lastWords}`.trim();
      // Some servers crash at the newer greeting, and others know only that one.
      if (hasTime && mode === "legacy") mode = "auto";
      else break;
    }
  }
  http?.close();
  throw new SetupError(`The MCP server ${server.name} did not start: ${complaint}`);
}

async function handshake(client: Client, transport: Transport, options: object): Promise<Tool[]> {
  await client.connect(transport, options);
  // It fetches every page.
  return client.getServerCapabilities()?.tools ? (await client.listTools(undefined, options)).tools : [];
}

/** The SDK's own timeout does not cover the opening of a stream of events. */
function within<Value>(ms: number, work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("it gave no answer within start_timeout_sec")), ms);
    work.then(resolve, reject).then(() => clearTimeout(timer), reject);
  });
}

function transportTo(agent: Inside, server: McpServer, http: SandboxFetch | undefined): Transport {
  if (server.transport === "stdio") return new SandboxStdio(agent, server);
  // Without its own `fetch`, the SDK would use the host's.
  if (!http) throw new Error("there is no way to it from the sandbox");
  const Kind = server.transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Kind(new URL(server.url), { fetch: http.fetch, requestInit: { headers: server.headers } });
}
