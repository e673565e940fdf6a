import { isObject, type Json, number, object, objects, parseJson, string } from "./json.ts";
import type { ApiError } from "./types.ts";

/** A request or reply holds something that the other protocol cannot express. */
export class UntranslatableError extends Error {}

const MAX_MESSAGE_LENGTH = 2000;

// Providers have no common code for this, so it is told by their wording.
const CONTEXT_OVERFLOW = new RegExp(
  [
    "context[_ ](length|window|size)[_ ](has been )?exceeded",
    "exceeds? (the )?(available |model's |maximum )*context[_ ](length|window|size|limit)",
    "maximum (context|prompt) length",
    "(prompt|input) is too long",
    "input token count.{0,40}exceeds the maximum",
    "exceeded model token limit",
    "range of input length should be",
  ].join("|"),
  "i",
);
const QUOTA =
  /insufficient[_ ](quota|balance|credits)|billing_(error|hard_limit_reached|not_active)|credit[_ ]balance|(budget|spend_limit)_exceeded/i;
/** Several vendors refuse an account with a 400. Taken for a bad request, it would be scored as the agent's failure. */
const OF_ACCOUNT =
  /\b(billing|credits?|balance|quota|payment|arrearage|subscription|(usage|spend|spending) limits?)\b/i;
const SHUT_OUT = new RegExp(
  [
    "\\bAPI key (is )?(not valid|invalid|(has )?expired)",
    "(incorrect|invalid|expired)[_ ]API[_ ]key|expired[_ ]key",
    "\\b(account|organi[sz]ation)\\b.{0,40}(disabled|deactivated|suspended|restricted|good standing)",
    "location is not supported",
  ].join("|"),
  "i",
);

/** The usual status of each kind, for an error that arrived inside a 200. */
export const STATUS_OF: Record<ApiError["kind"], number> = {
  "context-overflow": 400,
  "bad-request": 400,
  auth: 401,
  quota: 402,
  "rate-limit": 429,
  server: 502,
};

/** Reads the body of a failed response, in any protocol's shape or none. */
export function classifyError(status: number, body: string): ApiError {
  const [parsed] = [parseJson(body)].flat();
  return classify(isObject(parsed) ? parsed : { message: body.trim() }, status);
}

/** Reads an error, or an object that holds one under `error`. */
export function classify(holder: Json, httpStatus?: number): ApiError {
  const error = isObject(holder.error) ? holder.error : holder;
  const own = string(error.message) || string(holder.error) || string(holder.detail) || listed(holder.detail);
  // OpenRouter keeps the words of the host that it routed to in `metadata.raw`.
  const said = [own, string(object(error.metadata).raw)].filter(Boolean).join(": ");
  const message = (said || `The provider gave no reason (HTTP ${httpStatus ?? 200}).`).slice(0, MAX_MESSAGE_LENGTH);
  const codes = [error.code, error.type, error.status].map(string).join(" ");
  return { kind: kindOf(httpStatus ?? number(error.code) ?? impliedStatus(codes), `${codes} ${message}`), message };
}

/** FastAPI's reasons, without the `input` that each repeats: a task's own words must not decide the kind. */
function listed(detail: unknown): string {
  return objects(detail)
    .flatMap(({ msg }) => string(msg) ?? [])
    .join("; ");
}

function impliedStatus(codes: string): number {
  if (/rate_limit|RESOURCE_EXHAUSTED/.test(codes)) return 429;
  if (/authentication|permission/i.test(codes)) return 401;
  return /invalid/i.test(codes) ? 400 : 500;
}

function kindOf(status: number, words: string): ApiError["kind"] {
  if (status === 402 || QUOTA.test(words)) return "quota";
  if (status === 429) return "rate-limit";
  if (CONTEXT_OVERFLOW.test(words)) return "context-overflow";
  if (status === 401 || status === 403 || SHUT_OUT.test(words)) return "auth";
  if (status < 400 || status >= 500 || status === 408) return "server";
  return OF_ACCOUNT.test(words) ? "quota" : "bad-request";
}
