// The session log of DeepSeek Harness: a header, then one event per line.
import { readFileSync } from "node:fs";
import { Decompress } from "fzstd";
import { InputError, messageOf } from "../../support/errors.ts";
import type { AttemptRecord } from "../record.ts";
import type { Call, StepContent } from "../transcript.ts";
import { jsonLines, MAX_SOURCE_MEBIBYTES, objectIn, readSource } from "./json-files.ts";
import { countOf, flatText, instantOf, type Loose, objectOf, objectsOf, textOf } from "./loose.ts";

export interface Session {
  id: string;
  /** Set for a subagent's session. */
  parent: string | undefined;
  steps: StepContent[];
  /** From how its last turn ended. */
  label: AttemptRecord["label"];
  detail: string | undefined;
}

export function isDshHeader(value: Loose): boolean {
  return value.type === "session" && "version" in value && "createdAt" in value;
}

export function readSession(file: string): Session {
  const text = file.endsWith(".zstd") ? decompress(file) : readSource(file);
  // A log that is still being written ends in part of a line.
  const lastLine = text.lastIndexOf("\n") + 1;
  const whole = objectIn(text.slice(lastLine)).type ? text : text.slice(0, lastLine);
  const [header = {}, ...all] = Array.from(jsonLines(whole, file), ({ value }) => value);
  if (!isDshHeader(header)) throw new InputError(`${file}: this is not a dsh session log: it has no session header.`);
  // A fork starts with a copy of its parent's events, which the parent paid for.
  const seeded = countOf(header.seedLength) ?? 0;
  const seedEnd = all.findIndex(
    ({ type, seq }) => seeded > 0 && type === "session/end-seed" && !(Number(seq) < seeded),
  );
  const events = all.slice(seedEnd + 1);
  const { reason } = objectOf(events.findLast(({ type }) => type === "turn/end")?.data);
  return {
    id: String(header.id),
    parent: header.origin === "subagent" ? textOf(header.parentSession) : undefined,
    steps: stepsOf(events),
    ...endingOf(objectOf(reason)),
  };
}

function stepsOf(events: Loose[]): StepContent[] {
  const steps: StepContent[] = [];
  const calls = new Map<unknown, Call>();
  let system: string | undefined;
  for (const event of events) {
    const [data, at] = [objectOf(event.data), instantOf(event.time) ?? undefined];
    const message = objectOf(data.message);
    const blocks = (type: string): Loose[] => objectsOf(message.content).filter((block) => block.type === type);
    if (event.type === "user/message") {
      steps.push({ role: "user", text: flatText(data.content), at });
    } else if (event.type === "request/header") {
      const text = textOf(objectOf(data.header).system);
      // The log has the prompt after the messages that it precedes.
      if (text && text !== system) steps.splice(system ? steps.length : 0, 0, { role: "system", text });
      system = text ?? system;
    } else if (event.type === "assistant/message") {
      const made = blocks("tool-call").map(
        ({ id, name, arguments: given }): Call => ({
          id: String(id),
          name: String(name),
          arguments: String(given ?? ""),
          result: null,
        }),
      );
      for (const call of made) calls.set(call.id, call);
      steps.push({
        role: "agent",
        text: flatText(blocks("text")),
        reasoning: flatText(blocks("reasoning")) || undefined,
        calls: made.length > 0 ? made : undefined,
        ...{ at, model: textOf(objectOf(message.source).model), ...tokensOf(data) },
      });
    } else if (event.type === "tool/result") {
      for (const { toolCallId, content, isError } of blocks("tool-result")) {
        // A second result for a call is the first one pruned.
        Object.assign(calls.get(toolCallId) ?? {}, {
          result: flatText(content),
          is_error: isError === true || undefined,
        });
        calls.delete(toolCallId);
      }
    } else if (event.type === "compaction/summary") {
      steps.push({
        role: "agent",
        side: "compaction",
        text: flatText(data.summary),
        at,
        model: textOf(data.model),
        ...tokensOf(data),
      });
    }
  }
  return steps;
}

/** `inputTokens` already leaves out cache hits. */
function tokensOf({ usage }: Loose): Partial<StepContent> {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = objectOf(usage);
  return {
    input_tokens: countOf(inputTokens),
    cache_read_tokens: countOf(cacheReadTokens),
    cache_write_tokens: countOf(cacheWriteTokens),
    output_tokens: countOf(outputTokens),
  };
}

function endingOf({ kind, error }: Loose): Pick<Session, "label" | "detail"> {
  if (kind === "max-tokens") return { label: "truncation", detail: "The last reply hit its cap on output." };
  if (kind !== "error") return { label: null, detail: undefined };
  const { code, message } = objectOf(error);
  const labels: Record<string, AttemptRecord["label"]> = {
    CONTEXT_WINDOW_EXCEEDED: "context-overflow",
    UNKNOWN: "harness-crash",
  };
  return { label: labels[String(code)] ?? "provider", detail: `${code}: ${message}`.slice(0, 300) };
}

/** dsh appends a frame for each batch of events, and a killed one leaves part of a frame. */
function decompress(file: string): string {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    new Decompress((chunk) => {
      bytes += chunk.length;
      if (bytes > MAX_SOURCE_MEBIBYTES * 2 ** 20)
        throw new Error(`it unpacks to more than ${MAX_SOURCE_MEBIBYTES} MiB`);
      chunks.push(chunk);
    }).push(readFileSync(file));
  } catch (error) {
    throw new InputError(`${file}: cannot be read: ${messageOf(error)}.`);
  }
  return Buffer.concat(chunks).toString();
}
