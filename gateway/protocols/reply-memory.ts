import { hash } from "node:crypto";
import { isObject } from "./json.ts";
import { argumentsObject, partsOf, textOf } from "./parts.ts";
import type { Message, Part, ToolCallPart } from "./types.ts";

interface Remembered {
  /** How many assistant turns came before it. */
  turn: number;
  parts: Part[];
}

/**
 * Providers want their reasoning and its signatures back, but a harness in another protocol has no field for them, or
 * drops it. So the replies of a trial are kept, and put back wherever the harness's history repeats one.
 */
export class ReplyMemory {
  readonly #replies = new Map<string, Remembered[]>();

  remember(history: Message[], parts: Part[]): void {
    const reply = { turn: history.filter((message) => message.role === "assistant").length, parts };
    for (const key of new Set(keysOf(parts))) {
      const alike = this.#replies.get(key) ?? [];
      alike.push(reply);
      this.#replies.set(key, alike);
    }
  }

  restore(history: Message[]): Message[] {
    let turn = 0;
    return history.map((message) =>
      message.role === "assistant" ? { role: "assistant", parts: this.#restore(message.parts, turn++) } : message,
    );
  }

  #restore(echoed: Part[], turn: number): Part[] {
    for (const key of keysOf(echoed)) {
      const alike = this.#replies.get(key);
      const found = alike?.findLast((reply) => reply.turn === turn) ?? alike?.at(-1);
      if (!found) continue;
      // The harness's own calls stay: its results name their ids, and they are what it ran.
      const calls = partsOf(echoed, "tool-call");
      return found.parts.map((part) => (part.type === "tool-call" ? (calls.shift() ?? part) : part));
    }
    return echoed;
  }
}

/** From the closest match to the loosest. Harnesses respace text, and some change a call's id or its arguments. */
function* keysOf(parts: Part[]): Generator<string> {
  const text = textOf(parts).replace(/\s+/g, "");
  const calls = partsOf(parts, "tool-call");
  const key = (traits: (call: ToolCallPart) => unknown[]): string => {
    const described = JSON.stringify([text, calls.map((call) => [call.name, ...traits(call)])], withSortedKeys);
    return hash("sha256", described, "base64");
  };
  yield key((call) => [call.id, argumentsObject(call.arguments)]);
  yield key((call) => [argumentsObject(call.arguments)]);
  yield key((call) => [call.id]);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
