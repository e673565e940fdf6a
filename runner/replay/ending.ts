// How a recorded attempt ended, which its replay has to repeat.
import { isAnswer, type RecordedReply, readHarnessExchanges } from "../../gateway/recorded.ts";
import type { AttemptRecord, RequestRecord } from "../../results/record.ts";
import { agentTimeMs } from "../agent-phase.ts";
import type { Cutoff } from "./playback.ts";
import type { Rebuilt } from "./rebuild.ts";

const STOPPED_FROM_OUTSIDE: AttemptRecord["label"][] = [
  "timeout",
  "limit",
  "provider",
  "sandbox",
  "setup",
  "budget",
  "interrupted",
];

export interface RecordedEnding {
  /** The harness would have gone on, so a request past the end of the recording is no divergence. */
  wasStopped: boolean;
  cutoff: Cutoff | undefined;
}

/** A trial that passes has no label, so its time is what tells. */
export function ranOutOfTime({ recorded, trial }: Rebuilt): boolean {
  return recorded.label === "timeout" || (recorded.agent_ms ?? 0) >= agentTimeMs(trial);
}

/** `requests` are needed only if it ran out of time. Throws an `InputError` for a damaged trajectory. */
export function recordedEnding(rebuilt: Rebuilt, trajectory: string, requests: RequestRecord[]): RecordedEnding {
  const { status, label } = rebuilt.recorded;
  const replies: (RecordedReply | null)[] = [];
  for (const { request, reply } of readHarnessExchanges(trajectory)) replies[request - 1] = reply;
  const last = replies.at(-1);
  const hasNoCause = status === "passed" || label === "verifier";
  const wasMidTurn = !isAnswer(last) || last.parts.some(({ type }) => type === "tool-call");
  const isTimeout = ranOutOfTime(rebuilt);
  const afterMs = isTimeout && isAnswer(last) ? timeAfterLastReply(rebuilt.recorded, requests) : undefined;
  return {
    wasStopped: isTimeout || STOPPED_FROM_OUTSIDE.includes(label) || (hasNoCause && wasMidTurn),
    cutoff: afterMs === undefined ? undefined : { replies: replies.filter(isAnswer).length, afterMs },
  };
}

/** The record has two upper bounds on it. One includes the harness's start, the other the stopping of the sandbox. */
function timeAfterLastReply(recorded: AttemptRecord, requests: RequestRecord[]): number | undefined {
  const { started_at, wall_ms, agent_ms, verifier_ms } = recorded;
  const [first] = requests.toSorted((a, b) => a.request - b.request);
  if (!first || agent_ms === null || started_at === null) return undefined;
  const lastReply = requests.reduce((latest, it) => Math.max(latest, Date.parse(it.ended_at ?? it.started_at)), 0);
  // The agent's clock stands still while a request is queued.
  const queuedMs = requests.reduce((total, it) => total + (it.queued_ms ?? 0), 0);
  const byFirstRequest = Date.parse(first.started_at) - (first.queued_ms ?? 0) + agent_ms;
  const byVerifier = Date.parse(started_at) + (wall_ms ?? Infinity) - (verifier_ms ?? 0);
  return Math.max(0, Math.min(byFirstRequest, byVerifier) + queuedMs - lastReply);
}
