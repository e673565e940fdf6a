// The `tool_calls` table has no file of its own: a tool's output is most of a run, and the transcripts hold it already.
import type { AttemptKey, ToolCallRecord } from "./record.ts";
import { attemptPath, readAttemptsAsRun } from "./run-folder.ts";
import { hasTranscript, readSavedTranscript, type Step } from "./transcript.ts";

/** Of every attempt on record. */
export function* readToolCalls(dir: string): Generator<ToolCallRecord> {
  for (const record of readAttemptsAsRun(dir)) {
    yield* callsIn(record, readSavedTranscript(attemptPath(dir, record.trial, record.attempt)));
  }
}

export function countTranscripts(dir: string): number {
  let count = 0;
  for (const { trial, attempt } of readAttemptsAsRun(dir)) if (hasTranscript(attemptPath(dir, trial, attempt))) count++;
  return count;
}

/** A reply that did not reach the harness whole made no call. */
export function* callsIn({ trial, attempt }: AttemptKey, steps: Iterable<Step>): Generator<ToolCallRecord> {
  for (const { calls = [], request = null, error } of steps) {
    if (error !== undefined) continue;
    for (const { id, is_error = null, ...call } of calls)
      yield { trial, attempt, request, call_id: id, ...call, is_error };
  }
}
