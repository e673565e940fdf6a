import type { TokenColumns } from "./record.ts";

/** All the input, cached or not. Null when it is unknown. */
export function contextOf({
  input_tokens,
  cache_read_tokens,
  cache_write_tokens,
}: Partial<TokenColumns>): number | null {
  return input_tokens == null ? null : input_tokens + (cache_read_tokens ?? 0) + (cache_write_tokens ?? 0);
}

/** `contextOf`, in SQL. */
export const CONTEXT_SQL = "input_tokens + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0)";
