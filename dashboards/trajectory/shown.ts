// Makes a step ready for the page.
import { isObject, parseJson } from "../../gateway/protocols/json.ts";
import { readLines } from "../../results/jsonl.ts";
import { readableArguments, type Step } from "../../results/transcript.ts";
import { AGENT_LOG, type AttemptFiles } from "./attempt-folder.ts";
import type { AttemptInfo, ShownCall, ShownStep, Text } from "./types.ts";

const KEPT = { whole: 8000, ends: 2000 };

/** By the id of the model's call that made them. */
export type InnerCalls = Map<string, ShownCall[]>;

export function shownStep(step: Step, inner: InnerCalls, cut = (text: string): Text => text): ShownStep {
  const { text, reasoning, observation, calls } = step;
  return {
    ...step,
    text: cut(text),
    reasoning: reasoning && cut(reasoning),
    observation: observation && cut(observation),
    calls: calls?.map((call) => ({
      name: call.name,
      arguments: cut(readableArguments(call)),
      result: call.result === null ? null : cut(call.result),
      is_error: call.is_error,
      inner: inner.get(call.id),
    })),
  };
}

export function clipped(text: string): Text {
  if (text.length <= KEPT.whole) return text;
  return { head: text.slice(0, KEPT.ends), tail: text.slice(-KEPT.ends), length: text.length };
}

/** The calls of code mode never cross the wire. The built-in harness logs them. */
export function innerCallsOf({ harness }: AttemptInfo, files: AttemptFiles): InnerCalls {
  const inner: InnerCalls = new Map();
  if (harness !== "builtin") return inner;
  const [seen, reused] = [new Set<string>(), new Set<string>()];
  for (const { event, id, parent, name, input, result, is_error } of eventsIn(files)) {
    if (event !== "call") continue;
    if (typeof parent !== "string") {
      (seen.has(String(id)) ? reused : seen).add(String(id));
      continue;
    }
    const call = { id: "", name: String(name), arguments: String(input), result: String(result) };
    const shown = { name: call.name, arguments: readableArguments(call), result: call.result, is_error: !!is_error };
    if (!inner.get(parent)?.push(shown)) inner.set(parent, [shown]);
  }
  // Some providers use an id again, and then it does not say whose calls these were.
  for (const id of reused) inner.delete(id);
  return inner;
}

function* eventsIn(files: AttemptFiles): Generator<Record<string, unknown>> {
  for (const [name, path] of files) {
    if (!AGENT_LOG.test(name)) continue;
    for (const { text } of readLines(path)) {
      const event = parseJson(text);
      if (isObject(event)) yield event;
    }
  }
}
