// A key and an endpoint are tried by asking for the list of models, which no provider bills.
import { type Model, requireKey } from "../../gateway/models.ts";
import { protocolNamed } from "../../gateway/protocols/index.ts";
import { endpoint } from "../../gateway/protocols/wire.ts";
import { redactorsFor } from "../../gateway/redact.ts";
import { Upstream } from "../../gateway/upstream.ts";
import { messageOf } from "../../support/errors.ts";
import type { Finding } from "../../support/finding.ts";

const TIMEOUT_MS = 10_000;
const MAX_BYTES = 16 * 2 ** 20;
const VERSIONS: Record<string, string> = { "anthropic-messages": "/v1", gemini: "/v1beta" };

type Answer = { status: number; body: string } | { error: string };

export async function checkModel(model: Model): Promise<Finding[]> {
  const { id, api_key_env: variable } = model;
  let key: string | undefined;
  try {
    key = requireKey(model);
  } catch (error) {
    const fix = "Export the variable, or put it in a file and pass --env-file.";
    return [{ check: `key: ${id}`, status: "failed", detail: messageOf(error), fix }];
  }
  const finding = judge(model, await askForModels(model, key));
  return [
    { check: `key: ${id}`, status: "ok", detail: variable ? "its variable is set" : "it names none" },
    { check: `endpoint: ${id}`, ...redactorsFor(key).errors.json(finding) },
  ];
}

function judge({ model, api_key_env, endpoints: [{ base_url }] }: Model, answer: Answer): Omit<Finding, "check"> {
  if ("error" in answer) {
    const fix = "Check base_url and that its server runs. Behind a proxy, set HTTPS_PROXY.";
    return { status: "failed", detail: `${base_url} does not answer: ${answer.error}`, fix };
  }
  const { status, body } = answer;
  const detail = `${base_url} answers a request for its models with ${status}`;
  // Gemini says it with a 400.
  if (status === 401 || (status === 400 && /api.?key/i.test(body))) {
    const fix = api_key_env ? "Give it a key that this provider issued." : "Name the key's variable in api_key_env.";
    return { status: "failed", detail: `${detail}: the key is refused`, fix };
  }
  if (status === 402) return { status: "failed", detail, fix: "Add to the account's balance." };
  if (status === 403)
    return { status: "warning", detail, fix: "Check the key. One that may not list models can still work." };
  if (status === 429 || status >= 500)
    return { status: "warning", detail, fix: "Try again later. A run waits this out." };
  const listed = status === 200 ? namesIn(body) : undefined;
  if (!listed) {
    const fix = "Check base_url, which often ends in /v1. A server that lists no models can still work.";
    return { status: "warning", detail: `${detail}, and no list`, fix };
  }
  if (listed.includes(model)) return { status: "ok", detail: `${base_url} lists ${model}` };
  const fix = `Check the name, unless it is an alias. It lists ${listed.slice(0, 5).join(", ").slice(0, 300) || "none"}.`;
  return { status: "warning", detail: `${base_url} does not list ${model}`, fix };
}

function namesIn(body: string): string[] | undefined {
  try {
    const parsed = JSON.parse(body);
    const models: { id?: string; name?: string }[] = parsed.data ?? parsed.models ?? parsed;
    return models.map(({ id, name }) => String(id ?? name).replace(/^models\//, ""));
  } catch {
    return undefined;
  }
}

async function askForModels({ endpoints: [first] }: Model, key: string | undefined): Promise<Answer> {
  const { protocol, base_url, compat } = first;
  const wholeList = { "anthropic-messages": "limit=1000", gemini: "pageSize=1000" }[protocol as string] ?? "";
  const url = new URL(endpoint(base_url, "/models", wholeList, VERSIONS[protocol]));
  const headers = { ...protocolNamed(protocol).upstreamHeaders(key), ...compat.extra_headers };
  const upstream = await Upstream.create(TIMEOUT_MS);
  const chunks: Buffer[] = [];
  let [status, bytes] = [0, 0];
  const call = upstream.send(
    { url, headers },
    {
      start(code) {
        status = code;
      },
      data(chunk) {
        bytes += chunk.length;
        if (bytes <= MAX_BYTES) chunks.push(chunk);
      },
    },
  );
  const timer = setTimeout(() => call.abort(new Error(`nothing within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  const { error } = await call.ended;
  clearTimeout(timer);
  await upstream.close();
  return error ? { error: error.message || String(error) } : { status, body: Buffer.concat(chunks).toString() };
}
