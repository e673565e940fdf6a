// What OpenAI's two protocols share.

import { cacheWriteTokens, NO_USAGE, type Usage } from "../../billing/usage.ts";
import type { Compat } from "./compat.ts";
import { count, type Json, object, patchItems, string } from "./json.ts";
import type { ApiError, ToolChoice } from "./types.ts";

export function bearer(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}

const ERROR_NAMES: Record<ApiError["kind"], { type: string; code: string | null }> = {
  "context-overflow": { type: "invalid_request_error", code: "context_length_exceeded" },
  "bad-request": { type: "invalid_request_error", code: "invalid_request" },
  auth: { type: "authentication_error", code: "invalid_api_key" },
  quota: { type: "insufficient_quota", code: "insufficient_quota" },
  "rate-limit": { type: "rate_limit_error", code: "rate_limit_exceeded" },
  server: { type: "server_error", code: "server_error" },
};

export function errorObject({ kind, message }: ApiError): Json {
  const lead = kind === "context-overflow" ? "This model's maximum context length is exceeded. " : "";
  return { message: lead + message, param: null, ...ERROR_NAMES[kind] };
}

/** OpenAI's prompt count includes the tokens read from and written to the cache. */
export function splitPrompt(prompt: number | undefined, details: Json, output: number | undefined): Usage | null {
  if (prompt === undefined || output === undefined) return null;
  const read = count(details.cached_tokens) ?? 0;
  const written = count(details.cache_write_tokens) ?? 0;
  const longLived = count(object(details.cache_write_tokens_details).ttl_12h_tokens) ?? 0;
  if (read + written > prompt || longLived > written) return null;
  return {
    ...NO_USAGE,
    input: prompt - read - written,
    cache_read: read,
    cache_write: written - longLived,
    cache_write_12h: longLived,
    output,
  };
}

export function promptDetails(usage: Usage): Json {
  const written = cacheWriteTokens(usage);
  const lifetimes = { ttl_30m_tokens: written - usage.cache_write_12h, ttl_12h_tokens: usage.cache_write_12h };
  return {
    cached_tokens: usage.cache_read,
    cache_write_tokens: written,
    cache_write_tokens_details: usage.cache_write_12h > 0 ? lifetimes : undefined,
  };
}

export function readToolChoice(choice: unknown): ToolChoice | undefined {
  if (choice === "auto" || choice === "none" || choice === "required") return choice;
  const forced = object(choice);
  const name = string(object(forced.function ?? forced.custom ?? forced).name);
  return name === undefined || forced.type === "mcp" ? undefined : { name };
}

/** `format` is chat's `response_format` or Responses' `text.format`. */
export function readOutputSchema(format: Json): Json | undefined {
  if (format.type === "json_object") return {};
  return format.type === "json_schema" ? object(object(format.json_schema ?? format).schema) : undefined;
}

/** `wrap` puts the named schema where the protocol wants it. */
export function writeOutputSchema(schema: Json, wrap: (named: Json) => Json): Json {
  if (Object.keys(schema).length === 0) return { type: "json_object" };
  return { type: "json_schema", ...wrap({ name: "reply", schema, strict: false }) };
}

export function pinDeveloperRole(body: Json, key: string, compat: Compat): boolean {
  return (
    compat.developer_role === false && patchItems(body, key, ({ role }) => role === "developer", { role: "system" })
  );
}

export function systemRole(compat: Compat): string {
  return compat.developer_role ? "developer" : "system";
}

export function wireEffort(level: string): string {
  return level === "off" ? "none" : level;
}

export function unixTime(): number {
  return Math.floor(Date.now() / 1000);
}
