import { isDeepStrictEqual } from "node:util";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import type { Agent, Hooks, ToolCall } from "../types.ts";

export function repeatReminder(_: Agent, { at }: ConfigOf<"repeat-reminder">): Hooks {
  let last: ToolCall | undefined;
  let repeats = 0;
  return {
    async aroundCall(call, next) {
      // A program's loop is meant to repeat.
      if (call.parent) return next(call);
      repeats = call.name === last?.name && isDeepStrictEqual(call.input, last.input) ? repeats + 1 : 1;
      last = call;
      if (!at.includes(repeats)) return next(call);
      const note = `[You have made this same call ${repeats} times in a row. Unless you are waiting, try another way.]`;
      const result = await next(call);
      return { ...result, note: [result.note, note].filter(Boolean).join("\n") };
    },
  };
}
