// Cost and tokens as other tools report them.
import Big from "big.js";
import type { Usage } from "./found.ts";
import { countOf } from "./loose.ts";

/** As many as the `cost` columns keep. */
export const MONEY_DECIMALS = 18;

/** `prompt` includes the cached tokens. Where those are unknown, all of it stands as input. */
export function reportedUsage(prompt: unknown, cached: unknown, output: unknown, dollars: unknown): Partial<Usage> {
  const [all, read] = [countOf(prompt), countOf(cached)];
  // Some agents leave the cache out of their total, which shows when the part exceeds the whole.
  const input = all !== null && read !== null && read <= all ? all - read : all;
  // An agent that has no price for its model reports 0, which would make it the cheapest of all.
  const isUnpriced = dollars === 0 && Boolean(all || countOf(output));
  const isCost = typeof dollars === "number" && dollars >= 0 && dollars < 1e15 && !isUnpriced;
  return {
    input_tokens: input,
    cache_read_tokens: read,
    output_tokens: countOf(output),
    // Fifteen digits drop the noise of a sum of floats, as in 3.1485111999999997.
    cost: isCost ? new Big(dollars).prec(15).round(MONEY_DECIMALS).toFixed() : null,
    currency: isCost ? "USD" : null,
  };
}

/** Each total is over the parts that state it. */
export function totalUsage(parts: { [Name in keyof Usage]?: Usage[Name] | undefined }[]): Usage {
  const total = (name: Exclude<keyof Usage, "currency">): Big | undefined =>
    parts.reduce<Big | undefined>(
      (sum, { [name]: part }) => (part == null ? sum : new Big(part).plus(sum ?? 0)),
      undefined,
    );
  return {
    input_tokens: total("input_tokens")?.toNumber() ?? null,
    cache_read_tokens: total("cache_read_tokens")?.toNumber() ?? null,
    cache_write_tokens: total("cache_write_tokens")?.toNumber() ?? null,
    output_tokens: total("output_tokens")?.toNumber() ?? null,
    cost: total("cost")?.toFixed() ?? null,
    currency: parts.find((part) => part.currency)?.currency ?? null,
  };
}

/** Takes the tokens, or the cost, from `other` where `stated` has none. Two reports of either are never mixed. */
export function withGapsFilled(stated: Partial<Usage>, other: Partial<Usage>): Usage {
  const { cost, currency } = stated.cost == null && other.cost != null ? other : stated;
  const tokens = (stated.input_tokens ?? stated.output_tokens) == null ? other : stated;
  return totalUsage([{ ...tokens, cost, currency }]);
}
