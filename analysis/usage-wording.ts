// Usage in words, for a step and for a whole attempt. `show` and the dashboard both print these.
import { formatMoney } from "../billing/money.ts";
import type { TokenColumns } from "../results/record.ts";
import { contextOf } from "../results/tokens.ts";
import { formatCount } from "./formats.ts";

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
