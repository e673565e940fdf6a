// Usage in words, for a step and for a whole attempt.
import { formatCount, formatDuration } from "../../../analysis/formats.ts";
import { formatMoney } from "../../../billing/money.ts";
import type { TokenColumns } from "../../../results/record.ts";
import { contextOf } from "../../trajectory/marks.ts";
import type { Mark } from "../../trajectory/types.ts";

/** Empty when no count is known. */
export function tokenWords(usage: Partial<TokenColumns>): string {
  const [input, output] = [contextOf(usage), usage.output_tokens];
  if (input === null && output == null) return "";
  const count = (tokens: number | null | undefined): string => (tokens == null ? "?" : formatCount(tokens));
  const cached = usage.cache_read_tokens ? ` (${formatCount(usage.cache_read_tokens)} cached)` : "";
  return `${count(input)} in${cached}, ${count(output)} out`;
}

/** Empty when it is unknown. */
export function costWords({ cost, currency }: { cost?: string | null; currency?: string | null }): string {
  return cost != null && currency ? formatMoney(cost, currency) : "";
}

export function replyWords(mark: Mark): string {
  const latency = mark.latency_ms !== undefined && formatDuration(mark.latency_ms);
  return [tokenWords(mark), costWords(mark), latency].filter(Boolean).join(" · ");
}

export function sizeWords(bytes: number): string {
  return bytes < 1000
    ? `${bytes} B`
    : bytes < 999_950
      ? `${(bytes / 1e3).toFixed(1)} kB`
      : `${(bytes / 1e6).toFixed(1)} MB`;
}
