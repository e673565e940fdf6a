import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Address, post } from "../../gateway/post.ts";
import { protocolNamed } from "../../gateway/protocols/index.ts";
import { readReply } from "../../gateway/protocols/reply-reader.ts";
import type { Conversation, Reply } from "../../gateway/protocols/types.ts";
import { SUBAGENT_HEADER } from "../../gateway/subagent-header.ts";
import { messageOf } from "../../support/errors.ts";
import type { Answer } from "./types.ts";

const RETRY_DELAYS_MS = [500, 1_000, 2_000, 4_000, 8_000];

type Try = { reply: Reply } | { fault: string; isOverflow?: boolean; retry: boolean; providerSaidWhen?: boolean };

export class NoReply extends Error {
  readonly isOverflow: boolean;

  constructor({ fault, isOverflow = false }: Extract<Answer, { fault: string }>) {
    super(`The model gave no reply: ${fault}`);
    this.isOverflow = isOverflow;
  }
}

/** One turn of the model, through the gateway like any other harness's, with passing faults retried. `side` names a conversation other than the main one. */
export async function ask(
  model: Address,
  conversation: Conversation,
  signal: AbortSignal,
  side: string | undefined,
): Promise<Answer> {
  for (const delay of RETRY_DELAYS_MS) {
    const answer = await askOnce(model, conversation, signal, side);
    if ("reply" in answer || !answer.retry) return answer;
    // The gateway holds the next request for Retry-After, and that wait is not counted as the agent's time.
    if (!answer.providerSaidWhen) await sleep(delay, undefined, { signal });
  }
  return askOnce(model, conversation, signal, side);
}

async function askOnce(
  model: Address,
  conversation: Conversation,
  signal: AbortSignal,
  side: string | undefined,
): Promise<Try> {
  signal.throwIfAborted();
  const sent = post(model, conversation, { signal, headers: side ? { [SUBAGENT_HEADER]: side } : {} });
  try {
    const response = await sent;
    return judge(response, readReply(protocolNamed(model.endpoint.protocol), await buffer(response)));
  } catch (error) {
    signal.throwIfAborted();
    return { fault: messageOf(error), retry: true };
  }
}

function judge({ statusCode = 0, headers }: IncomingMessage, reply: Reply): Try {
  const isOverflow = reply.error?.kind === "context-overflow";
  if (statusCode !== 200) {
    const passes = [408, 409, 429].includes(statusCode) || statusCode >= 500;
    return {
      fault: `HTTP ${statusCode}: ${reply.error?.message ?? "no message"}`,
      isOverflow,
      retry: passes && headers["x-should-retry"] !== "false" && reply.error?.kind !== "quota",
      providerSaidWhen: "retry-after" in headers || "retry-after-ms" in headers,
    };
  }
  if (reply.error) return { fault: reply.error.message, isOverflow, retry: !isOverflow };
  if (!reply.ended || reply.stop === "fault") return { fault: "the reply broke off", retry: true };
  if (reply.parts.length === 0 && reply.stop === "end") return { fault: "the reply was empty", retry: true };
  return { reply };
}
