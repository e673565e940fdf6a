// What a run's requests add up to. A finished run leaves the sums behind, so a resume reads only what came after.
import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Big from "big.js";
import { chargeOf } from "../gateway/budget.ts";
import { bytesBefore, wholeLength } from "../results/jsonl.ts";
import type { RequestRecord } from "../results/record.ts";
import { logPath, readRequests } from "../results/run-folder.ts";
import { isSystemError } from "../support/errors.ts";

const FILE = ".ledger.json";
const SEALED_LOGS = ["requests", "attempts"] as const;
const SEALED_BYTES = 4_096;

export interface Ledger {
  /** By currency: what was billed, and what a budget counts, which includes the ceilings of incomplete requests. */
  spend: Map<string, { billed: Big; charged: Big }>;
  /** The models that were paid for. */
  models: Set<string>;
}

interface Saved {
  /** Of each of `SEALED_LOGS`. */
  lengths: number[];
  seal: string;
  spend: [currency: string, billed: string, charged: string][];
  models: string[];
}

/** `onRequest` hears the requests that no saved ledger covers. */
export function readLedger(dir: string, onRequest = (_: RequestRecord): void => {}): Ledger {
  const saved = readSaved(dir);
  const models = new Set(saved?.models);
  const spend: Ledger["spend"] = new Map(
    saved?.spend.map(([currency, billed, charged]) => [
      currency,
      { billed: new Big(billed), charged: new Big(charged) },
    ]),
  );
  for (const request of readRequests(dir, saved?.lengths[0])) {
    const { currency, cost } = request;
    if (Number(cost) > 0 && !request.judged_trial) models.add(request.model);
    if (currency) {
      const { billed = new Big(0), charged = new Big(0) } = spend.get(currency) ?? {};
      spend.set(currency, { billed: billed.plus(cost ?? 0), charged: charged.plus(chargeOf(request)) });
    }
    onRequest(request);
  }
  return { spend, models };
}

/** Only when every request so far belongs to an attempt that is on record. */
export function saveLedger(dir: string): void {
  const { spend, models } = readLedger(dir);
  const lengths = SEALED_LOGS.map((log) => wholeLength(logPath(dir, log)));
  const sums = {
    spend: [...spend].map(([currency, it]) => [currency, it.billed.toFixed(), it.charged.toFixed()]),
    models: [...models],
  };
  if (!lengths[0]) return;
  try {
    writeFileSync(join(dir, FILE), JSON.stringify({ lengths, seal: sealOf(dir, lengths), ...sums }));
  } catch (error) {
    // A disk with no room for the short cut does not make a finished run fail.
    if (!isSystemError(error)) throw error;
  }
}

/** It is only a short cut: if it is torn, or a log has been edited, the logs are read whole. */
function readSaved(dir: string): Saved | undefined {
  try {
    const saved: Saved = JSON.parse(readFileSync(join(dir, FILE), "utf8"));
    return saved.seal === sealOf(dir, saved.lengths) ? saved : undefined;
  } catch {
    return undefined;
  }
}

function sealOf(dir: string, lengths: number[]): string {
  const ends = SEALED_LOGS.map((log, index) => bytesBefore(logPath(dir, log), lengths[index] ?? 0, SEALED_BYTES));
  return hash("sha256", Buffer.concat(ends));
}
