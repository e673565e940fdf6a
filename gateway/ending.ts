// What the wire alone says about how an attempt ended.
import type { Thread } from "./conversations.ts";
import type { ApiError } from "./protocols/types.ts";
import { isSuccess, type Relayed } from "./relay.ts";
import type { Ending } from "./types.ts";

/** Harnesses give up on a silent provider after about five minutes. */
export const LONG_SILENCE_MS = 240_000;
const SHORT_SILENCE_MS = 500;
const UNKNOWN_MODEL =
  /model[ _]not[ _](found|exist)|model.{0,80}does not exist|(unknown|invalid|not a valid|no such) model|supported (api )?model names/i;

export type Outcome =
  | { kind: "answered" | "truncation" }
  | { kind: "fault"; detail: string; permanent: boolean }
  /** `rejected` is the provider finding fault with the request, and `unserved` the gateway failing to carry it. */
  | { kind: "context-overflow" | "rejected" | "unserved"; detail: string }
  | { kind: "abandoned"; silentMs: number; hadOutput: boolean; wasQueued?: boolean };

/** One request of the harness's, however often it was sent. Times are from `runningNow`. */
export interface Step {
  thread: Thread;
  startedAt: number;
  endedAt: number;
  outcome: Outcome;
}

export const gotReply = ({ kind }: Outcome): boolean => kind === "answered" || kind === "truncation";

export function outcomeOf({ status, reply, broken, abandoned, untranslatable }: Relayed, url: URL): Outcome {
  const fault = (detail: string): Outcome => ({ kind: "fault", detail, permanent: false });
  if (abandoned) return { kind: "abandoned", ...abandoned };
  if (status === null) return fault(`The provider could not be reached: ${broken}.`);
  if (reply.error) return outcomeOfError(status, reply.error, url);
  if (untranslatable) return { kind: "unserved", detail: `The reply cannot be translated: ${untranslatable}.` };
  if (!reply.ended) return fault(`The provider's reply broke off or was unreadable${broken ? `: ${broken}` : ""}.`);
  if (reply.stop === "fault") return fault(`The provider gave up on its reply (${reply.rawStop}).`);
  if (reply.stop === "length") return { kind: "truncation" };
  if (reply.stop === "context-overflow") return { kind: reply.stop, detail: "The reply filled the context window." };
  const isEmpty = reply.parts.length === 0 && (reply.stop === "end" || reply.stop === "tool-calls" || !reply.stop);
  return isEmpty ? fault("The provider's reply was empty.") : { kind: "answered" };
}

export function hung(silentMs: number): Outcome {
  const detail = `The provider had been silent for ${Math.round(silentMs / 1000)} s, and to other trials too.`;
  return { kind: "fault", detail, permanent: false };
}

function outcomeOfError(status: number, { kind, message }: ApiError, url: URL): Outcome {
  const isMisaddressed = status === 404 || status === 405 || (status >= 300 && status < 400);
  // The query and the credentials are left out, since either may hold a key.
  const answer = isMisaddressed ? `${status} at ${url.origin}${url.pathname}` : status;
  const lead = isSuccess(status) ? "The provider's reply ended in an error" : `The provider answered ${answer}`;
  const detail = `${lead}: ${message.replace(/\s+/g, " ").slice(0, 400)}`;
  if (kind === "context-overflow") return { kind, detail };
  const isUnknownModel = kind === "bad-request" && UNKNOWN_MODEL.test(message);
  // OpenRouter answers 403 to one flagged prompt, which says nothing about the key.
  const isShutOut = kind === "quota" || (kind === "auth" && !/moderation|flagged/i.test(message));
  const permanent = isMisaddressed || isUnknownModel || isShutOut;
  const isRejected = kind === "bad-request" && !permanent && status !== 409;
  return isRejected ? { kind: "rejected", detail } : { kind: "fault", detail, permanent };
}

/** `steps` are in order of arrival. `agentMs` is how long the session was open, less its time in our queues. */
export function endingOf(steps: Step[], main: Set<Thread>, agentMs: number, isTranslated: boolean): Ending | undefined {
  const own = steps.filter(({ thread }) => main.has(thread));
  const last = own.at(-1);
  if (!last) return undefined;
  const { outcome } = last;

  // A subagent or a compaction that the main conversation was waiting for can take it down too.
  const wasWaiting = last.thread.isMidTurn || last.thread.awaiting.size > 0 || outcome.kind === "context-overflow";
  const awaited = wasWaiting ? steps.filter(({ startedAt }) => startedAt >= last.endedAt) : [];
  // Subagents work side by side, so the one that the provider failed need not have made the last request.
  const lastOfEach = new Map(awaited.flatMap((step) => (step.thread.subagent ? [[step.thread, step] as const] : [])));
  const failed = [...lastOfEach.values()].filter((step) => step.outcome.kind === "fault");
  const fault = faultAtEnd(own, agentMs) ?? faultAtEnd(awaited, agentMs) ?? faultAtEnd(failed, agentMs);
  if (fault) return fault;

  if (outcome.kind === "truncation") return { label: "truncation", detail: "The last reply hit its cap on output." };
  if (outcome.kind === "context-overflow") return { label: "context-overflow", detail: outcome.detail };
  const wasAnswered = own.some((step) => gotReply(step.outcome));
  const isOurs = outcome.kind === "unserved" || (outcome.kind === "rejected" && (isTranslated || !wasAnswered));
  return isOurs ? { label: "setup", detail: outcome.detail } : undefined;
}

/** The rejection that ended the attempt, if it would be scored as the harness's doing. */
export function scoredRejection(...[steps, ...rest]: Parameters<typeof endingOf>): string | undefined {
  if (!steps.some(({ outcome }) => outcome.kind === "rejected")) return undefined;
  if (["provider", "setup"].includes(endingOf(steps, ...rest)?.label ?? "")) return undefined;
  const asFault = ({ outcome, ...step }: Step): Step => ({
    ...step,
    outcome: outcome.kind === "rejected" ? { kind: "fault", detail: outcome.detail, permanent: false } : outcome,
  });
  const ending = endingOf(steps.map(asFault), ...rest);
  return ending?.label === "provider" ? ending.detail : undefined;
}

/**
 * Most timeouts fall during a request, and calling those faults would give slow agents free retries. So a request
 * that was left unfinished is a fault only after a long silence, or as the retry of a fault.
 */
function faultAtEnd(steps: Step[], agentMs: number): Ending | undefined {
  const tooSilentMs = Math.max(SHORT_SILENCE_MS, Math.min(LONG_SILENCE_MS, agentMs / 2));
  for (const { outcome } of steps.toReversed()) {
    if (outcome.kind === "fault") return { label: "provider", detail: outcome.detail, permanent: outcome.permanent };
    if (outcome.kind !== "abandoned") return undefined;
    // The trial's clock stands still in our queue, so no timeout falls there.
    if (outcome.silentMs >= (outcome.wasQueued ? SHORT_SILENCE_MS : tooSilentMs)) {
      const seconds = Math.round(outcome.silentMs / 1000);
      const detail = outcome.wasQueued
        ? `The harness gave up after ${seconds} s in the queue for the model or the budget.`
        : `The provider had been silent for ${seconds} s when the attempt ended.`;
      return { label: "provider", detail, permanent: false };
    }
    if (outcome.hadOutput) return undefined;
  }
  return undefined;
}
