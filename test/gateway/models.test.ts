import { expect, test, vi } from "vitest";
import { modelSpecSchema } from "../../gateway/model-spec.ts";
import { isTranslated, pinWarnings, requireKey } from "../../gateway/models.ts";
import { resolveModel } from "../../gateway/resolve-model.ts";
import { InputError } from "../../support/errors.ts";
import { checked } from "../../support/schema.ts";

const LOCAL = "http://127.0.0.1:8000/v1";
const PRO = "deepseek/deepseek-v4-pro";
const modelOf = async (spec, currency = undefined) =>
  resolveModel(
    checked(modelSpecSchema, spec, () => "grid.yaml"),
    { baseDir: ".", currency },
  );

test("a catalogue name brings endpoints, key variable, tariff and concurrency, as plain JSON", async () => {
  vi.stubEnv("DEEPSEEK_API_KEY", "sk-dummy-0123456789");
  const model = await modelOf("DeepSeek/DeepSeek-V4-Pro", "CNY");
  expect(model).toMatchObject({ model: "deepseek-v4-pro", api_key_env: "DEEPSEEK_API_KEY", concurrency: 500 });
  expect(model.tariff.currency).toBe("CNY");
  expect(JSON.parse(JSON.stringify(model))).toEqual(model);
  expect(JSON.stringify(model)).not.toContain("sk-dummy");
  const protocols = ["openai-chat", "openai-responses", "anthropic-messages", "gemini"];
  expect(protocols.map((protocol) => isTranslated(model, protocol))).toEqual([false, true, false, true]);
});

test("DeepSeek's Responses are used when named, and then get no developer role", async () => {
  const { endpoints } = await modelOf({ id: PRO, protocol: "openai-responses" });
  expect(endpoints).toMatchObject([{ protocol: "openai-responses", compat: { developer_role: false } }]);
});

test.each([
  ["openai/gpt-5", "gpt-5", "OPENAI_API_KEY"],
  ["anthropic/claude-sonnet-4-6", "claude-sonnet-4-6", "ANTHROPIC_API_KEY"],
  ["google/gemini-2.5-pro", "gemini-2.5-pro", "GEMINI_API_KEY"],
  ["gemini/gemini-2.5-pro", "gemini-2.5-pro", "GEMINI_API_KEY"],
])("%s is priced", async (id, model, api_key_env) => {
  expect(await modelOf(id)).toMatchObject({ id, model, api_key_env, tariff: { currency: "USD" } });
});

test("base_url alone moves a catalogue model, and with protocol it is the user's own", async () => {
  const moved = await modelOf({ id: "pro", model: PRO, base_url: `${LOCAL}/` });
  expect(moved).toMatchObject({ id: "pro", model: "deepseek-v4-pro", tariff: { name: PRO } });
  expect(moved.endpoints.map(({ base_url }) => base_url)).toEqual([LOCAL, "http://127.0.0.1:8000/anthropic"]);
  const own = await modelOf({ id: PRO, protocol: "OpenAI-Chat", base_url: LOCAL });
  expect(own).toMatchObject({ model: PRO, provider: null, tariff: null, api_key_env: null });
  expect(requireKey(own)).toBeUndefined();
});

test.each([
  ["deepseek/deepseek-v4-pr", `Did you mean "${PRO}"?`],
  ["deepsek/deepseek-v4-pro", 'Did you mean "deepseek"?'],
  ["gpt-5", "vendor/model"],
  [{ id: "anthropic/claude-sonnet-4-6", protocol: "gemini" }, "does not speak gemini"],
  [{ id: "m", base_url: "127.0.0.1:8000" }, "must be a URL"],
  [{ id: "m", base_url: LOCAL, protocol: "openai-chats" }, 'Did you mean "openai-chat"?'],
  [{ id: "m", baseurl: LOCAL }, 'Did you mean "base_url"?'],
  [{ id: "m", base_url: "http://me:pass@127.0.0.1/v1" }, "must not hold a key"],
  [{ id: "m", base_url: `${LOCAL}?key=abc` }, "must not hold a key"],
  [{ id: "m", base_url: LOCAL, compat: { extra_headers: { Authorization: "Bearer abc" } } }, "must not hold a key"],
  [{ id: "m", base_url: LOCAL, api_key_env: "sk-abc" }, "name of an environment variable"],
  [7, "must be a name"],
])("%j is refused", async (spec, message) => {
  const error = await modelOf(spec).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});

test("a key is trimmed, and one that cannot be used is refused by its variable's name alone", async () => {
  const model = await modelOf({ id: "m", base_url: LOCAL, api_key_env: "MY_KEY" });
  vi.stubEnv("MY_KEY", "sk-1\r");
  expect(requireKey(model)).toBe("sk-1");
  for (const value of [undefined, "", "sk-1\nsk-2", "sk-1é", '"sk-1"']) {
    vi.stubEnv("MY_KEY", value);
    expect(() => requireKey(model)).toThrow(/^(?!.*sk-1).*MY_KEY/s);
  }
  const pasted = await modelOf({ id: "m", base_url: LOCAL, api_key_env: "gsk_0123456789abcdef0123456789" });
  expect(() => requireKey(pasted)).toThrow("variable gsk_…,");
});

test.each([
  [PRO, { effort: "max" }, []],
  [PRO, { effort: "xhigh", top_p: 0.95 }, ["treats effort xhigh as high", "ignores top_p while it thinks"]],
  [PRO, { temperature: 1 }, ["ignores temperature while it thinks"]],
  [PRO, { effort: "off", temperature: 1, top_p: 0.5 }, []],
  ["deepseek/deepseek-flash", { top_p: 0.95 }, []],
  ["deepseek/deepseek-flash", { top_p: 0.5 }, ["raises top_p to 0.95 while it thinks"]],
])("%s with %j warns of %j", async (id, pins, warnings) => {
  expect(pinWarnings(await modelOf(id), pins)).toEqual(warnings.map((warning) => `Model "${id}" ${warning}.`));
});
