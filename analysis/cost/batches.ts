// Groups requests in SQL so that each group can be priced as one, however many requests a run holds.
import { DAY_MS } from "../../billing/instant.ts";
import type { Tariff, TariffWindow } from "../../billing/tariff.ts";
import { TOKEN_KINDS, type Usage } from "../../billing/usage.ts";
import type { Database } from "../../results/database.ts";
import type { Cell } from "../../results/record.ts";
import type { ImportedCounts } from "../bill.ts";
import { GRADED } from "../cells.ts";
import { ascending, stepOf, tierSteps, timeSteps } from "./rate-steps.ts";
import type { StoredTariffs } from "./stored-tariffs.ts";

/** `judge` is for the requests that graded an attempt. `unfinished` attempts were stopped by the budget or an interrupt, or are still running. */
export type Fate = "graded" | "faulted" | "unfinished" | "judge";

/** Requests that every tariff in play prices at the same rates, whether it goes by their dispatch or completion. */
export interface Batch {
  run: string;
  model: string;
  /** Null while their trial has no recorded attempt. */
  cell: Cell | null;
  fate: Fate;
  scripted: boolean;
  requests: number;
  complete: boolean;
  /** Their sum. Null when it was not recorded. */
  usage: Usage | null;
  /** These three are of single requests, and stand for all. */
  prompt: number;
  dispatched: number;
  completed: number;
  /** The rest is as billed. */
  cost: string | null;
  currency: string | null;
  tariff_window: TariffWindow | null;
  cost_reported: boolean;
  straddles: boolean;
  /** The most that they can have cost, when `cost` is not the whole and that is known. */
  cost_ceiling: string | null;
  /** Set when it stands for imported attempts, which have a cost or none, and no requests. */
  imported: ImportedCounts | null;
  /** Imported requests that the source says have no usage. */
  imported_incomplete: number | null;
  /** Set when it stands for attempts that went past the gateway, and so have no known cost. */
  unmetered_attempts: number | null;
}

/** What batches can also be kept apart by. */
interface Grains {
  trial: string;
  /** How many graded trials their task has in their cell. */
  graded_repeats: number;
  /** What `slotOf` makes of their dispatch, or of an imported attempt's start. Such batches span cells. */
  slot: number | null;
}

export const FATE = `CASE WHEN ${GRADED} THEN 'graded'
  WHEN label IN ('budget', 'interrupted') THEN 'unfinished' ELSE 'faulted' END`;

const METERED = `
  SELECT run, trial, attempt, model, cost, cost_ceiling, currency, tariff_window, scripted AS is_marked,
    complete IS TRUE AS complete, cost_reported IS TRUE AS cost_reported, straddles IS TRUE AS straddles,
    judged_trial IS NOT NULL AS is_judge,
    epoch_ms(started_at) AS dispatched, epoch_ms(coalesce(ended_at, started_at)) AS completed,
    input_tokens AS input, cache_read_tokens AS cache_read, output_tokens AS output,
    coalesce(cache_write_1h_tokens, 0) AS cache_write_1h, coalesce(cache_write_12h_tokens, 0) AS cache_write_12h,
    cache_write_tokens - cache_write_1h - cache_write_12h AS cache_write,
    input_tokens + cache_read_tokens + cache_write_tokens AS prompt,
    prompt + output + dispatched IS NOT NULL AS has_usage
  FROM requests`;

const BILLED_AS = "model, complete, has_usage, currency, tariff_window, cost_reported, straddles";

/**
 * Every request of the runs, and as incomplete ones those that an attempt counted and the log has lost.
 * Load the attempts first: in a live run, every request of a recorded attempt is then included.
 */
