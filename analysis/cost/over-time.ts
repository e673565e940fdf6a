// When the money was spent. The slots of a run add up to its bill, on any terms.
import { quotedString } from "@duckdb/node-api";
import { exactSum } from "../../billing/money.ts";
import { nextOffPeakStart, nextPeakStart } from "../../billing/outlook.ts";
import type { ForcedWindow, Tariff } from "../../billing/tariff.ts";
import type { Database } from "../../results/database.ts";
import { groupBy } from "../../support/group.ts";
import { type Batch, readBatches } from "./batches.ts";
import { reprice } from "./pricing.ts";
import { storedTariffs } from "./stored-tariffs.ts";

const MOST_SLOTS = 120;
const SLOT_SECONDS = [0.1, 0.5, 1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 86_400];
/** Past this many, the windows would be thinner than a line. */
const MOST_PEAKS = 150;

export interface Period {
  from: number;
  to: number;
}

/** One run's spend in one currency. Instants are epoch milliseconds. */
export interface Timeline extends Period {
  run: string;
  currency: string;
  /** Scripted spend is never added to real spend. */
  scripted: boolean;
  slot_ms: number;
  /** When the tariff of some model was at peak. Null when there are too many to list. */
  peaks: Period[] | null;
  /** By the start of the slot in which the requests were sent. */
  spend: { at: number; model: string; cost: string }[];
}

/** The timelines on each of the terms asked for, where null is as billed. Load the attempts first. */
export async function readTimelines(database: Database, windows: (ForcedWindow | null)[]): Promise<Timeline[][]> {
  const spans = await database.rows<{ run: string; ms: number }>(`
    SELECT run, epoch_ms(max(started_at)) - epoch_ms(min(started_at)) AS ms
    FROM (SELECT run, started_at FROM requests UNION ALL SELECT run, started_at FROM attempts)
    WHERE started_at IS NOT NULL GROUP BY run`);
  if (spans.length === 0) return windows.map(() => []);
  const slotMs = new Map(spans.map(({ run, ms }) => [run, slotFor(ms)]));
  const size = `CASE run ${[...slotMs].map(([run, ms]) => `WHEN ${quotedString(run)} THEN ${ms}`).join(" ")} END`;
  const stored = storedTariffs(database.runs);
  const tariffOf = ({ run, model }: Batch): Tariff | undefined => stored.get(run)?.get(model);
  const batches = await readBatches(database, stored, [], "slot", (at) => `${at} - ${at} % ${size}`);

  return windows.map((window) => {
    const priced = window ? batches.map((it) => reprice(it, tariffOf(it), { window })) : batches;
    const known = priced.filter(({ slot, cost, currency }) => slot !== null && Number(cost) > 0 && currency);
    return groupBy(known, (it) => [it.run, it.currency, it.scripted]).map((own): Timeline => {
      const [{ run, currency, scripted }] = own;
      const spend = groupBy(own, (it) => [it.slot, it.model])
        .map((slot) => ({
          at: slot[0].slot ?? 0,
          model: slot[0].model,
          cost: exactSum(slot.map((it) => it.cost ?? "0")).toFixed(),
        }))
        .sort((a, b) => a.at - b.at || (a.model < b.model ? -1 : 1));
      const slot_ms = slotMs.get(run) ?? 1;
      const period = { from: spend[0]?.at ?? 0, to: (spend.at(-1)?.at ?? 0) + slot_ms };
      const tariffs = [...new Set(own.flatMap((it) => tariffOf(it) ?? []))];
      return { run, currency: currency ?? "", scripted, slot_ms, ...period, peaks: peaksIn(period, tariffs), spend };
    });
  });
}

function slotFor(spanMs: number): number {
  const least = spanMs / MOST_SLOTS / 1000;
  return 1000 * (SLOT_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 86_400) * 86_400);
}

function peaksIn({ from, to }: Period, tariffs: Tariff[]): Period[] | null {
  const earliest = (starts: (number | undefined)[]): number => Math.min(...starts.map((it) => it ?? Infinity));
  const peaks: Period[] = [];
  for (let at = from; peaks.length <= MOST_PEAKS; ) {
    const start = earliest(tariffs.map((it) => nextPeakStart(it, at)));
    if (start >= to) return peaks;
    at = Math.min(to, Math.max(...tariffs.map((it) => nextOffPeakStart(it, start) ?? to)));
    peaks.push({ from: start, to: at });
  }
  return null;
}
