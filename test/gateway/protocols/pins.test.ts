import { describe, expect, test } from "vitest";
import { HistoryParser } from "../../../gateway/history-parser.ts";
import { compatSchema } from "../../../gateway/protocols/compat.ts";
import { protocolNamed, routeRequest } from "../../../gateway/protocols/index.ts";
import { checked } from "../../../support/schema.ts";

const CHAT = "/v1/chat/completions";
const RESPONSES = "/v1/responses";
const MESSAGES = "/v1/messages";
const GEMINI = "/v1beta/models/m:generateContent";

function pin(path, body, pins = {}, compat = {}) {
  const { protocol, route } = routeRequest(path);
  const request = { ...route, body: { ...new HistoryParser().parse(Buffer.from(JSON.stringify(body))).value } };
  const changed = protocol.pin(request, { model: "m", ...pins }, compat);
  return { changed, body: request.body, settings: protocol.readSettings(request) };
}

describe.each([CHAT, RESPONSES, MESSAGES, GEMINI])("%s", (path) => {
  const plain = path === GEMINI ? {} : { model: "m" };

  test("nothing pinned changes nothing", () => {
    expect(pin(path, plain)).toMatchObject({ changed: false, body: plain });
  });

  test.each(["low", "off"])("pins with effort %s read back as sent, and pinning again changes nothing", (effort) => {
    const pins = { model: "other", effort, temperature: 0, top_p: 0.5, maxOutputTokens: 5000 };
    const first = pin(path, plain, pins);
    expect(first).toMatchObject({ changed: true, settings: pins });
    expect(pin(path, first.body, pins).changed).toBe(false);
  });

  test("the model's own cap lowers a larger one, and adds none", () => {
    const compat = { max_output_tokens: 8000 };
    const { body } = pin(path, plain, { maxOutputTokens: 256_000 });
    expect(pin(path, body, {}, compat).settings.maxOutputTokens).toBe(8000);
    expect(pin(path, plain, {}, compat).changed).toBe(false);
  });

  test("extra_body is merged, null removes, and a pin wins over it", () => {
    const extra_body = {
      provider: { order: ["a"] },
      store: null,
      temperature: 2,
      generationConfig: { temperature: 2 },
    };
    const { body, settings } = pin(path, { store: true, provider: { x: 1 } }, { temperature: 1 }, { extra_body });
    expect([body.provider, body.store, settings.temperature]).toEqual([{ x: 1, order: ["a"] }, undefined, 1]);
  });
});

test("only a streamed chat request is asked for its usage", () => {
  expect(pin(CHAT, { model: "m", stream: true }).body.stream_options).toEqual({ include_usage: true });
  expect(pin(CHAT, { model: "m", stream: false }).changed).toBe(false);
});

test.each([
  ["effort", "max", { reasoning_effort: "max" }],
  ["effort", "off", { reasoning_effort: "none" }],
  ["deepseek", "max", { reasoning_effort: "max", thinking: { type: "enabled" } }],
  ["deepseek", "off", { thinking: { type: "disabled" } }],
  ["deepseek", undefined, { reasoning_effort: "low", thinking: { type: "enabled" } }],
  ["openrouter", "max", { reasoning: { effort: "max" } }],
  ["qwen", "off", { enable_thinking: false }],
  ["chat-template", "off", { chat_template_kwargs: { enable_thinking: false } }],
  ["none", "max", {}],
])("chat format %s spells effort %s one way only", (thinking_format, effort, fields) => {
  const { body } = pin(CHAT, { reasoning: { effort: "low" } }, { effort }, { thinking_format });
  expect(body).toEqual({ model: "m", ...fields });
});

test("with no format set, a pinned effort follows the harness's spelling", () => {
  const { body } = pin(CHAT, { thinking: { type: "disabled" } }, { effort: "max" });
  expect(body).toEqual({ model: "m", thinking: { type: "enabled" }, reasoning_effort: "max" });
});

test("no second spelling of the output cap outlives a pin", () => {
  const pins = { maxOutputTokens: 10 };
  expect(pin(CHAT, { max_tokens: 99, max_completion_tokens: 99 }, pins).body).toEqual({ model: "m", max_tokens: 10 });
  expect(pin(CHAT, { max_completion_tokens: 99 }, {}, { max_tokens_field: "max_tokens" }).body).toEqual({
    model: "m",
    max_tokens: 99,
  });
  expect(pin(GEMINI, { generation_config: { max_output_tokens: 99, top_k: 3 } }, pins).body).toEqual({
    generationConfig: { maxOutputTokens: 10, topK: 3 },
  });
});

test.each([
  [CHAT, { user_id: "t1" }],
  [RESPONSES, { user: "t1" }],
  [MESSAGES, { metadata: { user_id: "t1" } }],
])("DeepSeek's cache id on %s", (path, fields) => {
  expect(pin(path, {}, { cacheId: "t1" }, { cache_id_field: "user_id" }).body).toEqual({ model: "m", ...fields });
  expect(pin(path, { model: "m" }, { cacheId: "t1" }).changed).toBe(false);
});

