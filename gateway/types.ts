import type { Duplex } from "node:stream";
import type { AttemptKey, Metered, RequestRecord } from "../results/record.ts";
import type { Watcher } from "./health.ts";
import type { Model } from "./models.ts";
import type { Prelude } from "./prelude.ts";
import type { ToolResultPart } from "./protocols/types.ts";

export interface GatewayOptions {
  /** For all sessions together, never exceeded. The amount is a plain decimal. */
  budget?: { amount: string; currency: string } | undefined;
  /** What earlier requests of the run took from the budget: the sum of `chargeOf` their latest rows. */
  spent?: string | undefined;
  /** Default: an outage goes straight to the harness. */
  watcher?: Watcher | undefined;
  /** How long to keep reading a reply for its usage after the harness has hung up. Default: 5 s. */
  usageGraceMs?: number | undefined;
  /** How long a provider may send nothing before its request counts as broken. Default: an hour. */
  silenceMs?: number | undefined;
}

/** Settings that replace the harness's own in every request. */
export interface Pins {
  effort?: string | undefined;
  temperature?: number | undefined;
  top_p?: number | undefined;
}

/** Once an attempt has used this much, its next request is refused. */
export interface Limits {
  /** A plain decimal in the currency of the model's tariff. */
  cost?: string | undefined;
  /** All four kinds together. */
  tokens?: number | undefined;
  /** Default: 1,000. */
  requests?: number | undefined;
}

export interface SessionOptions extends AttemptKey {
  model: Model;
  pins?: Pins | undefined;
  /** The only tools that the agent may be offered. Default: any. */
  tools?: readonly string[] | undefined;
  /** The task has no network, so the provider may run no tools for it. */
  isOffline?: boolean | undefined;
  /** The values of host variables that the task was passed. They are taken out of requests, as the key is. */
  secrets?: string[] | undefined;
  limits?: Limits | undefined;
  /** Answers a fork's first requests in the model's place. */
  prelude?: Prelude | undefined;
  /** With it, a rejection that would count against the harness is checked as the step ends, until this aborts. */
  interrupt?: AbortSignal | undefined;
  /** Made, with its folder, at the first request. */
  trajectoryPath: string;
  /**
   * Called before a request is sent, now and then during a long stream, and when the request ends. Each row replaces
   * the one before. If it throws, the request is not sent, the session stops and `close` throws the same error.
   */
  onRequest(record: RequestRecord): void;
}

/** How the conversation ended, when the wire alone shows that it did not run its course. */
export interface Ending {
  /** `setup`: the harness's requests are ones that the gateway or the model cannot take, or not the cell's. */
  label: "provider" | "setup" | "budget" | "limit" | "context-overflow" | "truncation";
  detail: string;
  /** A provider fault that another attempt would meet too: a bad key, no balance, an unknown model. */
  permanent?: boolean;
}

/** A tool's result that the trajectory lacks, since its request was never sent, as at a limit. */
export interface UnsentResult {
  /** The request whose reply made the call. */
  request: number;
  result: ToolResultPart;
}

export interface SessionSummary {
  metered: Metered;
  /** Some reply came from the scripted model. */
  scripted: boolean;
  /** Some request went upstream in another protocol than the harness spoke. */
  translated: boolean;
  ending: Ending | undefined;
  /** For `transcribe`. */
  unsentResults?: UnsentResult[];
}

export interface Checked {
  /** Set when the step's grade must not count. */
  ending: Ending | undefined;
  /** The attempt's so far, the check included. */
  requests: number;
}

/** One attempt's way to its model. */
export interface Session {
  /** Good for this session's model, until the last step ends. */
  readonly token: string;
  /** On loopback, without `/v1`. */
  readonly origin: string;
  /** Serves a connection that came out of a sandbox. Only this session's token is good on it. */
  accept(connection: Duplex): void;
  /** Aborts when a limit, the grid's budget or a failure to record ends the attempt. */
  readonly stopped: AbortSignal;
  /**
   * How long the gateway has held the attempt up so far, for the budget, a concurrency limit or an outage, with none
   * of its requests at the provider, and in `awaitCheck`. It includes a wait in a queue that is still going on. This is
   * not the agent's time.
   */
  readonly queuedMs: number;
  /**
   * Call it as soon as the agent has ended a step. After the last one the token is refused. The promise waits up to
   * `usageGraceMs` for the usage of requests in flight, and its `ending` is that step's alone. A recording has only `close`.
   */
  endStep?(isLast: boolean): Promise<SessionSummary>;
  /** Call it before the step's grade counts. Undefined if no step has needed a check of the account. */
  awaitCheck?(): Promise<Checked | undefined>;
  /** Ends the last step, if it has not ended, and the record. */
  close(): Promise<SessionSummary>;
}
