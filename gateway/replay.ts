import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { isStored } from "../results/stored/open.ts";
import { InputError } from "../support/errors.ts";
import { type Difference, firstDifference } from "./difference.ts";
import type { Door, Pass } from "./door.ts";
import { HistoryParser } from "./history-parser.ts";
import { Intake, sendTokenEstimate } from "./intake.ts";
import type { Conversation, Part } from "./protocols/types.ts";
import { conversationOf, isAnswer, type RecordedReply, readExchanges, readHarnessExchanges } from "./recorded.ts";
import { Redactor } from "./redact.ts";
import { Refusal } from "./refusal.ts";
import { sendRecorded } from "./send-recorded.ts";

export type Divergence =
  | ({ kind: "differs"; request: number } & Difference)
  /** The harness ended without sending this recorded request. */
  | { kind: "missing"; request: number }
  /** The harness went on after the last recorded request, which is this one. */
  | { kind: "extra"; request: number };

export interface ReplaySummary {
  /** Recorded replies, less the faults that the harness retried past. */
  recorded: number;
  replayed: number;
  /** The first. Requests are numbered as in the recording. */
  divergence: Divergence | undefined;
}

interface Take {
  request: number;
  digest: string;
  tools: string;
  reply: RecordedReply | null;
}

/**
 * Answers a harness from one attempt's trajectory, with no provider. Each reply is given once. Requests are compared
 * by what the model would see, so session ids and cache marks do not count. After a divergence the replies go on in order.
 */
export class ReplaySession {
  readonly token: string;
  readonly origin: string;
  readonly #path: string;
  readonly #pass: Pass;
  readonly #onReply: () => void;
  readonly #intake = new Intake(new Redactor());
  readonly #stopper = new AbortController();
  readonly #takes: Take[];
  readonly #unused: Set<Take>;
  #divergence: Divergence | undefined;

  /** `onReply` is called as each whole reply has been given. */
  constructor(trajectoryPath: string, door: Door, onReply = (): void => {}) {
    this.#onReply = onReply;
    this.#path = trajectoryPath;
    this.#takes = readTakes(trajectoryPath);
    this.#unused = new Set(this.#takes);
    this.#pass = door.issue((request, response) => this.#handle(request, response));
    this.token = this.#pass.token;
    this.origin = this.#pass.origin;
  }

  /** Aborts when the harness asks for a reply that the recording does not have. */
  get stopped(): AbortSignal {
    return this.#stopper.signal;
  }

  readonly accept = (connection: Duplex): void => this.#pass.accept(connection);

  close(): ReplaySummary {
    this.#pass.revoke();
    // Whether a title is asked for before the harness exits is a race, so only the agent's own requests are missed.
    const hasTools = this.#takes.some(({ tools }) => tools);
    const missed = [...this.#unused].find(({ tools }) => tools || !hasTools);
    return {
      recorded: this.#takes.length,
      replayed: this.#takes.length - this.#unused.size,
      divergence: this.#divergence ?? (missed && { kind: "missing", request: missed.request }),
    };
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const incoming = await this.#intake.read(request, response);
    const { wire, conversation } = incoming.parsed();
    if (wire.kind === "count-tokens") return sendTokenEstimate(incoming, response);
    const take = this.#take(conversation);
    if (!take) this.#divergence ??= { kind: "extra", request: this.#takes.at(-1)?.request ?? 0 };
    if (take?.reply && !take.reply.unseen) {
      sendRecorded(take.reply, incoming.protocol, conversation, response);
      return response.statusCode === 200 ? this.#onReply() : undefined;
    }
    if (take && this.#unused.size > 0) return void response.destroy();
    const ended = new Refusal(402, "the recording ends here.");
    this.#stopper.abort(ended);
    throw ended;
  }

  #take(asked: Conversation): Take | undefined {
    const { digest, tools } = marksOf(asked);
    const unused = [...this.#unused];
    const take =
      unused.find((it) => it.digest === digest) ??
      unused.find((it) => it.tools === tools) ??
      unused.find((it) => !it.tools === !tools);
    if (!take) return undefined;
    this.#unused.delete(take);
    if (take.digest !== digest) this.#divergence ??= this.#compare(take, asked);
    return take;
  }

  #compare({ request }: Take, asked: Conversation): Divergence | undefined {
    for (const exchange of readExchanges(this.#path)) {
      if (exchange.request !== request) continue;
      const difference = firstDifference(comparable(conversationOf(exchange.received)), comparable(asked));
      return difference && { kind: "differs", request, ...difference };
    }
    return undefined;
  }
}

/** A signature only echoes a replayed reply, and can hold an id that is new in each rendering. */
function comparable(conversation: Conversation): Conversation {
  const unsigned = (part: Part): Part => (part.type === "reasoning" ? { ...part, signature: undefined } : part);
  return {
    ...conversation,
    messages: conversation.messages.map(({ role, parts }) => ({ role, parts: parts.map(unsigned) })),
  };
}

function marksOf(conversation: Conversation): Pick<Take, "digest" | "tools"> {
  const digest = hash("sha256", JSON.stringify(comparable(conversation)), "base64");
  return { digest, tools: conversation.tools.map(({ name }) => name).join() };
}

function readTakes(path: string): Take[] {
  if (!isStored(path)) throw new InputError(`${path}: there is no trajectory to replay. The attempt called no model.`);
  const takes: Take[] = [];
  const history = new HistoryParser();
  for (const { request, received, reply } of readHarnessExchanges(path)) {
    takes.push({ request, reply, ...marksOf(conversationOf(received, history)) });
  }
  takes.sort((a, b) => a.request - b.request);
  const latest = new Map(takes.map((take) => [take.digest, take]));
  return takes.filter((take) => isAnswer(take.reply) || latest.get(take.digest) === take);
}
