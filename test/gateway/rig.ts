import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { Door } from "../../gateway/door.ts";
import { Gateway } from "../../gateway/gateway.ts";
import { modelSpecSchema } from "../../gateway/model-spec.ts";
import { ReplaySession } from "../../gateway/replay.ts";
import { resolveModel } from "../../gateway/resolve-model.ts";
import { startScriptedModel } from "../../gateway/scripted/index.ts";
import { transcribe } from "../../gateway/transcript.ts";
import { callsIn } from "../../results/tool-calls.ts";
import { scratch } from "../support/cli.ts";

export const KEY = "sk-test/0123456789abcdef0123456789";
export const TARIFF = { currency: "USD", input: 3, cache_read: 0.3, cache_write: 3.75, output: 15 };
export const BASH = { type: "function", function: { name: "bash", parameters: { type: "object" } } };
export const user = (content) => ({ role: "user", content });

/** A provider that answers with `handle(request, response)`, byte for byte as a test wants it. */
export async function rawProvider(handle) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, text: String(await buffer(incoming)) };
    requests.push(request);
    await handle(request, response, requests.length);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Answers from a trajectory. */
export async function replayOf(trajectoryPath) {
  const door = new Door();
  await door.listen();
  onTestFinished(() => door.close());
  return new ReplaySession(trajectoryPath, door);
}

/** A gateway in front of a provider on loopback: a script for the scripted model, or a `rawProvider`. */
export async function rig(scriptOrProvider, { model: spec = {}, key = KEY, currency = undefined, ...options } = {}) {
  const isScript = typeof scriptOrProvider === "function";
  const provider = isScript ? await startScriptedModel(scriptOrProvider) : scriptOrProvider;
  if (isScript) onTestFinished(() => provider.close());
  vi.stubEnv("RIG_KEY", key);
  const dir = scratch();
  const written = { id: "m", tariff: TARIFF, ...spec, base_url: provider.origin, api_key_env: "RIG_KEY" };
  const model = await resolveModel(modelSpecSchema.parse(written), { baseDir: dir, currency });
  const gateway = await Gateway.start({ usageGraceMs: 100, ...options });
  onTestFinished(() => gateway.close());

  let trials = 0;
  function open(sessionOptions = {}) {
    const [lines, trial] = [[], `t${++trials}`];
    const trajectoryPath = join(dir, trial, "trajectory.jsonl");
    const session = gateway.open({
      trial,
      attempt: 1,
      model,
      trajectoryPath,
      onRequest: (row) => lines.push(row),
      ...sessionOptions,
    });
    const rows = () => [...new Map(lines.map((row) => [row.request, row])).values()];
    /** Ends the session, and gives its rows of `tool_calls`, which must be as many as it counted. */
    async function calls() {
      const { metered, unsentResults } = await session.close();
      const found = [...callsIn({ trial, attempt: 1 }, await transcribe(trajectoryPath, lines, unsentResults))];
      expect(found).toHaveLength(metered.tool_calls);
      return found;
    }
    return { session, lines, rows, calls, trajectoryPath, ...clientOf(session, model.model) };
  }
  return { gateway, provider, model, dir, open };
}

export function clientOf({ origin, token }, model = "m") {
  const post = (path, body, { headers = {}, ...init } = {}) =>
    fetch(origin + path, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      ...init,
    });
  const chat = (body = {}, init = {}) => post("/v1/chat/completions", { model, messages: [user("hi")], ...body }, init);
  /** Reads a reply to its end, and gives its status, or "broken" for a connection that was destroyed. */
  const ask = (body = {}, init = {}) =>
    chat(body, init)
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => ({ status: "broken", text: "" }));
  /** One turn of a tool loop: adds the reply, and a result for each of its calls, to `messages`. */
  async function turn(messages, body = {}, resultOf = (call) => `ran ${call.function.arguments}`) {
    const { message } = (await (await chat({ messages, tools: [BASH], ...body })).json()).choices[0];
    const results = (message.tool_calls ?? []).map((it) => ({
      role: "tool",
      tool_call_id: it.id,
      content: resultOf(it),
    }));
    messages.push(message, ...results);
    return message;
  }
  return { post, chat, ask, turn };
}

/** A script that takes these steps in order, and the last one ever after. */
export function inOrder(...steps) {
  let next = 0;
  return () => steps[Math.min(next++, steps.length - 1)];
}

export const refusal = (status, message) => ({ status, body: { error: { message } } });
export const bash = (command) => ({ toolCalls: [{ name: "bash", arguments: { command } }] });
export const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 5 });