export async function readBatches<Grain extends keyof Grains>(
  database: Database,
  stored: StoredTariffs,
  otherTariffs: Tariff[],
  grain: Grain,
  slotOf: (epochMs: string) => string = () => "0",
): Promise<(Batch & Pick<Grains, Grain>)[]> {
  const all = [...[...stored.values()].flatMap((it) => [...it.values()]), ...otherTariffs];
  const tariffs = [...new Map(all.map((it) => [JSON.stringify(it.periods), it])).values()];
  const days = await likelyDays(database);
  const times = timeSteps(tariffs, days);
  // On any other day, each instant is a kind of its own.
  const timeKind = (column: string): string =>
    `if(${column} - ${column} % ${DAY_MS} IN (${days}), ${stepOf(column, times)}, ${column})`;
  const rates = [
    timeKind("dispatched"),
    timeKind("completed"),
    stepOf("prompt", tierSteps(tariffs)),
    // A tariff may lack a rate for one kind of token, so requests that used none of it must stay apart.
    TOKEN_KINDS.map((kind, index) => `sign(${kind})::INTEGER * ${3 ** index}`).join(" + "),
  ];
  const alike = `${BILLED_AS}, ${rates.map((_, index) => `rates_${index}`)}, cost IS NULL, cost_ceiling IS NULL`;
  const sums = (columns: readonly string[]): string => columns.map((it) => `sum(${it}) AS ${it}`).join();
  const totals = `${sums(["cost", "cost_ceiling"])},
    min(prompt) AS prompt, min(dispatched) AS dispatched, min(completed) AS completed`;

  const cell = grain === "slot" ? "NULL" : "{model: model, harness: harness, profile: profile}";

  // By attempt first, so that the joins see few rows.
  return database.rows(`
    WITH sent AS MATERIALIZED (
      SELECT run, trial, attempt, ${BILLED_AS}, ${rates.map((sql, index) => `${sql} AS rates_${index}`)},
        ${slotOf("dispatched")} AS slot, count(*) AS weight, bool_or(is_marked) AS is_marked, bool_or(is_judge) AS is_judge,
        ${sums(TOKEN_KINDS)}, ${totals}
      FROM (${METERED}) GROUP BY run, trial, attempt, slot, ${alike}
    ), tried AS (
      SELECT run, trial, attempt, model, scripted, requests, ${FATE} AS fate,
        imported, unmetered, incomplete_requests, cost, currency, input_tokens + output_tokens AS tokens,
        ${cell} AS cell, ${slotOf("epoch_ms(started_at)")} AS slot,
        count(*) FILTER (fate = 'graded') OVER (PARTITION BY run, model, harness, profile, task) AS graded_repeats
      FROM attempts
      QUALIFY row_number() OVER (PARTITION BY run, trial, attempt) = 1
    ), lost AS (
      SELECT run, trial, attempt, model, requests - coalesce(logged, 0) AS weight,
        false AS complete, false AS cost_reported, false AS straddles
      FROM tried LEFT JOIN (SELECT run, trial, attempt, sum(weight) AS logged FROM sent GROUP BY ALL) USING (run, trial, attempt)
      WHERE weight > 0
    ), placed AS (
      SELECT every.*, cell, graded_repeats, if(is_judge, 'judge', coalesce(fate, 'unfinished')) AS fate,
        (scripted OR is_marked) IS TRUE AS scripted
      FROM (FROM sent UNION ALL BY NAME FROM lost) AS every
      LEFT JOIN (SELECT run, trial, any_value(cell) AS cell FROM tried GROUP BY ALL) USING (run, trial)
      LEFT JOIN (SELECT run, trial, attempt, fate, scripted, graded_repeats FROM tried) USING (run, trial, attempt)
    )
    SELECT run, cell, ${grain}, fate, scripted, ${BILLED_AS}, sum(weight) AS requests, ${totals},
      if(has_usage, {${TOKEN_KINDS.map((kind) => `${kind}: sum(${kind})`)}}, NULL) AS usage
    FROM placed GROUP BY run, cell, ${grain}, fate, scripted, ${alike}
    UNION ALL BY NAME
    SELECT run, model, cell, ${grain}, fate, scripted IS TRUE AS scripted, currency, sum(cost) AS cost,
      0 AS requests, true AS complete, false AS cost_reported, false AS straddles,
      if(unmetered, NULL,
        {attempts: count(*), without_cost: count(*) - count(cost), without_tokens: count(*) - count(tokens)}) AS imported,
      sum(incomplete_requests) AS imported_incomplete, if(unmetered, count(*), NULL) AS unmetered_attempts
    FROM tried WHERE tried.imported IS NOT NULL OR unmetered
    GROUP BY run, model, cell, ${grain}, fate, scripted, currency, unmetered, cost IS NULL`);
}

/** The starts of the days that nearly all requests fall on, found without reading the requests. */
async function likelyDays(database: Database): Promise<number[]> {
  const rows = await database.rows<{ day: number }>(
    `SELECT DISTINCT epoch_ms(started_at) // ${DAY_MS} AS day FROM attempts WHERE started_at IS NOT NULL`,
  );
  const days = [...rows.map(({ day }) => day), Math.floor(Date.now() / DAY_MS)];
  return ascending(days.flatMap((day) => [day * DAY_MS, (day + 1) * DAY_MS]));
}