test.each([
  [CHAT, "messages"],
  [RESPONSES, "input"],
])("the developer role is renamed on %s", (path, field) => {
  const body = { model: "m", [field]: [{ role: "developer", content: "x" }] };
  expect(pin(path, body).changed).toBe(false);
  expect(pin(path, body, {}, { developer_role: false })).toMatchObject({
    changed: true,
    body: { [field]: [{ role: "system" }] },
  });
});

test("a pin leaves a Messages request that Anthropic accepts", () => {
  const budgeted = { max_tokens: 32_000, thinking: { type: "enabled", budget_tokens: 16_000 } };
  expect(pin(MESSAGES, budgeted, { maxOutputTokens: 4000 }).body.thinking.budget_tokens).toBe(3999);
  const claudeCode = {
    thinking: { type: "adaptive", display: "updates" },
    context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] },
    output_config: { effort: "high" },
  };
  expect(pin(MESSAGES, claudeCode, { effort: "off" }).body).toEqual({
    model: "m",
    thinking: { type: "disabled" },
    context_management: { edits: [] },
    output_config: {},
  });
  expect(pin(`${MESSAGES}/count_tokens`, {}, { effort: "low", maxOutputTokens: 5 }).body).toEqual({ model: "m" });
});

test("an effort set in mid-conversation is read, and does not escape the pin", () => {
  const body = { output_config: { effort: "low" }, messages: [{ role: "system", output_config: { effort: "max" } }] };
  expect(pin(MESSAGES, body).settings.effort).toBe("max");
  expect(pin(MESSAGES, body, { effort: "low" }).settings.effort).toBe("low");
});

test("older models take a budget in place of a level", () => {
  const compat = { thinking_format: "budget" };
  expect(pin(MESSAGES, { max_tokens: 32_000 }, { effort: "medium" }, compat).body.thinking).toEqual({
    type: "enabled",
    budget_tokens: 8192,
  });
  expect(pin(GEMINI, {}, { effort: "medium" }, compat).body.generationConfig).toEqual({
    thinkingConfig: { thinkingBudget: 8192 },
  });
  const own = { model: "m", thinking: { type: "enabled", budget_tokens: 5000 } };
  expect(pin(MESSAGES, own, {}, compat).changed).toBe(false);
  expect(pin(GEMINI, { generationConfig: { thinkingConfig: { thinkingBudget: 5000 } } }, {}, compat).changed).toBe(
    false,
  );
});

test.each([
  ["/chat/completions", "https://a.test", "https://a.test/chat/completions"],
  [
    "/v1/chat/completions?api-version=x",
    "https://a.test/d/?api-version=1",
    "https://a.test/d/chat/completions?api-version=1",
  ],
  ["/v1/responses/input_tokens", "https://a.test/v1", "https://a.test/v1/responses/input_tokens"],
  ["/v1/messages?beta=true", "https://a.test/anthropic", "https://a.test/anthropic/v1/messages?beta=true"],
  ["/v1/messages", "https://a.test/v1", "https://a.test/v1/messages"],
  ["/../../v1/files/messages", "https://a.test", "https://a.test/v1/messages"],
  [
    "/v1/models/x/../y:streamGenerateContent?key=t&alt=sse",
    "https://a.test",
    "https://a.test/v1beta/models/m:streamGenerateContent?alt=sse",
  ],
])("%s on %s goes to %s", (path, base, url) => {
  const { protocol, route } = routeRequest(path);
  const request = { ...route, body: {} };
  protocol.pin(request, { model: "m" }, {});
  expect(protocol.upstreamUrl(base, request)).toBe(url);
});

test.each([
  "/v1/models",
  "/v1/embeddings",
  "/v1/responses/compact",
  "/v1/messages/batches",
  "/v1beta/models/m:embedContent",
])("%s is no route", (path) => expect(routeRequest(path)).toBeUndefined());

test("each protocol signs a request its own way", () => {
  expect(
    ["openai-chat", "anthropic-messages", "gemini"].map((name) => protocolNamed(name).upstreamHeaders("k")),
  ).toEqual([
    { authorization: "Bearer k" },
    { "x-api-key": "k", "anthropic-version": "2023-06-01" },
    { "x-goog-api-key": "k" },
  ]);
});

test("a mistake in the compatibility settings is named", () => {
  const check = (compat) => () => checked(compatSchema, compat, () => "grid.yaml");
  expect(check({ developerRole: false })).toThrow('Did you mean "developer_role"?');
  expect(check({ extra_headers: { "x-a": "1\r\nx-b: 2" } })).toThrow("extra_headers");
  expect(check({ extra_body: { stream: true } })).toThrow("extra_body");
});
