import {
  type JSONRPCMessage,
  parseJSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { quote } from "../../../../sandbox/quote.ts";
import type { SandboxProcess } from "../../../../sandbox/types.ts";
import { hideValues } from "../../../../support/hide-values.ts";
import type { McpServer } from "../../../../tasks/types.ts";
import { gist, PLACES } from "../../../cli-harness.ts";
import type { Inside } from "../../workspace.ts";
import { spawnSpeaker } from "../speaker.ts";

const EXIT_GRACE_MS = 2_000;

/** The SDK's own stdio transport would start the server on the host. */
export class SandboxStdio implements Transport {
  onclose?: Transport["onclose"];
  onerror?: Transport["onerror"];
  onmessage?: Transport["onmessage"];
  readonly #agent: Inside;
  readonly #server: Extract<McpServer, { transport: "stdio" }>;
  readonly #logFile: string;
  #process: SandboxProcess | undefined;
  #exitCode: number | undefined;

  constructor(agent: Inside, server: Extract<McpServer, { transport: "stdio" }>) {
    this.#agent = agent;
    this.#server = server;
    this.#logFile = quote(`${PLACES.logs}/mcp-${server.name.replace(/[^\w-]/g, "_")}.log`);
  }

  async start(): Promise<void> {
    const { command, args, env } = this.#server;
    const script = `exec 2>${this.#logFile}; exec ${quote(command, ...args)}`;
    this.#process = spawnSpeaker(this.#agent, script, env, (value) => {
      try {
        this.onmessage?.(parseJSONRPCMessage(value));
      } catch (error) {
        this.onerror?.(error as Error);
      }
    });
    const onExit = (code: unknown): void => {
      if (typeof code === "number") this.#exitCode ??= code;
      this.onclose?.();
    };
    this.#process.exited.then(onExit, onExit);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process?.write(serializeMessage(message));
  }

  /** The end of its input is a server's cue to save its state and exit. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#process?.kill(), EXIT_GRACE_MS);
    this.#process?.endInput();
    await this.#process?.exited.catch(() => {});
    clearTimeout(timer);
  }

  /** What it last wrote to its standard error, if it has exited. */
  async lastWords(secrets: Record<string, string>): Promise<string> {
    if (this.#exitCode === undefined) return "";
    const { sandbox, task, signal } = this.#agent;
    const { output } = await sandbox.exec(`tail -c 64000 ${this.#logFile}`, { user: task.agent.user, signal });
    return gist(hideValues(output, secrets), this.#exitCode);
  }
}
