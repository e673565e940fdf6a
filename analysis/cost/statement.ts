// Priced batches added up. Every sum is exact, so each way of splitting a bill comes to the same total.
import Big from "big.js";
import type { Money } from "../../billing/money.ts";
import { exactSum } from "../../billing/money.ts";
import { costOf, type TariffWindow } from "../../billing/tariff.ts";
import { TOKEN_KINDS, type TokenKind } from "../../billing/usage.ts";
import { UNKNOWN_TOKENS } from "../../gateway/meter.ts";
import { groupBy } from "../../support/group.ts";
import { type Bill, billOf } from "../bill.ts";
import type { Outcomes } from "../pass-rate.ts";
import { sum } from "../stats/moments.ts";
import type { Batch, Fate } from "./batches.ts";
import { isFree, isUnpriced, type Priced } from "./pricing.ts";

export const LINE_KINDS = [...TOKEN_KINDS, "unitemised"] as const;
const WINDOWS = ["peak", "off-peak", "flat", null];

export interface Line {
  currency: string;
  tariff_window: TariffWindow | null;
  /** `unitemised` is a cost that no rates explain, such as one that the provider reported. */
  kind: TokenKind | "unitemised";
  tokens: number | null;
  cost: string;
}

/** `lines` add up to the bill, and so do the fates. */
export interface Breakdown extends Record<Fate, Bill> {
  bill: Bill;
  lines: Line[];
}

export interface CostPerSuccess {
  amount: string;
  /** Null when no request was paid for. */
  currency: string | null;
  is_lower_bound: boolean;
}

export function billFor(batches: Batch[]): Bill {
  return billOf(
    batches.map((batch) => ({
      ...batch,
      ...UNKNOWN_TOKENS,
      cache_reported_tokens: null,
      scripted_model: batch.scripted ? batch.model : null,
      imported: batch.imported
        ? { ...batch.imported, without_cost: batch.cost === null ? batch.imported.attempts : 0 }
        : undefined,
      unpriced_requests: isUnpriced(batch) ? batch.requests : 0,
      incomplete_requests: batch.complete ? (batch.imported_incomplete ?? 0) : batch.requests,
      unmetered_attempts: batch.unmetered_attempts ?? 0,
    })),
  );
}

export function breakdownOf(batches: Priced[]): Breakdown {
  const ofFate = (fate: Fate): Bill => billFor(batches.filter((it) => it.fate === fate));
  const groups = groupBy(batches.flatMap(linesOf), (it) => [it.currency, it.tariff_window, it.kind]);
  const lines = groups.map((group) => ({
    ...group[0],
    tokens: group.some((it) => it.tokens === null) ? null : sum(group.map((it) => it.tokens ?? 0)),
    cost: exactSum(group.map((it) => it.cost)).toFixed(),
  }));
  return {
    bill: billFor(batches),
    lines: lines.sort(inLineOrder),
    graded: ofFate("graded"),
    judge: ofFate("judge"),
    faulted: ofFate("faulted"),
    unfinished: ofFate("unfinished"),
  };
}

function linesOf(batch: Priced): Line[] {
  const { cost, currency, tariff_window, usage, rates } = batch;
  if (cost === null || currency === null || isFree(batch)) return [];
  if (!rates || !usage) {
    return [{ currency, tariff_window, kind: "unitemised", tokens: usage && sum(Object.values(usage)), cost }];
  }
  return TOKEN_KINDS.flatMap((kind) => {
    const [tokens, rate] = [usage[kind], rates[kind]];
    return tokens && rate ? { currency, tariff_window, kind, tokens, cost: costOf(tokens, rate).toFixed() } : [];
  });
}

function inLineOrder(a: Line, b: Line): number {
  return (
    a.currency.localeCompare(b.currency, "en") ||
    WINDOWS.indexOf(a.tariff_window) - WINDOWS.indexOf(b.tariff_window) ||
    LINE_KINDS.indexOf(a.kind) - LINE_KINDS.indexOf(b.kind)
  );
}

/**
 * The mean over tasks of a graded trial's cost, divided by the pass rate. Null with no success, and unless every
 * graded trial has a price in one currency.
 */
export function costPerSuccess(
  batches: (Batch & { graded_repeats: number })[],
  tasks: Outcomes[],
): CostPerSuccess | null {
  const graded = batches.filter((it) => it.fate === "graded");
  const { charges, incomplete_requests } = billFor(graded);
  const [charge, another] = charges;
  const is_lower_bound = incomplete_requests > 0;
  const solved = tasks.filter((it) => it.passed > 0);
  const isUnknown = graded.some(isUnpriced) || (is_lower_bound && (charge?.total ?? "0") === "0");
  if (solved.length === 0 || another || isUnknown) return null;

  // Both means are over the same tasks, so their count cancels.
  const costs = exactSum(graded.map((it) => new Big(it.cost ?? 0).div(it.graded_repeats)));
  const rates = exactSum(solved.map((it) => new Big(it.passed).div(it.passed + it.failed)));
  return { amount: costs.div(rates).round(12).toFixed(), currency: charge?.currency ?? null, is_lower_bound };
}

/** By currency, the most that requests of unknown cost add to the bill. Null when one of them has no ceiling. */
export function mostUnbilled(batches: Batch[]): Money[] | null {
  const open = batches.filter((it) => !it.complete || it.imported_incomplete || isUnpriced(it));
  if (open.some((it) => it.cost_ceiling === null)) return null;
  return groupBy(open, (it) => [it.currency]).map((group) => ({
    amount: exactSum(group.map((it) => new Big(it.cost_ceiling ?? 0).minus(it.cost ?? 0))).toFixed(),
    currency: group[0].currency ?? "",
  }));
}
