// From what a provider sent to a row of the bill, and from rows to an attempt's totals.
import Big from "big.js";
import { billedInstant, priceUsage, straddles, type Tariff } from "../billing/tariff.ts";
import { cacheWriteTokens, NO_USAGE } from "../billing/usage.ts";
import type { Metered, RequestRecord, TokenColumns } from "../results/record.ts";
import type { Model } from "./models.ts";
import type { Reply } from "./protocols/types.ts";
import { isSuccess, type Relayed } from "./relay.ts";

const TOKEN_COLUMNS = ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"] as const;

/** A proxy in front of the model stopped waiting, and the model may have gone on. */
const PROXY_TIMEOUTS = [504, 524];

export const UNKNOWN_TOKENS: TokenColumns = {
  input_tokens: null,
  cache_read_tokens: null,
  cache_write_tokens: null,
  output_tokens: null,
};

/** The row of a request that has ended, but for its `cost_ceiling`. */
export function endedRow(dispatched: RequestRecord, model: Model, relayed: Relayed): RequestRecord {
  const { status, reply, wasSent, firstTokenMs } = relayed;
  const [startedAt, endedAt] = [Date.parse(dispatched.started_at), Date.now()];
  const wasRefusedInside = relayed.passOn !== undefined && reply.error !== null;
  const wasRefused = wasRefusedInside || (status !== null && !isSuccess(status) && !PROXY_TIMEOUTS.includes(status));
  const isFree = !reply.rawUsage && (!wasSent || wasRefused);
  const usage = isFree ? NO_USAGE : reply.usage;
  const { tariff } = model;
  const price = tariff && usage && priceUsage(tariff, usage, billedInstant(tariff, startedAt, endedAt));
  const reported = reportedCost(model, reply);
  return {
    ...dispatched,
    ended_at: new Date(endedAt).toISOString(),
    http_status: status,
    complete: isFree || reply.usageIsFinal,
    ...(usage && {
      input_tokens: usage.input,
      cache_read_tokens: usage.cache_read,
      cache_write_tokens: cacheWriteTokens(usage),
      output_tokens: usage.output,
      cache_write_1h_tokens: usage.cache_write_1h,
      cache_write_12h_tokens: usage.cache_write_12h,
    }),
    ...price,
    ...(reported !== null && { cost: reported, currency: "USD" }),
    cost_ceiling: null,
    cost_reported: reported !== null,
    straddles: tariff !== null && straddles(tariff, startedAt, endedAt),
    reasoning_tokens: reply.reasoningTokens,
    raw_usage: reply.rawUsage,
    returned_model: reply.model,
    fingerprint: reply.fingerprint,
    stop_reason: reply.rawStop,
    first_token_ms: firstTokenMs === undefined ? null : Math.round(firstTokenMs),
  };
}

/** Other services have a `cost` field too, in units of their own. */
function reportedCost({ provider, tariff }: Model, { reportedCost: cost, rawUsage }: Reply): string | null {
  const isOpenRouter = provider === "openrouter" || rawUsage?.is_byok !== undefined || !!rawUsage?.cost_details;
  const isUsable = cost !== null && isOpenRouter && (tariff?.currency ?? "USD") === "USD";
  return isUsable ? new Big(cost).round(12).toFixed() : null;
}

export function tokensOf(row: TokenColumns): number {
  return TOKEN_COLUMNS.reduce((sum, column) => sum + (row[column] ?? 0), 0);
}

/** A sum is unknown when all that was used is unknown, and a cost also when some of it has no price. */
export function totalOf(rows: RequestRecord[], tariff: Tariff | null): Omit<Metered, "turns" | "tool_calls"> {
  const incomplete = rows.filter((row) => !row.complete).length;
  const used = rows.filter((row) => tokensOf(row) > 0 || row.cost_reported);
  const isUnknown = incomplete > 0 && used.length === 0;
  const currency = tariff?.currency ?? used[0]?.currency ?? null;
  const isPriced = currency !== null && used.every((row) => row.cost !== null);
  const tokens = { ...UNKNOWN_TOKENS };
  for (const column of isUnknown ? [] : TOKEN_COLUMNS) {
    tokens[column] = used.reduce((sum, row) => sum + (row[column] ?? 0), 0);
  }
  return {
    ...tokens,
    cost: isPriced && !isUnknown ? used.reduce((sum, row) => sum.plus(row.cost ?? 0), new Big(0)).toFixed() : null,
    currency,
    requests: rows.length,
    incomplete_requests: incomplete,
  };
}
