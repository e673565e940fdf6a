// A subagent that is another harness: in the same sandbox, and on the trial's own session at the gateway.
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import pLimit from "p-limit";
import { routeRequest } from "../../../gateway/protocols/index.ts";
import { object, parseJson } from "../../../gateway/protocols/json.ts";
import { textOf } from "../../../gateway/protocols/parts.ts";
import { readReply } from "../../../gateway/protocols/reply-reader.ts";
import { SUBAGENT_HEADER } from "../../../gateway/subagent-header.ts";
import { loadProfile } from "../../../profiles/load.ts";
import { type Sandbox, SetupError } from "../../../sandbox/types.ts";
import { PLACES } from "../../cli-harness.ts";
import type { Harness } from "../../index.ts";
import { NoReply } from "../model.ts";
import { cut, ToolError } from "../tool.ts";
import type { Agent } from "../types.ts";

const MAX_LOGGED_CHARACTERS = 64_000;

/** Gives the function that runs one job. Jobs take turns, because a sandbox has one HOME for a harness. */
export function otherHarness(agent: Agent, { id, adapter }: Harness): (job: string) => Promise<string> {
  const { task, signal } = agent;
  const { effort, temperature, top_p } = agent.profile;
  const profile = { ...loadProfile(adapter.profiles[0] ?? "standard", "."), effort, temperature, top_p };
  const access = agent.model.speaking(adapter.protocols);
  const sandbox = withOneRelay(agent.sandbox);
  const inTurn = pLimit(1);
  let jobs = 0;

  return (instruction) =>
    inTurn(async () => {
      signal.throwIfAborted();
      await sandbox.exec(`rm -rf ${PLACES.home}`, { user: task.agent.user, signal });
      const tap = new Tap(access.origin, `${id} ${++jobs}`);
      const model = { ...access, accept: tap.accept };
      const job = { ...task, instruction, mcpServers: [], skillsDir: undefined };
      const outcome = await adapter.run({ sandbox, task: job, profile, model, signal }).finally(() => tap.close());
      agent.log("subagent", { harness: id, output: cut(outcome.log?.toString() ?? "", -MAX_LOGGED_CHARACTERS) });
      signal.throwIfAborted();
      if (outcome.setupFault) throw new SetupError(outcome.setupFault);
      if (tap.failure) throw tap.failure;
      if (outcome.crash) throw new ToolError(`the subagent broke off: ${outcome.crash} ${tap.lastWords}`.trim());
      return tap.lastWords;
    });
}

/** Every `listen` would leave another process running. */
function withOneRelay(sandbox: Sandbox): Sandbox {
  let port: Promise<number> | undefined;
  let current: (connection: Duplex) => void;
  const listen: Sandbox["listen"] = (node, accept) => {
    current = accept;
    port ??= sandbox.listen(node, (connection) => current(connection));
    return port;
  };
  return new Proxy(sandbox, {
    get(target, name) {
      const value = Reflect.get(target, name);
      return name === "listen" ? listen : typeof value === "function" ? value.bind(target) : value;
    },
  });
}

/** Passes requests on to the gateway, marked as a subagent's, and takes the report from the wire, as for any harness. */
class Tap {
  lastWords = "";
  /** Set while the latest of the agent's own requests is one that got no reply. */
  failure: NoReply | undefined;
  readonly #origin: string;
  readonly #name: string;
  readonly #server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => this.#pass(incoming, response));
  readonly #connections: Duplex[] = [];
  #sawTools = false;

  constructor(origin: string, name: string) {
    this.#origin = origin;
    this.#name = name;
  }

  readonly accept = (connection: Duplex): void => {
    this.#connections.push(connection);
    connection.once("end", () => connection.destroy());
    this.#server.emit("connection", connection);
  };

  close(): void {
    for (const connection of this.#connections) connection.destroy();
  }

  #pass(incoming: IncomingMessage, response: ServerResponse): void {
    const { method, url: path = "/" } = incoming;
    const headers = { ...incoming.headers, [SUBAGENT_HEADER]: this.#name };
    const asked = keep(incoming);
    const outgoing = request(this.#origin, { method, path, headers }, (reply) => {
      const answered = keep(reply);
      // A harness may hang up on the last event, and never wait for the end.
      const note = (): void => this.#note(path, asked(), reply.statusCode, answered());
      reply.once("end", note);
      response.once("close", () => reply.readableEnded || note());
      pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.headers), () => {});
    });
    response.once("close", () => response.writableFinished || outgoing.destroy());
    pipeline(incoming, outgoing, (error) => error && response.destroy());
    outgoing.on("error", () => response.destroy());
  }

  #note(path: string, asked: Buffer, status: number | undefined, answered: Buffer): void {
    const { protocol, route } = routeRequest(path) ?? {};
    if (!protocol || route?.kind !== "generate") return;
    const hasTools = protocol.readRequest({ ...route, body: object(parseJson(asked.toString())) }).tools.length > 0;
    // A title or a summary is asked for without tools.
    if (this.#sawTools && !hasTools) return;
    this.#sawTools = hasTools;
    const { parts, error, ended } = readReply(protocol, answered);
    const fault = error?.message ?? (status === 200 && ended ? undefined : "the reply broke off");
    this.failure = fault ? new NoReply({ fault, isOverflow: error?.kind === "context-overflow" }) : undefined;
    this.lastWords = textOf(parts) || this.lastWords;
  }
}

/** Gives what a stream has carried so far. The gateway ends one that is too long. */
function keep(stream: IncomingMessage): () => Buffer {
  const chunks: Buffer[] = [];
  stream.on("data", (chunk) => chunks.push(chunk));
  return () => Buffer.concat(chunks);
}
