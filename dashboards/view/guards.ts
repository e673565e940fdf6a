// Who may ask, and what every answer says to the browser.
import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
};

/**
 * Another site's name can be made to resolve to loopback, so the Host must be one of loopback's own. Its port is free,
 * for a tunnel. Another site may link to the page, which holds no data, and may ask for nothing else.
 * Every user of this machine can reach loopback, so a path must begin with the token. Returns the rest of it.
 */
export function checkRequest({ method, headers, url = "" }: IncomingMessage, token: string): string {
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i.test(headers.host ?? "")) {
    throw new Refusal(403, "This server answers only at 127.0.0.1 and localhost.");
  }
  if (method !== "GET") throw new Refusal(405, "This server is read-only.");
  const [, given = "", rest = ""] = /^\/([^/?]*)(\/.*)/.exec(url) ?? [];
  // The time taken to compare digests says nothing of the token.
  if (hash("sha256", given) !== hash("sha256", token)) {
    throw new Refusal(403, "Open the whole address that harnessgrid view printed. It is new at each start.");
  }
  const isLink = rest === "/" && headers["sec-fetch-mode"] === "navigate";
  const isOwnSite = ["same-origin", "none"].includes(String(headers["sec-fetch-site"] ?? "none"));
  const isOwnOrigin = headers.origin === undefined || headers.origin === `http://${headers.host}`;
  if (!isOwnOrigin || !(isOwnSite || isLink)) throw new Refusal(403, "This server answers only its own page.");
  return rest;
}
