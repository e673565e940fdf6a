import { exactSum } from "../billing/money.ts";
import type { Database } from "../results/database.ts";
import type { Cell, RequestRecord, TokenColumns } from "../results/record.ts";
import { sum } from "./stats/moments.ts";

/** Exact decimal strings. What is neither peak nor off-peak was billed at a flat rate. */
export interface Charge {
  currency: string;
  total: string;
  peak: string;
  off_peak: string;
}

/** The sum over requests, whatever became of their attempts. With unpriced or incomplete requests, a lower bound. */
export interface Bill {
  /** One for each currency. Empty when no request has a known cost. */
  charges: Charge[];
  requests: number;
  /** Their usage is known, but the model has no price. */
  unpriced_requests: number;
  /** They may have been billed, but the record has no usage for them. */
  incomplete_requests: number;
  /** Set when some attempts were imported. They have no requests, so their part is their source's own report. */
  imported?: ImportedCounts;
  /** Set when some attempts reached a model past the gateway. What they used is unknown. */
  unmetered_attempts?: number;
}

export interface ImportedCounts {
  attempts: number;
  without_cost: number;
  without_tokens: number;
}

export interface Tokens extends TokenColumns {
  /** The share of all input that was read from the provider's cache. */
  cache_hit_rate: number | null;
}

/** The requests of one cell in one currency and window. `cell` is null while their trial has no recorded attempt. */
export interface Spend extends TokenColumns, Omit<Bill, "charges"> {
  run: string;
  cell: Cell | null;
  currency: string | null;
  tariff_window: RequestRecord["tariff_window"];
  cost: string | null;
  /** All input of the requests that reported their cache reads. */
  cache_reported_tokens: number | null;
  /** Their model, if the scripted model served them. */
  scripted_model: string | null;
  /** They are a judge's, and so in no cell. */
  is_judge?: boolean | null;
}

const SUMS = `
  sum(cost) AS cost,
  sum(input_tokens) AS input_tokens,
  sum(cache_read_tokens) AS cache_read_tokens,
  sum(cache_write_tokens) AS cache_write_tokens,
  sum(output_tokens) AS output_tokens,
  sum(input_tokens + cache_read_tokens + coalesce(cache_write_tokens, 0)) AS cache_reported_tokens`;

export function readSpend(database: Database): Promise<Spend[]> {
  return database.rows(`
    WITH cells AS (SELECT run, trial, any_value({model: model, harness: harness, profile: profile}) AS cell FROM attempts GROUP BY ALL)
    SELECT run, cell, currency, tariff_window, if(scripted, model, NULL) AS scripted_model,
      judged_trial IS NOT NULL AS is_judge,
      count(*) AS requests,
      count(*) FILTER (complete AND cost IS NULL
        AND greatest(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens) > 0) AS unpriced_requests,
      count(*) FILTER (complete IS NOT TRUE) AS incomplete_requests,
      ${SUMS}
    FROM requests LEFT JOIN cells USING (run, trial)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT run, {model: model, harness: harness, profile: profile} AS cell, currency,
      0 AS requests, 0 AS unpriced_requests, coalesce(sum(incomplete_requests), 0) AS incomplete_requests, ${SUMS},
      {attempts: count(*), without_cost: count(*) - count(cost),
        without_tokens: count(*) - count(input_tokens + output_tokens)} AS imported
    FROM attempts WHERE attempts.imported IS NOT NULL
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT run, {model: model, harness: harness, profile: profile} AS cell,
      0 AS requests, 0 AS unpriced_requests, 0 AS incomplete_requests, count(*) AS unmetered_attempts
    FROM attempts WHERE unmetered
    GROUP BY ALL`);
}

/** `counted` is how many requests the attempts say they made. Those that the log has lost are incomplete, not free. */
export function billOf(spend: Spend[], counted = 0): Bill {
  const priced = spend.filter((it) => it.cost !== null);
  const currencies = [...new Set(priced.flatMap((it) => it.currency ?? []))].sort();
  const charges = currencies.map((currency) => {
    const own = priced.filter((it) => it.currency === currency);
    const total = (window?: string): string =>
      exactSum(own.flatMap((it) => (!window || it.tariff_window === window ? (it.cost ?? []) : []))).toFixed();
    return { currency, total: total(), peak: total("peak"), off_peak: total("off-peak") };
  });
  const recorded = sum(spend.map((it) => it.requests));
  const lost = Math.max(0, counted - recorded);
  const imports = spend.flatMap((it) => it.imported ?? []);
  const count = (name: keyof ImportedCounts): number => sum(imports.map((it) => it[name]));
  const unmetered_attempts = sum(spend.map((it) => it.unmetered_attempts ?? 0));
  return {
    ...(unmetered_attempts > 0 && { unmetered_attempts }),
    ...(imports.length > 0 && {
      imported: {
        attempts: count("attempts"),
        without_cost: count("without_cost"),
        without_tokens: count("without_tokens"),
      },
    }),
    charges,
    requests: recorded + lost,
    unpriced_requests: sum(spend.map((it) => it.unpriced_requests)),
    incomplete_requests: sum(spend.map((it) => it.incomplete_requests)) + lost,
  };
}

export function tokensOf(spend: Spend[]): Tokens {
  const total = (name: keyof TokenColumns | "cache_reported_tokens"): number | null => {
    const known = spend.flatMap((it) => it[name] ?? []);
    return known.length > 0 ? sum(known) : null;
  };
  const [read, reported] = [total("cache_read_tokens"), total("cache_reported_tokens")];
  return {
    input_tokens: total("input_tokens"),
    cache_read_tokens: read,
    cache_write_tokens: total("cache_write_tokens"),
    output_tokens: total("output_tokens"),
    cache_hit_rate: read !== null && reported ? read / reported : null,
  };
}
