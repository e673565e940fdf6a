// The recorded replies that a fork starts with.
import { type Difference, firstDifference } from "./difference.ts";
import { argumentsObject, partsOf, readableText } from "./protocols/parts.ts";
import type { Conversation, Part, ProtocolName } from "./protocols/types.ts";
import { conversationOf, type RecordedReply, readExchanges } from "./recorded.ts";

interface Take {
  request: number;
  hasTools: boolean;
  /** What tells its request from another's, whatever the model and the profile. */
  place: string;
  reply: RecordedReply;
  /** The tools that it was offered and calls. */
  used: string[];
}

export type Drift = { request: number } & Difference;

export class Prelude {
  /** The first tool result that is not as recorded. The sandbox may then differ too. */
  drift: Drift | undefined;
  readonly #isSameModel: boolean;
  readonly #unused = new Set<Take>();
  /** By request, the results that answer the reply before it. */
  readonly #results = new Map<number, string[]>();
  /** The requests that follow the last recorded replies, by `place`. */
  readonly #sequels = new Map<string, number>();
  readonly #agentHasTools: boolean;

  /** `requests` are those whose replies are to be given again. */
  constructor(trajectoryPath: string, requests: ReadonlySet<number>, isSameModel: boolean) {
    this.#isSameModel = isSameModel;
    const takes: Take[] = [];
    const last = Math.max(0, ...requests);
    for (const { request, received, reply } of readExchanges(trajectoryPath)) {
      if (request > last && this.#sequels.size > MAX_SEQUELS) continue;
      const conversation = conversationOf(received);
      const place = placeOf(conversation);
      this.#results.set(request, latestResults(conversation));
      if (reply && requests.has(request)) {
        const offered = conversation.tools.map(({ name }) => name);
        const used = offered.filter((tool) => partsOf(reply.parts, "tool-call").some(({ name }) => name === tool));
        takes.push({ request, hasTools: offered.length > 0, place, reply, used });
      } else if (!this.#sequels.has(place)) {
        this.#sequels.set(place, request);
      }
    }
    for (const take of takes.sort((a, b) => a.request - b.request)) this.#unused.add(take);
    this.#agentHasTools = takes.some(({ hasTools }) => hasTools);
  }

  /** The first recorded turn that has not been asked for. A title does not count: whether it is asked for is a race. */
  get nextRequest(): number | undefined {
    return [...this.#unused].find(({ hasTools }) => hasTools || !this.#agentHasTools)?.request;
  }

  /** Why the replay could not leave the sandbox as the recording did: the agent now lacks a tool that it used. */
  objection({ tools }: Conversation): string | undefined {
    const next = [...this.#unused].find(({ hasTools }) => hasTools);
    const lost = tools.length > 0 && next?.used.find((name) => !tools.some((tool) => tool.name === name));
    return lost
      ? `The recording calls "${lost}", which the harness does not offer under the fork's model and profile.`
      : undefined;
  }

  /** Undefined for a request that goes to the model. */
  take(asked: Conversation, protocol: ProtocolName): RecordedReply | undefined {
    const [place, hasTools] = [placeOf(asked), asked.tools.length > 0];
    const alike = [...this.#unused].filter((it) => it.hasTools === hasTools);
    const isTurn = (hasTools || !this.#agentHasTools) && !this.#sequels.has(place);
    const take = alike.find((it) => it.place === place) ?? (isTurn ? alike[0] : undefined);
    const request = take?.request ?? this.#sequels.get(place);
    this.#sequels.delete(place);
    if (request !== undefined) {
      const difference = firstDifference(this.#results.get(request), latestResults(asked));
      this.drift ??= difference && { request, ...difference };
    }
    if (!take) return undefined;
    this.#unused.delete(take);
    return this.#isSameModel
      ? take.reply
      : { ...take.reply, parts: take.reply.parts.flatMap((it) => portable(it, protocol)) };
  }
}

/** Enough for the main agent's next request to be among them, beside those of subagents and retries. */
const MAX_SEQUELS = 32;

/** A provider refuses reasoning that another sealed. Chat has no seals, and DeepSeek refuses a history without any. */
function portable(part: Part, protocol: ProtocolName): Part[] {
  if (part.type !== "reasoning") return [part];
  return protocol === "openai-chat" && part.text ? [{ type: "reasoning", text: part.text }] : [];
}

function placeOf({ messages }: Conversation): string {
  const calls = partsOf(
    messages.flatMap(({ parts }) => parts),
    "tool-call",
  );
  const lastReply = messages.findLast(({ role }) => role === "assistant")?.parts ?? [];
  const opening = calls.length > 0 ? "" : readableText(messages.find(({ role }) => role === "user")?.parts ?? []);
  return JSON.stringify([
    calls.length,
    calls.at(-1)?.name,
    argumentsObject(calls.at(-1)?.arguments ?? "{}"),
    readableText(lastReply),
    opening,
  ]);
}

function latestResults({ messages }: Conversation): string[] {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return since.flatMap(({ parts }) => partsOf(parts, "tool-result")).map(({ content }) => readableText(content));
}
