import type { IncomingHttpHeaders } from "node:http";
import { CREDENTIAL_HEADERS } from "./door.ts";
import type { Redactor } from "./redact.ts";
import { SUBAGENT_HEADER } from "./subagent-header.ts";

const OF_ONE_HOP = [
  ...["connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "content-length"],
  ...["proxy-authenticate", "proxy-authorization", "proxy-connection"],
];
/** These would choose the account that pays. */
const OF_AN_ACCOUNT = [...CREDENTIAL_HEADERS, "cookie", "openai-organization", "openai-project", "x-goog-user-project"];

const NOT_FORWARDED = new Set([...OF_ONE_HOP, ...OF_AN_ACCOUNT, "host", "expect", "accept-encoding", SUBAGENT_HEADER]);
const NOT_RETURNED = new Set([...OF_ONE_HOP, ...OF_AN_ACCOUNT, "set-cookie", "location", "alt-svc"]);

function without(names: Set<string>, headers: IncomingHttpHeaders, clean = (it: string) => it): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const name in headers) if (!names.has(name)) kept[name] = clean(String(headers[name]));
  return kept;
}

export function headersToProvider(fromHarness: IncomingHttpHeaders): Record<string, string> {
  return without(NOT_FORWARDED, fromHarness);
}

export function headersToHarness(fromProvider: IncomingHttpHeaders, redactor: Redactor): Record<string, string> {
  return without(NOT_RETURNED, fromProvider, (value) => redactor.text(value));
}

/** The headers that change what a model does, for the trajectory. */
export function featureHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  const present = ["anthropic-version", "anthropic-beta", "openai-beta"].filter((name) => headers[name]);
  return Object.fromEntries(present.map((name) => [name, String(headers[name])]));
}
