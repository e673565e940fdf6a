// What happened in an attempt, in one form for every protocol, harness and imported format.
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { JsonlAppender, readLines } from "./jsonl.ts";
import type { TokenColumns } from "./record.ts";
import { TRANSCRIPT } from "./stored/conversation.ts";

export interface Call {
  id: string;
  name: string;
  /** As the model wrote them, so not always valid JSON. */
  arguments: string;
  /** Null when none came back. */
  result: string | null;
  /** The harness marked the result as an error. Most harnesses have no such mark. */
  is_error?: true | undefined;
}

/** A message to the model, or one reply with the results of its calls. An absent or null field is unknown. */
export interface StepContent extends Partial<TokenColumns> {
  role: "system" | "user" | "agent";
  text: string;
  reasoning?: string | undefined;
  calls?: Call[] | undefined;
  /** What came back that answers no call, as from a harness that reads commands out of the text. */
  observation?: string | undefined;
  /** Names its conversation when that is not the main one: a title, a compaction, a subagent. */
  side?: string | undefined;
  /** Its row in `requests`. */
  request?: number | undefined;
  at?: string | null | undefined;
  latency_ms?: number | undefined;
  model?: string | null | undefined;
  /** The reply hit its cap on output. */
  truncated?: true | undefined;
  /** Why no whole reply reached the harness. */
  error?: string | undefined;
  cost?: string | null | undefined;
  currency?: string | null | undefined;
}

export interface Step extends StepContent {
  /** From 1, over all conversations. */
  step: number;
}

export function numbered(steps: StepContent[]): Step[] {
  return steps.map((content, index) => ({ step: index + 1, ...content }));
}

/** One of the agent's own turns: a whole reply in the main conversation. */
export function isTurn({ role, side, error }: StepContent): boolean {
  return role === "agent" && side === undefined && error === undefined;
}

/** Undefined unless they are a JSON object. */
export function argumentsOf(call: Call): Record<string, unknown> | undefined {
  try {
    const parsed = JSON.parse(call.arguments);
    return typeof parsed === "object" && parsed !== null && !Array.isArray(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** A `name: value` for each, with no JSON escapes in the way of reading or searching them. */
export function readableArguments(call: Call): string {
  const fields = argumentsOf(call);
  if (!fields) return call.arguments;
  return Object.entries(fields)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}

function transcriptPath(attemptDir: string): string {
  return join(attemptDir, TRANSCRIPT);
}

/** The file is whole or absent. */
export function saveTranscript(attemptDir: string, steps: Step[]): void {
  const draft = join(attemptDir, ".transcript.draft");
  rmSync(draft, { force: true });
  const file = new JsonlAppender(draft);
  try {
    for (const step of steps) file.append(step);
  } finally {
    file.close();
  }
  renameSync(draft, transcriptPath(attemptDir));
}

/** One step at a time. An absent file has none. */
export function* readSavedTranscript(attemptDir: string): Generator<Step> {
  const file = transcriptPath(attemptDir);
  for (const { number, text } of readLines(file)) {
    let step: Step;
    try {
      step = JSON.parse(text);
      if (typeof step?.text !== "string") throw new Error("it is not a step");
    } catch (error) {
      throw new InputError(`${file}:${number}: this line is damaged: ${messageOf(error)}.`);
    }
    yield step;
  }
}
