// What the trajectory view is given, by a report's blocks and by the server of `view` alike.
import type { Match } from "../../analysis/search.ts";
import type { Changes } from "../../results/changes.ts";
import type { AttemptKey, AttemptRecord, TokenColumns } from "../../results/record.ts";
import type { Head } from "../../results/trajectory-decoder.ts";
import type { Step } from "../../results/transcript.ts";

export interface Place {
  run: string;
  trial: string;
  attempt: number;
}

/** It has no status until it ends. */
export type AttemptInfo = AttemptKey & { [Name in keyof AttemptRecord]?: AttemptRecord[Name] | undefined } & {
  /** When an attempt that has not ended was last written to. */
  written_at?: string;
};

/** A long text comes as its two ends until the whole is asked for. */
export type Text = string | { head: string; tail: string; length: number };

export interface ShownCall {
  name: string;
  /** A `name: value` on each line. */
  arguments: Text;
  result: Text | null;
  is_error?: boolean | undefined;
  /** The calls that its program made, in code mode. */
  inner?: ShownCall[] | undefined;
}

export interface ShownStep extends Omit<Step, "text" | "reasoning" | "observation" | "calls"> {
  text: Text;
  reasoning?: Text | undefined;
  observation?: Text | undefined;
  calls?: ShownCall[] | undefined;
}

/** The figures of one reply. */
export type Mark = Pick<Step, "step" | "side" | "latency_ms" | "cost" | "currency" | keyof TokenColumns>;

export interface Outline {
  /** The marks of one edition are only added to. A running attempt gets a new one when it ends. */
  edition: string;
  /** From the index asked for. */
  marks: Mark[];
  /** The steps known so far. */
  total: number;
  /** The share of its file that the marks cover. */
  read: number;
  /** The requests that wait for a reply. */
  waiting: number;
  /** Why it cannot be read to its end. */
  fault?: string | undefined;
}

export interface KeptFile {
  name: string;
  bytes: number;
  /** Null when it is not text. Of a long one, the two ends. */
  text: string | null;
}

/** What an attempt left besides its steps. */
export interface Evidence {
  verifier: KeptFile[];
  logs: KeptFile[];
  /** Contents are there only for text that is short enough. */
  changes?: Changes<string> | undefined;
  /** Why the changes cannot be read. */
  fault?: string | undefined;
}

export interface RawRequest {
  received: Head & { body: string };
  /** Absent when the gateway changed nothing in the body. */
  sent?: (Head & { body: string }) | undefined;
}

export interface Listed {
  run: string;
  info: AttemptInfo;
}

export interface Found extends Match, Listed {
  /** Its trial has more matches than are given. */
  hasMore?: boolean;
}

/** One stretch of a search, which goes through the attempts in a fixed order. */
export interface Searched {
  found: Found[];
  /** How many attempts have been searched, and so where to go on from. */
  done: number;
  total: number;
}

export interface EmbeddedAttempt {
  info: AttemptInfo;
  steps: ShownStep[];
  evidence: Evidence;
  fault?: string | undefined;
}

/** Which block of a report holds what, by `keyOf`. */
export interface EmbeddedIndex {
  limit_bytes: number;
  trials: Record<string, string>;
  requests: Record<string, string>;
  forks: Listed[];
}

/** A trial's id holds no slash, so keys cannot collide. */
export function keyOf(run: string, trial: string, attempt?: number): string {
  return `${run}/${trial}/${attempt ?? ""}`;
}

/** The attempt that stands for a trial, as in the `trials` table, unless a later one is under way. */
export function standing<Attempt extends AttemptInfo>(attempts: Attempt[]): Attempt | undefined {
  return attempts.findLast(({ label }) => label !== "interrupted") ?? attempts.at(-1);
}
