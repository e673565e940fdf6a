// The parts that the benchmarks of the gateway share: an agent's request, a provider, a client and a metering gateway.
import { once } from "node:events";
import { Agent, createServer, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Model } from "../gateway/models.ts";
import type { Session } from "../gateway/types.ts";

const TOOL_CALLS = 48;
export const KEY = "sk-bench-0123456789abcdef";
export const USAGE = { prompt_tokens: 12_000, completion_tokens: 100, total_tokens: 12_100 };

export type Target = { origin: string; token: string };

/** An agent's history of tool calls, and a last message that differs each time. With `fresh`, every result does. */
export function bodyOf(model: string, serial: number, { bytes = 50_000, fresh = false } = {}): string {
  const messages = Array.from({ length: TOOL_CALLS }, (_, turn) => {
    const line = `def f${turn}(x):\n    return x + "${fresh ? serial : turn}"\n`;
    const call = { name: "bash", arguments: `{"command":"cat ${turn}"}` };
    const content = line.repeat(Math.round((bytes / TOOL_CALLS - 200) / (JSON.stringify(line).length - 2)));
    return [
      { role: "assistant", content: "", tool_calls: [{ id: `c${turn}`, type: "function", function: call }] },
      { role: "tool", tool_call_id: `c${turn}`, content },
    ];
  }).flat();
  return JSON.stringify({
    model,
    messages: [{ role: "user", content: "Fix the bug." }, ...messages, { role: "user", content: `Go on. ${serial}` }],
    tools: [{ type: "function", function: { name: "bash", parameters: { type: "object" } } }],
    max_tokens: 4096,
    stream: true,
    stream_options: { include_usage: true },
  });
}

function frame(choice: object, usage?: object): string {
  const chunk = { id: "scripted", object: "chat.completion.chunk", created: 1, model: "scripted" };
  return `data: ${JSON.stringify({ ...chunk, choices: [{ index: 0, ...choice }], usage })}\n\n`;
}

export const PIECE = frame({ delta: { content: "word " } });
export const ENDING = `${frame({ delta: {}, finish_reason: "stop" }, USAGE)}data: [DONE]\n\n`;

/** Serves on loopback, and gives the origin. `reply` writes the stream, once the whole request has been read. */
export async function serveProvider(
  reply: (response: ServerResponse, request: { path: string; bytes: number }) => unknown,
): Promise<string> {
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    let bytes = 0;
    await once(
      incoming.on("data", (chunk) => (bytes += chunk.length)),
      "end",
    );
    reply(response.writeHead(200, { "content-type": "text/event-stream" }), { path: incoming.url ?? "", bytes });
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const agent = new Agent({ keepAlive: true });

/** Gives the whole stream. */
export async function post({ origin, token }: Target, body: Buffer): Promise<string> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const sent = request(`${origin}/v1/chat/completions`, { agent, method: "POST", headers }).end(body);
  const [response] = await once(sent, "response");
  const reply = await text(response);
  if (!reply.endsWith("[DONE]\n\n")) throw new Error(`a reply was not whole (${response.statusCode}): ${reply}`);
  return reply;
}

export interface MeteringGateway {
  modelAt(id: string, baseUrl: string): Promise<Model>;
  open(model: Model, pins?: object): Session;
}

/** As in a run: under a budget, pricing each request, and writing rows and trajectories to `dir`. */
export async function startGateway(dir: string): Promise<MeteringGateway> {
  const { Gateway } = await import("../gateway/gateway.ts");
  const { resolveModel } = await import("../gateway/resolve-model.ts");
  const { JsonlAppender } = await import("../results/jsonl.ts");
  process.env.BENCH_KEY = KEY;
  const gateway = await Gateway.start({ budget: { amount: "1000000", currency: "USD" } });
  const rows = new JsonlAppender(join(dir, "requests.jsonl"));
  let trials = 0;
  return {
    modelAt: async (id, base_url) =>
      resolveModel({ id, base_url, api_key_env: "BENCH_KEY", tariff: "deepseek/deepseek-flash" }, { baseDir: dir }),
    open: (model, pins = {}) =>
      gateway.open({
        trial: `t${++trials}`,
        attempt: 1,
        model,
        pins,
        limits: { requests: 1_000_000 },
        trajectoryPath: join(dir, `${trials}.jsonl`),
        onRequest: (row) => rows.append(row),
      }),
  };
}
