import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { findTariff } from "../../billing/catalogue.ts";
import { priceUsage } from "../../billing/tariff.ts";
import { cacheWriteTokens, promptTokens } from "../../billing/usage.ts";
import { usage } from "./support.ts";

test.each([
  ["anthropic/claude-sonnet-4-5", "anthropic/claude-sonnet-4-5"],
  ["Claude-Sonnet-4.5", "anthropic/claude-sonnet-4-5"],
  ["claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4-5"],
  ["claude-3-5-haiku-20241022", "anthropic/claude-3-5-haiku-latest"],
  ["gpt-5-2025-08-07", "openai/gpt-5"],
  ["gemini/gemini-2.5-pro", "google/gemini-2.5-pro"],
  ["openrouter/anthropic/claude-sonnet-4.5", "openrouter/anthropic/claude-sonnet-4.5"],
])("%s is priced as %s", async (name, listed) => {
  expect((await findTariff(name)).name).toBe(listed);
});

test.each([
  ["claude-opus-4-6-fast", "a longer name is another model"],
  ["claude-2000", "a prefix is no match"],
  ["gemini-1.5-flash-8b", "a substring is no match"],
  ["my-openai-proxy/gpt-5", "a vendor's name is no substring"],
  ["azure/claude-sonnet-4-5", "another vendor's list does not apply"],
  ["deepseek-v4-pro-max", "no such model"],
  ["deepseek/deepseek-chat", "retired"],
  ["zhipuai/glm-5.3", "converted from CNY"],
  ["perplexity/sonar", "a fee per request"],
  ["google/gemini-2.5-flash-image", "images have their own price"],
  ["cerebras/qwen-3-coder-480b", "no price is not free"],
  ["constructor", "no such model"],
  ["", "no name"],
])("%j has no price: %s", async (name) => {
  expect(await findTariff(name)).toBeUndefined();
});

/** Requests on each side of every date and tier in the library's own entry. */
function* probes(model) {
  const entry = JSON.stringify(model.prices);
  const starts = [...entry.matchAll(/"start_date":"(.+?)"/g)].map(([, date]) => Date.parse(date));
  const tiers = new Set([...entry.matchAll(/"start":(\d+)/g)].map(([, start]) => Number(start)));
  for (const at of [Date.parse("2027-01-04T02:00Z"), ...starts.flatMap((start) => [start - 1, start])]) {
    for (const prompt of [9001, ...[...tiers].flatMap((start) => [start, start + 1])]) {
      for (const kind of ["cache_read", "cache_write", "cache_write_1h"]) {
        yield { at, kind, tokens: usage({ input: prompt - 7001, [kind]: 7001, output: 503 }) };
      }
    }
  }
}

test("every converted tariff agrees with the library's calculator", async () => {
  const wrong = [];
  let compared = 0;
  for (const vendor of (await waitForUpdate()).filter(({ id }) => id !== "deepseek")) {
    for (const model of vendor.models) {
      const tariff = await findTariff(`${vendor.id}/${model.id}`);
      if (!tariff) continue;
      const provider = { ...vendor, models: [{ ...model, match: { equals: "it" } }] };
      for (const { at, kind, tokens } of probes(model)) {
        const { cost } = priceUsage(tariff, tokens, at);
        if (cost === null && kind !== "cache_read") continue;
        const counts = {
          input_tokens: promptTokens(tokens),
          cache_read_tokens: tokens.cache_read,
          cache_write_tokens: cacheWriteTokens(tokens),
          cache_write_1h_tokens: tokens.cache_write_1h,
          output_tokens: tokens.output,
        };
        const theirs = calcPrice(counts, "it", { provider, timestamp: new Date(at) }).total_price;
        if (!(Math.abs(Number.parseFloat(cost) - theirs) < 1e-12)) wrong.push([tariff.name, kind, cost, theirs]);
        compared++;
      }
    }
  }
  expect(wrong).toEqual([]);
  expect(compared).toBeGreaterThan(5000);
});
