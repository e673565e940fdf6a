// The figures of each reply, and what their course says of the context and the cache.
import { contextOf } from "../../results/tokens.ts";
import type { Mark, ShownStep } from "./types.ts";

/** Dropped reasoning and rewritten reminders move the counts a little. A fall counts from a fifth. */
const FALL = 0.8;

export interface Drop {
  kind: "compaction" | "cache break";
  step: number;
  /** Tokens of context, or tokens in the cache. */
  before: number;
  after: number;
}

/** Undefined for a step that is not a reply. */
export function markOf(shown: Omit<ShownStep, "calls">): Mark | undefined {
  const { role, step, side, latency_ms, cost, currency } = shown;
  const { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } = shown;
  if (role !== "agent") return undefined;
  return { step, side, latency_ms, cost, currency, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens };
}

/** Some imports count tokens on a few steps alone. Those counts are totals, and a fall between two is no compaction. */
export function withoutTotals(marks: Mark[]): Mark[] {
  const counted = marks.filter((mark) => contextOf(mark));
  if (counted.length === 0 || counted.length * 4 > marks.length) return marks;
  return marks.map(({ step, side, latency_ms }) => ({ step, side, latency_ms }) as Mark);
}

/** Goes by the counts of the main conversation alone, so that it means the same for every harness and import. */
export function dropsOf(marks: Mark[]): Drop[] {
  const main = marks.filter((mark) => mark.side === undefined && contextOf(mark));
  return main.flatMap((mark, index): Drop[] => {
    const previous = main[index - 1];
    if (!previous) return [];
    const { step, cache_read_tokens: read } = mark;
    const [before, after] = [contextOf(previous) ?? 0, contextOf(mark) ?? 0];
    if (after < before * FALL) return [{ kind: "compaction", step, before, after }];
    const cached = (previous.cache_read_tokens ?? 0) + (previous.cache_write_tokens ?? 0);
    return read != null && read < cached * FALL ? [{ kind: "cache break", step, before: cached, after: read }] : [];
  });
}
