import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { classifyError } from "../../../gateway/protocols/errors.ts";
import { protocolNamed } from "../../../gateway/protocols/index.ts";
import { partsOf, textOf } from "../../../gateway/protocols/parts.ts";
import { ReplyReader } from "../../../gateway/protocols/reply-reader.ts";
import { PROTOCOL_NAMES } from "../../../gateway/protocols/types.ts";
import { chatChunk, data, named, SAMPLES, tokens } from "./samples.ts";

const SEEDED = { seed: 7, numRuns: 100 };

function read(name, ...chunks) {
  const reader = new ReplyReader(protocolNamed(name));
  for (const chunk of chunks)
    reader.push(Buffer.from(typeof chunk === "string" || Buffer.isBuffer(chunk) ? chunk : JSON.stringify(chunk)));
  reader.end();
  return reader.reply;
}

/** Gemini's calls get a random id. */
const comparable = (reply) => JSON.stringify(reply).replace(/call_added_\w+/g, "");
const chatUsage = (usage) => read("openai-chat", { choices: [{ message: {}, finish_reason: "stop" }], usage });

describe.each(PROTOCOL_NAMES)("%s", (name) => {
  const sample = SAMPLES[name];

  test.each(["stream", "document"])("reads a %s", (form) => {
    const reply = read(name, sample[form]);
    expect(reply).toMatchObject({
      model: "m-0813",
      stop: "tool-calls",
      usage: sample.usage,
      reasoningTokens: sample.reasoningTokens,
      usageIsFinal: true,
      ended: true,
      error: null,
    });
    expect(textOf(reply.parts)).toBe("Voilà.");
    const reasoning = partsOf(reply.parts, "reasoning");
    expect(reasoning.map((part) => part.text).join("")).toBe("想一想 🤔");
    expect(reasoning.at(-1).signature?.value).toBe(name === "openai-chat" ? undefined : "SEAL");
    const calls = partsOf(reply.parts, "tool-call");
    expect(calls.map((call) => call.arguments)).toEqual(['{"command":"ls"}', '{"command":"pwd"}']);
    expect(new Set(calls.map((call) => call.id)).size).toBe(2);
  });

  test.each(["stream", "document"])("reads a %s the same wherever its chunks end", async (form) => {
    const bytes = Buffer.from(sample[form]);
    const whole = comparable(read(name, bytes));
    expect(comparable(read(name, ...[...bytes].map((byte) => Buffer.of(byte))))).toBe(whole);
    await fc.assert(
      fc.property(fc.array(fc.nat(bytes.length), { maxLength: 30 }), (cuts) => {
        const edges = [0, ...cuts.sort((a, b) => a - b), bytes.length];
        expect(comparable(read(name, ...edges.slice(1).map((end, at) => bytes.subarray(edges[at], end))))).toBe(whole);
      }),
      SEEDED,
    );
  });

  test.each(["stream", "document"])("a %s cut at any byte has not ended, and a final usage is the true one", (form) => {
    const bytes = Buffer.from(sample[form].trimEnd());
    for (let length = 0; length < bytes.length; length++) {
      const reply = read(name, bytes.subarray(0, length));
      expect(reply.ended).toBe(false);
      if (reply.usageIsFinal) expect(reply.usage).toEqual(sample.usage);
    }
    expect(read(name, bytes).ended).toBe(true);
  });

  test("a document that does not parse is still billed", () => {
    const reply = read(name, sample.document.replace("Voilà.", 'Voi"là\n'));
    expect(reply).toMatchObject({ usage: sample.usage, usageIsFinal: true, ended: false });
  });

  test("a stream with a broken event is billed, and is no whole message", () => {
    const reply = read(name, sample.stream.replace("Voi", 'V"oi'));
    expect(reply).toMatchObject({ usage: sample.usage, usageIsFinal: true, ended: false });
  });

  test("no value in any field makes the reader throw or count wrongly", async () => {
    const text = `${sample.stream}`;
    const values = [...text.matchAll(/(?<=":)("[^"\\]*"|\d+|null|\[\]|\{\})/g)];
    await fc.assert(
      fc.property(fc.constantFrom(...values), fc.json({ maxDepth: 2 }), (value, json) => {
        const { usage } = read(name, text.slice(0, value.index) + json + text.slice(value.index + value[0].length));
        for (const count of Object.values(usage ?? {})) expect(Number.isSafeInteger(count) && count >= 0).toBe(true);
      }),
      { ...SEEDED, numRuns: 400 },
    );
  });

  test("arguments nested too deep to write out are a broken reply that is still billed", () => {
    const deep = `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
    const text = sample.document.replace(/\{"command":"ls"\}|"\{\\"command\\":\\"ls\\"\}"/, deep);
    expect(read(name, text)).toMatchObject({ usage: sample.usage, usageIsFinal: true });
  });

  test.each(["", "<html>Bad gateway</html>", "{}", "[]", "data: 5\n\n"])("%j is no reply", (text) => {
    expect(read(name, text)).toMatchObject({ ended: false, usage: null, usageIsFinal: false, parts: [] });
  });

  test.each(["context-overflow", "bad-request", "auth", "quota", "rate-limit", "server"])(
    "its %s error reads back",
    (kind) => {
      const protocol = protocolNamed(name);
      const status = { auth: 401, quota: 402, "rate-limit": 429, server: 500 }[kind] ?? 400;
      const error = { kind, message: "No." };
      expect(classifyError(status, JSON.stringify(protocol.writeError(status, error))).kind).toBe(kind);
      const asked = protocol.readRequest({ kind: "generate", query: "", body: {} });
      expect(read(name, ": open\n\n", protocol.streamWriter(asked).fail(error)).error.kind).toBe(kind);
    },
  );
});

test("keep-alives are no output", () => {
  const reader = new ReplyReader(protocolNamed("openai-chat"));
  expect(reader.push(Buffer.from(`\n: keep-alive\n\n${data(chatChunk({ role: "assistant", content: "" }))}`))).toEqual(
    [],
  );
  expect(reader.push(Buffer.from(data(chatChunk({ content: "a" }))))).toEqual([{ type: "text", text: "a" }]);
  expect(reader.reply.fingerprint).toBe("fp_1");
});

test("usage on every chunk is never added up, and is final only at the end", () => {
  const chunk = (output, finish) =>
    chatChunk({ content: "a" }, finish, { usage: { prompt_tokens: 10, completion_tokens: output } });
  expect(read("openai-chat", data(chunk(1), chunk(2)))).toMatchObject({ usage: { output: 2 }, usageIsFinal: false });
  expect(read("openai-chat", data(chunk(1), chunk(2), chunk(3, "stop")))).toMatchObject({
    usage: tokens({ input: 10, output: 3 }),
    usageIsFinal: true,
    ended: false,
  });
});

test("the counts that open a Messages stream are only a lower bound", () => {
  const [start] = SAMPLES["anthropic-messages"].stream.split(/(?<=\n\n)/);
  const overloaded = named({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } });
  expect(read("anthropic-messages", start, overloaded)).toMatchObject({
    usage: { cache_write: 12_000, output: 1 },
    usageIsFinal: false,
    error: { kind: "server", message: "Overloaded" },
  });
  expect(read("anthropic-messages", start, named({ type: "message_stop" })).usageIsFinal).toBe(false);
  expect(read("anthropic-messages", data({ error: { message: "Timed out" } })).error.message).toBe("Timed out");
});

test("compaction is billed on top, and a second model's share makes the usage unknown", () => {
  const counts = { input_tokens: 100, output_tokens: 10 };
  const usageWith = (type) =>
    read("anthropic-messages", {
      content: [],
      usage: {
        ...counts,
        iterations: [
          { type, input_tokens: 5000, output_tokens: 300 },
          { type: "message", ...counts },
        ],
      },
    }).usage;
  expect(usageWith("compaction")).toEqual(tokens({ input: 5100, output: 310 }));
  expect(usageWith("advisor_message")).toBeNull();
});

test.each([
  [{ prompt_tokens: 10 }],
  [{ total_tokens: 10 }],
  [{ prompt_tokens: -1, completion_tokens: 1 }],
  [{ prompt_tokens: "10", completion_tokens: 1 }],
  [{ prompt_tokens: 10, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 11 } }],
])("usage %j is unknown, and kept raw", (usage) => {
  expect(chatUsage(usage)).toMatchObject({ usage: null, usageIsFinal: false, rawUsage: usage });
});

test("reasoning is billed once, whether or not completion_tokens holds it", () => {
  const usage = { prompt_tokens: 10, completion_tokens: 50, completion_tokens_details: { reasoning_tokens: 30 } };
  expect(chatUsage({ ...usage, total_tokens: 60 }).usage.output).toBe(50);
  expect(chatUsage({ ...usage, total_tokens: 90 }).usage.output).toBe(80);
});

test("OpenRouter's cost is a plain decimal, with the host's share under the user's own key", () => {
  const usage = { prompt_tokens: 1, completion_tokens: 1, cost_details: { upstream_inference_cost: 0.2 } };
  expect(chatUsage({ ...usage, cost: 3.625e-9 }).reportedCost).toBe("0.000000003625");
  expect(chatUsage({ ...usage, cost: 0.1, is_byok: true }).reportedCost).toBe("0.3");
  expect(chatUsage(usage).reportedCost).toBeNull();
});

test("calls that share an index, or have none, stay apart", () => {
  const call = (id, index) =>
    chatChunk({ tool_calls: [{ index, id, function: { name: "f", arguments: `{"n":"${id}"}` } }] });
  for (const index of [0, undefined]) {
    expect(
      read("openai-chat", data(call("a", index), call("b", index), chatChunk({}, "stop"), "[DONE]")),
    ).toMatchObject({
      stop: "tool-calls",
      parts: [{ arguments: '{"n":"a"}' }, { arguments: '{"n":"b"}' }],
    });
  }
});

test.each([
  ["openai-chat", { choices: [{ message: {}, finish_reason: "insufficient_system_resource" }] }, "fault"],
  ["openai-chat", { choices: [{ message: {}, finish_reason: "aborted" }] }, "fault"],
  ["openai-chat", { choices: [{ message: {}, finish_reason: "constructor" }] }, "other"],
  [
    "openai-responses",
    { status: "incomplete", incomplete_details: { reason: "max_output_tokens" }, output: [] },
    "length",
  ],
  ["openai-responses", { status: "failed", error: { code: "server_error", message: "x" }, output: [] }, "fault"],
  ["openai-responses", { status: "queued", output: [] }, null],
  ["anthropic-messages", { content: [], stop_reason: "model_context_window_exceeded" }, "context-overflow"],
  ["anthropic-messages", { content: [], stop_reason: "refusal" }, "filtered"],
  ["gemini", { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }, "other"],
  ["gemini", { promptFeedback: { blockReason: "OTHER" } }, "filtered"],
  ["gemini", [{ candidates: [{}] }, { candidates: [{ finishReason: "MAX_TOKENS" }] }], "length"],
])("%s %j stops with %s", (name, body, stop) => {
  expect(read(name, body).stop).toBe(stop);
});

test.each([
  [
    400,
    { error: { message: "This model's maximum context length is 1048576 tokens. However, you requested 1100000" } },
    "context-overflow",
  ],
  [
    400,
    { error: { message: "Your input exceeds the context window of this model.", code: "context_length_exceeded" } },
    "context-overflow",
  ],
  [
    400,
    {
      type: "error",
      error: { type: "invalid_request_error", message: "prompt is too long: 210000 tokens > 200000 maximum" },
    },
    "context-overflow",
  ],
  [
    400,
    [
      {
        error: {
          code: 400,
          message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        },
      },
    ],
    "context-overflow",
  ],
  [
    400,
    {
      error: {
        type: "exceed_context_size_error",
        message: "request (9000 tokens) exceeds the available context size (8192 tokens)",
      },
    },
    "context-overflow",
  ],
  [400, { error: { message: "Provider returned error", metadata: { raw: "prompt is too long" } } }, "context-overflow"],
  [429, { error: { message: "Request too large: too many tokens per minute" } }, "rate-limit"],
  [429, { error: { code: "insufficient_quota", message: "You exceeded your current quota" } }, "quota"],
  [402, { error: { message: "Insufficient Balance" } }, "quota"],
  [400, { error: { message: "API key not valid. Please pass a valid API key.", status: "INVALID_ARGUMENT" } }, "auth"],
  [400, { error: { message: "API key expired. Please renew the API key.", status: "INVALID_ARGUMENT" } }, "auth"],
  [400, { code: "Client specified an invalid argument", error: "Incorrect API key provided: ab***yz." }, "auth"],
  [400, { error: { type: "expired_key", message: "Authentication Error - Expired Key." } }, "auth"],
  [400, { error: { type: "invalid_request_error", message: "This organization has been disabled." } }, "auth"],
  [400, { error: { message: "Organization has been restricted." } }, "auth"],
  [400, { error: { message: "User location is not supported for the API use." } }, "auth"],
  [412, { error: { message: "Account acme is suspended" } }, "auth"],
  [400, { error: { message: "The tool get_account_id cannot be used while thinking is disabled" } }, "bad-request"],
  [400, { error: { message: "The tool get_account is disabled" } }, "bad-request"],
  [400, { error: { message: "You have reached your specified workspace API usage limits." } }, "quota"],
  [400, { error: { type: "budget_exceeded", message: "Budget has been exceeded!" } }, "quota"],
  [400, { error: { code: "Arrearage", message: "Access denied" } }, "quota"],
  [429, { error: { code: "billing_hard_limit_reached", message: "No" } }, "quota"],
  [429, { error: { message: "Quota exceeded for requests per minute. Check your billing details." } }, "rate-limit"],
  [400, { error: { message: "thinking.budget_tokens is too small for the tool get_balance" } }, "bad-request"],
  [422, { detail: "max_tokens is too large" }, "bad-request"],
  [408, "", "server"],
  [529, "<html>overloaded</html>", "server"],
])("HTTP %i %j is %s", (status, body, kind) => {
  expect(classifyError(status, typeof body === "string" ? body : JSON.stringify(body)).kind).toBe(kind);
});
