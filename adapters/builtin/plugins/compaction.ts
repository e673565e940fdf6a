// The system prompt, the tools and the task are never touched, so that much stays cached across a compaction.
import { promptTokens } from "../../../billing/usage.ts";
import { textOf, textParts } from "../../../gateway/protocols/parts.ts";
import type { Conversation, Message, Part } from "../../../gateway/protocols/types.ts";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { cut } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";

const LONG_RESULT = { over: 8_192, head: 4_096, tail: 1_024 };
const SUMMARY_TOKENS = { least: 2_048, most: 8_192 };
/** Until a reply has told how this model counts. */
const CHARACTERS_PER_TOKEN = 4;

const ASK =
  "Your context is nearly full, so the conversation above is about to be replaced, but for the task. Call no tool. " +
  "Write what you need in order to go on: what you found, what you changed and where, what failed, and what is left.";

export function compaction(agent: Agent, { context_tokens, start_at, keep }: ConfigOf<"compaction">): Hooks {
  let window = context_tokens ?? agent.model.endpoint.compat.context_window ?? Infinity;
  let tokensPerCharacter = 1 / CHARACTERS_PER_TOKEN;
  const tokensOf = (value: unknown): number => JSON.stringify(value).length * tokensPerCharacter;

  /** Says whether the conversation became shorter. */
  async function compact(conversation: Conversation, budget: number): Promise<boolean> {
    const { messages } = conversation;
    const before = tokensOf(conversation);
    let shorter = messages.map(prune);
    // Pruning alone must win real room, or it would break the cache again every few turns.
    const isEnough = tokensOf({ ...conversation, messages: shorter }) < (budget * start_at) / 2;
    const kept = isEnough ? undefined : firstKept(shorter, (tail) => tokensOf(tail) <= budget * keep);
    // Many providers refuse a request whose prompt and cap on output together pass the window.
    const room = Math.max(SUMMARY_TOKENS.least, Math.min(SUMMARY_TOKENS.most, Math.round(budget * (1 - start_at))));
    // The history as it was sent, so that this request is a cache hit.
    const summary = kept && (await summarise(agent, { ...conversation, messages: messages.slice(0, kept) }, room));
    if (summary) {
      const recap: Message = { role: "user", parts: textParts(`Your own summary of the work so far:\n\n${summary}`) };
      // A forked subagent's first message is its parent's task. Without its own job it would take up that one.
      const job = messages.slice(1, kept).filter((message) => message === agent.opening);
      shorter = [...messages.slice(0, 1), recap, ...job, ...shorter.slice(kept)];
    }
    const after = tokensOf({ ...conversation, messages: shorter });
    if (after >= before) return false;
    conversation.messages = shorter;
    agent.log("compaction", { tokens: Math.round(before), left: Math.round(after), summarised: Boolean(summary) });
    return true;
  }

  return {
    async aroundRequest(conversation, next) {
      if (window < Infinity && tokensOf(conversation) > window * start_at) await compact(conversation, window);
      let answer = await next();
      if ("fault" in answer && answer.isOverflow) {
        // A refusal is the only word on the size of a window that nobody stated.
        window = Math.min(window, tokensOf(conversation));
        if (await compact(conversation, window)) answer = await next();
      }
      const usage = "reply" in answer ? answer.reply.usage : null;
      const prompt = usage ? promptTokens(usage) : 0;
      if (prompt > 0) tokensPerCharacter *= prompt / tokensOf(conversation);
      return answer;
    },
  };
}

/** Where the recent turns that fit begin. The last turn is always kept. Undefined when no earlier one is left. */
function firstKept(messages: Message[], fits: (tail: Message[]) => boolean): number | undefined {
  const turns = messages.flatMap(({ role }, index) => (role === "assistant" ? [index] : [])).slice(1);
  let first = turns.pop();
  for (const index of turns.reverse()) {
    if (!fits(messages.slice(index))) break;
    first = index;
  }
  return first;
}

async function summarise(
  agent: Agent,
  conversation: Conversation,
  maxOutputTokens: number,
): Promise<string | undefined> {
  const settings = { ...conversation.settings, maxOutputTokens };
  const asking = (messages: Message[]): Conversation => ({
    ...{ ...conversation, settings },
    messages: [...messages, { role: "user", parts: textParts(ASK) }],
  });
  const answer = await agent.ask(asking(conversation.messages));
  const summary = "reply" in answer ? textOf(answer.reply.parts).trim() : "";
  if (summary) return summary;
  // Withholding the tools misses some providers' caches, so it is the second try.
  const again = await agent.ask({ ...asking(conversation.messages.map(prune)), toolChoice: "none" });
  return "reply" in again ? textOf(again.reply.parts).trim() : undefined;
}

function prune(message: Message): Message {
  const shortened = (part: Part): Part => {
    const text = part.type === "tool-result" ? textOf(part.content) : "";
    if (part.type !== "tool-result" || text.length <= LONG_RESULT.over) return part;
    const [head, tail] = [cut(text, 0, LONG_RESULT.head), cut(text, -LONG_RESULT.tail)];
    return { ...part, content: textParts(`${head}\n[The middle was dropped to save context.]\n${tail}`) };
  };
  const parts = message.parts.map(shortened);
  return parts.every((part, index) => part === message.parts[index]) ? message : { ...message, parts };
}
