// The recorded replies that a fork starts with.
import { type Difference, firstDifference } from "./difference.ts";
import { HistoryParser } from "./history-parser.ts";
import { argumentsObject, partsOf, readableText } from "./protocols/parts.ts";
import type { Conversation, Part, ProtocolName } from "./protocols/types.ts";
import { conversationOf, type RecordedReply, readHarnessExchanges } from "./recorded.ts";

interface Take {
  request: number;
  hasTools: boolean;
  /** It was not the main agent's turn. */
  isSide: boolean;
  place: Place;
  reply: RecordedReply;
  /** The tools that it was offered and calls. */
  used: string[];
}

/** What tells a request from another, whatever the model and the profile. */
interface Place {
  /** The reply that it follows, which is all that stays the same when a history is compacted at another turn. */
  after: string;
  exact: string;
}

export type Drift = { request: number } & Difference;

export class Prelude {
  /** The first tool result that is not as recorded. The sandbox may then differ too. */
  drift: Drift | undefined;
  /** One of the agent's turns has gone to the model. */
  isLive = false;
  readonly #isSameModel: boolean;
  readonly #unused = new Set<Take>();
  /** By request, the results that answer the reply before it. */
  readonly #results = new Map<number, string[]>();
  /** The requests that follow the last recorded replies, by their exact place. */
  readonly #sequels = new Map<string, number>();
  readonly #agentHasTools: boolean;

  /** `requests` are those whose replies are to be given again. */
  constructor(trajectoryPath: string, requests: ReadonlyMap<number, Pick<Take, "isSide">>, isSameModel: boolean) {
    this.#isSameModel = isSameModel;
    const takes: Take[] = [];
    const history = new HistoryParser();
    const last = Math.max(0, ...requests.keys());
    for (const { request, received, reply } of readHarnessExchanges(trajectoryPath)) {
      if (request > last && this.#sequels.size > MAX_SEQUELS) continue;
      const conversation = conversationOf(received, history);
      const place = placeOf(conversation);
      this.#results.set(request, latestResults(conversation));
      const wanted = requests.get(request);
      if (reply && wanted) {
        const offered = conversation.tools.map(({ name }) => name);
        const used = offered.filter((tool) => partsOf(reply.parts, "tool-call").some(({ name }) => name === tool));
        takes.push({ ...wanted, request, hasTools: offered.length > 0, place, reply, used });
      } else if (!this.#sequels.has(place.exact)) {
        this.#sequels.set(place.exact, request);
      }
    }
    for (const take of takes.sort((a, b) => a.request - b.request)) this.#unused.add(take);
    this.#agentHasTools = takes.some(({ hasTools }) => hasTools);
  }

  /** The main agent's first recorded turn that has not been asked for. A title or a summary may never be. */
  get nextRequest(): number | undefined {
    return [...this.#unused].find(({ isSide }) => !isSide)?.request;
  }

  /** Why the replay could not leave the sandbox as the recording did: the agent now lacks a tool that it used. */
  objection(asked: Conversation): string | undefined {
    const lost = this.#find(asked)?.used.find((name) => !asked.tools.some((tool) => tool.name === name));
    return (
      lost && `The recording calls "${lost}", which the harness does not offer under the fork's model and profile.`
    );
  }

  /** Undefined for a request that goes to the model. */
  take(asked: Conversation, protocol: ProtocolName): RecordedReply | undefined {
    const take = this.#find(asked);
    const { exact } = placeOf(asked);
    const request = take?.request ?? this.#sequels.get(exact);
    this.#sequels.delete(exact);
    if (request !== undefined) {
      const difference = firstDifference(this.#results.get(request), latestResults(asked));
      this.drift ??= difference && { request, ...difference };
    }
    this.isLive ||= !take && this.#isTurn(asked);
    if (!take) return undefined;
    this.#unused.delete(take);
    return this.#isSameModel
      ? take.reply
      : { ...take.reply, parts: take.reply.parts.flatMap((it) => portable(it, protocol)) };
  }

  /** Never simply the next: one subagent may be live while another is still replayed. */
  #find(asked: Conversation): Take | undefined {
    const [{ exact, after }, hasTools] = [placeOf(asked), asked.tools.length > 0];
    const alike = [...this.#unused].filter((it) => it.hasTools === hasTools && it.place.after === after);
    const mayDiffer = this.#isTurn(asked) && !this.#sequels.has(exact);
    return alike.find(({ place }) => place.exact === exact) ?? (mayDiffer ? alike[0] : undefined);
  }

  #isTurn({ tools }: Conversation): boolean {
    return tools.length > 0 || !this.#agentHasTools;
  }
}

/** Enough for the main agent's next request to be among them, beside those of subagents and retries. */
const MAX_SEQUELS = 32;

/** A provider refuses reasoning that another sealed. Chat has no seals, and DeepSeek refuses a history without any. */
function portable(part: Part, protocol: ProtocolName): Part[] {
  if (part.type !== "reasoning") return [part];
  return protocol === "openai-chat" && part.text ? [{ type: "reasoning", text: part.text }] : [];
}

function placeOf({ messages }: Conversation): Place {
  const calls = partsOf(
    messages.flatMap(({ parts }) => parts),
    "tool-call",
  );
  const lastReply = messages.findLast(({ role }) => role === "assistant")?.parts ?? [];
  const opening = calls.length > 0 ? "" : readableText(messages.find(({ role }) => role === "user")?.parts ?? []);
  const [call, words] = [partsOf(lastReply, "tool-call").at(-1), readableText(lastReply).replace(/\s/g, "")];
  const after = JSON.stringify(call ? [call.name, argumentsObject(call.arguments)] : words);
  return { after, exact: JSON.stringify([after, words, calls.length, opening]) };
}

function latestResults({ messages }: Conversation): string[] {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return since.flatMap(({ parts }) => partsOf(parts, "tool-result")).map(({ content }) => readableText(content));
}
