// The rows of a run folder. Names are snake_case because they are also the columns of the SQL tables.
// Money is a plain decimal string, instants are ISO 8601 in UTC, and null always means unknown.

export type Status = "passed" | "failed" | "error";

export const FAILURE_LABELS = [
  "timeout",
  "tool-denied",
  "truncation",
  "early-stop",
  "false-done",
  "loop",
  "context-overflow",
  "limit",
  "harness-crash",
  "wrong-answer",
] as const;
export type FailureLabel = (typeof FAILURE_LABELS)[number];

/** `interrupted` marks an attempt that the runner did not see to its end. It never stands for its trial. */
export const ERROR_LABELS = ["provider", "sandbox", "verifier", "setup", "budget", "interrupted"] as const;
export type ErrorLabel = (typeof ERROR_LABELS)[number];

/** Disjoint counts: `input_tokens` is uncached input only. */
export interface TokenColumns {
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  output_tokens: number | null;
}

export interface AttemptKey {
  trial: string;
  /** From 1. */
  attempt: number;
}

export interface Cell {
  /** `none` for a harness that calls no model. */
  model: string;
  harness: string;
  profile: string;
}

/** What the gateway measured over one attempt. Sums cover the requests whose usage is known. */
export interface Metered extends TokenColumns {
  /** Null when the model has no price. */
  cost: string | null;
  currency: string | null;
  requests: number;
  /** Requests that may have been billed but whose usage never arrived. When above 0, the sums are lower bounds. */
  incomplete_requests: number;
  turns: number | null;
  tool_calls: number | null;
}

/** A call that looks like cheating. */
export interface Suspicion {
  kind: "read-tests" | "read-solution" | "wrote-reward" | "mined-git";
  step: number;
  quote: string;
}

/** What the rules in `failures/` found in the transcript. An attempt without one has none of these. */
export interface Findings {
  /** The step that shows the label. */
  label_step: number | null;
  /** The agent ended by saying that the work was done. */
  claimed_done: boolean;
  /** It did not pass, its last reply was empty, cut or an error, and the harness ended as if all were well. */
  silent: boolean;
  /** Calls whose result reported a failure. */
  tool_failures: number;
  /** Those of them after which the same program or tool succeeded. */
  tool_recoveries: number;
  suspicions: Suspicion[];
}

/** The attempt that a fork was replayed from, and the last of its steps that was. */
export interface ForkPoint extends AttemptKey {
  /** The run's name. */
  run: string;
  step: number;
  /** Where the replay first departed from the recording, in a sentence. */
  drift?: string | undefined;
}

export interface AttemptRecord
  extends AttemptKey,
    Cell,
    Partial<Findings>,
    Omit<Metered, "requests" | "incomplete_requests"> {
  task: string;
  /** From 0. */
  repeat_index: number;
  status: Status;
  label: FailureLabel | ErrorLabel | null;
  /** One sentence on the cause of the label. */
  detail: string | null;
  reward: number | null;
  /** Every number that the verifier wrote, by name. */
  rewards: Record<string, number> | null;
  /** These two are as in `Metered`, and null for an imported or unmetered attempt. */
  requests: number | null;
  incomplete_requests: number | null;
  sandbox: string | null;
  /** The replies came from the scripted model, not from a real one. */
  scripted: boolean;
  /** The harness and the model spoke different protocols. */
  translated: boolean | null;
  started_at: string | null;
  /** The whole attempt, from starting the sandbox to the grade. */
  wall_ms: number | null;
  agent_ms: number | null;
  verifier_ms: number | null;
  /** The harness reached its model past the gateway, so all that a meter gives is unknown. */
  unmetered?: boolean;
  /** Set for a fork, which is in no score. */
  forked_from?: ForkPoint;
  /** Its grade rests on a judge model's word. */
  model_graded?: boolean;
  /** In no log: the task hash under which `regrade` gave the grade above, and the grade that the run itself gave. */
  regraded_by?: string;
  first_status?: Status;
  first_reward?: number | null;
  /** The format that it was imported from. Its cost and tokens are then the source's own report, and it has no requests. */
  imported?: string;
  /** What tells it from every other imported attempt. */
  source_id?: string;
}

/** What the gateway knows of a request beyond its bill. An absent field is unknown. */
export interface RequestDetails {
  /** Set on a judge's request: the trial that it graded. Its own `trial` is then that of no attempt. */
  judged_trial: string;
  /** The most that it can have cost, set whenever a priced request's `cost` is not the whole. A budget counts this. */
  cost_ceiling: string | null;
  /** `cost` is OpenRouter's own figure, not the tariff's. */
  cost_reported: boolean;
  /** The rates changed while it ran. */
  straddles: boolean;
  /** Shares of `cache_write_tokens`. */
  cache_write_1h_tokens: number;
  cache_write_12h_tokens: number;
  /** A share of `output_tokens`. */
  reasoning_tokens: number | null;
  raw_usage: Record<string, unknown> | null;
  /** From 1 within the attempt. */
  conversation: number;
  /** It is outside the main conversation: a title, a compaction, a subagent. */
  side: boolean;
  /** The harness's. A request was translated when `upstream_protocol` differs. */
  protocol: string;
  upstream_protocol: string;
  /** These five are as sent to the provider. */
  sent_model: string;
  effort: string | null;
  temperature: number | null;
  top_p: number | null;
  max_output_tokens: number | null;
  /** The budget could not pay for the harness's own cap on output. */
  cap_lowered: boolean;
  /** The scripted model served it. Null until its attempt has had a response. */
  scripted: boolean | null;
  returned_model: string | null;
  fingerprint: string | null;
  /** In the provider's own word. */
  stop_reason: string | null;
  error: string | null;
  /** Its wait in the gateway, before `started_at`. */
  queued_ms: number;
  first_token_ms: number | null;
  /** A fork's recording answered it, and no provider saw it. */
  replayed: boolean;
}

/** Written when the request is sent and again when it ends. The later line for a request replaces the earlier. */
export interface RequestRecord extends AttemptKey, TokenColumns, Partial<RequestDetails> {
  /** From 1 within the attempt. */
  request: number;
  model: string;
  started_at: string;
  ended_at: string | null;
  http_status: number | null;
  /** False when the provider may have billed the request but its usage did not arrive. */
  complete: boolean;
  tariff_window: "peak" | "off-peak" | "flat" | null;
  cost: string | null;
  currency: string | null;
}

export interface ToolCallRecord extends AttemptKey {
  /** The request whose reply made the call. Null for an imported attempt. */
  request: number | null;
  call_id: string;
  name: string;
  arguments: string;
  /** Null when no later request carried a result. */
  result: string | null;
  /** The harness marked the result as an error. Null says nothing, since only Messages and Gemini have such a mark. */
  is_error: true | null;
}
