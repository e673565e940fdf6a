// The `tool_calls` table has no file of its own: a tool's output is most of a run, and the transcripts hold it already.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import type { AttemptKey, ToolCallRecord } from "./record.ts";
import { attemptPath, readAttemptsAsRun } from "./run-folder.ts";
import { TRANSCRIPT } from "./stored/conversation.ts";
import { placesOf } from "./stored/open.ts";
import { readSavedTranscript, type Step } from "./transcript.ts";

/** Of every attempt on record. */
export function* readToolCalls(dir: string): Generator<ToolCallRecord> {
  for (const record of readAttemptsAsRun(dir)) {
    yield* callsIn(record, readSavedTranscript(attemptPath(dir, record.trial, record.attempt)));
  }
}

/** Changes whenever a transcript comes, goes or is edited. */
export function stampOfTranscripts(dir: string): string {
  const stamp = createHash("sha256");
  for (const { trial, attempt } of readAttemptsAsRun(dir)) {
    for (const file of placesOf(join(attemptPath(dir, trial, attempt), TRANSCRIPT))) {
      const stats = statSync(file, { throwIfNoEntry: false });
      stamp.update(`${stats?.size} ${stats?.ctimeMs},`);
    }
  }
  return stamp.digest("hex");
}

/** A reply that did not reach the harness whole made no call. */
export function* callsIn({ trial, attempt }: AttemptKey, steps: Iterable<Step>): Generator<ToolCallRecord> {
  for (const { calls = [], request = null, error } of steps) {
    if (error !== undefined) continue;
    for (const { id, is_error = null, ...call } of calls)
      yield { trial, attempt, request, call_id: id, ...call, is_error };
  }
}
