// Turns the requests and replies of a trajectory into the steps of a transcript.
import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { RequestRecord } from "../results/record.ts";
import type { Call, Step, StepContent } from "../results/transcript.ts";
import { Conversations } from "./conversations.ts";
import { HistoryParser } from "./history-parser.ts";
import { partsOf, readableText } from "./protocols/parts.ts";
import type { Conversation, ToolCallPart, ToolResultPart } from "./protocols/types.ts";
import { conversationOf, type RecordedExchange, type RecordedReply, readExchanges } from "./recorded.ts";
import type { UnsentResult } from "./types.ts";

/**
 * Every request repeats its history, so this rebuilds as much as the gateway got. Save the result rather than call it
 * again. `rows` are the attempt's requests, where a later row replaces an earlier.
 */
export async function transcribe(
  trajectoryPath: string,
  rows: Iterable<RequestRecord>,
  unsent: UnsentResult[] = [],
): Promise<Step[]> {
  const byRequest = new Map([...rows].map((row) => [row.request, row]));
  const steps: Step[] = [];
  const transcriber = new Transcriber((step) => {
    steps[step.step - 1] = step;
  });
  for (const exchange of readExchanges(trajectoryPath)) {
    transcriber.add(exchange, byRequest.get(exchange.request));
    // Other trials are streaming through this process.
    await setImmediate();
  }
  transcriber.addResults(unsent);
  return steps;
}

/** Takes one exchange at a time, and holds only the steps that still wait for a result. */
export class Transcriber {
  readonly #onStep: (step: Step) => void;
  readonly #waiting = new Map<ToolCallPart, [Call, Step]>();
  readonly #conversations = new Conversations(({ part }, result) => {
    const [call, step] = this.#waiting.get(part) ?? [];
    this.#waiting.delete(part);
    if (call && step && result) this.#answer(call, step, result);
  });
  /** Digests of the texts that are in some step. */
  readonly #told = new Set<string>();
  /** The conversations whose next request will be a retry. */
  readonly #unanswered = new Set<number>();
  readonly #history = new HistoryParser();
  #count = 0;

  /** `onStep` is told of each step in order, and of the same step again when one of its calls gets its result. */
  constructor(onStep: (step: Step) => void) {
    this.#onStep = onStep;
  }

  add({ request, received, reply }: RecordedExchange, row: RequestRecord | undefined): void {
    const conversation = conversationOf(received, this.#history);
    const thread = this.#conversations.observe(conversation, false);
    const number = row?.conversation ?? thread.number;
    const side = row?.side ? `conversation ${number}` : undefined;
    for (const message of newMessages(conversation, this.#told, this.#unanswered.has(number))) {
      this.#onStep({ step: ++this.#count, ...message, side, request, at: row?.started_at });
    }

    const error = errorOf(reply);
    const parts = reply?.parts ?? [];
    const made = partsOf(parts, "tool-call").map((part): [ToolCallPart, Call] => [
      part,
      { id: part.id, name: part.name, arguments: part.arguments, result: null },
    ]);
    const step: Step = {
      step: ++this.#count,
      role: "agent",
      text: readableText(parts),
      reasoning:
        partsOf(parts, "reasoning")
          .map(({ text }) => text)
          .join("\n\n") || undefined,
      calls: made.length > 0 ? made.map(([, call]) => call) : undefined,
      truncated: reply?.stop === "length" || undefined,
      ...{ error, side, request, ...(row && meterOf(row)) },
    };
    if (error === undefined) {
      for (const [part, call] of made) this.#waiting.set(part, [call, step]);
      this.#conversations.answered(thread, request, parts);
    }
    this.#unanswered[error === undefined ? "delete" : "add"](number);
    this.#onStep(step);
  }

  addResults(unsent: UnsentResult[]): void {
    for (const [call, step] of this.#waiting.values()) {
      const found = unsent.find(({ request, result }) => request === step.request && result.callId === call.id);
      if (found) this.#answer(call, step, found.result);
    }
  }

  #answer(call: Call, step: Step, { content, isError }: ToolResultPart): void {
    Object.assign(call, { result: readableText(content), is_error: isError || undefined });
    this.#onStep(step);
  }
}

/** What follows the model's last reply, and whatever the harness has put further back, such as a summary. */
function* newMessages({ system, messages }: Conversation, told: Set<string>, isRetry: boolean): Generator<StepContent> {
  const digest = (text: string): string => hash("sha1", text, "base64");
  const instructions = digest(system);
  if (system && !told.has(instructions)) yield { role: "system", text: system };
  told.add(instructions);
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  for (const [index, { role, parts }] of messages.entries()) {
    if (role === "assistant") continue;
    const texts = parts.map((part) => readableText([part])).filter(Boolean);
    const fresh = index > lastReply && !isRetry ? texts : texts.filter((text) => !told.has(digest(text)));
    for (const text of fresh) told.add(digest(text));
    if (fresh.length > 0) yield { role, text: fresh.join("\n\n") };
  }
}

function errorOf(reply: RecordedReply | null): string | undefined {
  if (!reply) return "The record ends before the reply.";
  if (reply.error) return `${reply.status ? `HTTP ${reply.status}: ` : ""}${reply.error.message}`;
  if (reply.unseen) return "The harness hung up.";
  if (reply.stop === "fault") return "The provider gave up on its reply.";
  return reply.cut && "No whole reply arrived.";
}

function meterOf(row: RequestRecord): Partial<StepContent> {
  const { started_at, ended_at, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, currency } =
    row;
  return {
    at: started_at,
    latency_ms: ended_at ? Date.parse(ended_at) - Date.parse(started_at) : undefined,
    model: row.returned_model ?? row.sent_model,
    ...{ input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, currency },
  };
}
