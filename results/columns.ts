import type { AttemptRecord, RequestRecord, ToolCallRecord } from "./record.ts";
import type { RegradeRecord } from "./regrades.ts";

const MONEY = "DECIMAL(38, 18)";
const INSTANT = "TIMESTAMPTZ";

/** The SQL types that can hold a field, so that a change to a record does not compile until its column follows. */
type SqlType<Name, Value> = Name extends "cost" | "cost_ceiling"
  ? typeof MONEY
  : Name extends `${string}_at`
    ? typeof INSTANT
    : Value extends string
      ? "VARCHAR"
      : Value extends number
        ? "BIGINT" | "DOUBLE"
        : Value extends boolean
          ? "BOOLEAN"
          : Value extends Record<string, number>
            ? "MAP(VARCHAR, DOUBLE)"
            : "JSON";

type Columns<Row> = { [Name in keyof Row]-?: SqlType<Name, NonNullable<Row[Name]>> };

const ATTEMPT_KEY = { trial: "VARCHAR", attempt: "BIGINT" } as const;

const USAGE = {
  cost: MONEY,
  currency: "VARCHAR",
  input_tokens: "BIGINT",
  cache_read_tokens: "BIGINT",
  cache_write_tokens: "BIGINT",
  output_tokens: "BIGINT",
} as const;

export const COLUMNS = {
  // First, since the view of the attempts reads it.
  regrades: {
    ...ATTEMPT_KEY,
    task: "VARCHAR",
    task_hash: "VARCHAR",
    regraded_at: INSTANT,
    method: "VARCHAR",
    status: "VARCHAR",
    reward: "DOUBLE",
    rewards: "MAP(VARCHAR, DOUBLE)",
    label: "VARCHAR",
    detail: "VARCHAR",
    label_step: "BIGINT",
    claimed_done: "BOOLEAN",
    silent: "BOOLEAN",
    previous_status: "VARCHAR",
    previous_reward: "DOUBLE",
    previous_hash: "VARCHAR",
  } satisfies Columns<RegradeRecord>,
  attempts: {
    ...ATTEMPT_KEY,
    model: "VARCHAR",
    harness: "VARCHAR",
    profile: "VARCHAR",
    task: "VARCHAR",
    repeat_index: "BIGINT",
    status: "VARCHAR",
    reward: "DOUBLE",
    label: "VARCHAR",
    ...USAGE,
    requests: "BIGINT",
    incomplete_requests: "BIGINT",
    turns: "BIGINT",
    tool_calls: "BIGINT",
    started_at: INSTANT,
    wall_ms: "DOUBLE",
    agent_ms: "DOUBLE",
    verifier_ms: "DOUBLE",
    sandbox: "VARCHAR",
    scripted: "BOOLEAN",
    translated: "BOOLEAN",
    unmetered: "BOOLEAN",
    model_graded: "BOOLEAN",
    rewards: "MAP(VARCHAR, DOUBLE)",
    detail: "VARCHAR",
    label_step: "BIGINT",
    claimed_done: "BOOLEAN",
    silent: "BOOLEAN",
    tool_failures: "BIGINT",
    tool_recoveries: "BIGINT",
    suspicions: "JSON",
    forked_from: "JSON",
    regraded_by: "VARCHAR",
    first_status: "VARCHAR",
    first_reward: "DOUBLE",
    imported: "VARCHAR",
    source_id: "VARCHAR",
  } satisfies Columns<AttemptRecord>,
  requests: {
    ...ATTEMPT_KEY,
    request: "BIGINT",
    model: "VARCHAR",
    started_at: INSTANT,
    ended_at: INSTANT,
    http_status: "BIGINT",
    complete: "BOOLEAN",
    tariff_window: "VARCHAR",
    ...USAGE,
    cost_ceiling: MONEY,
    cost_reported: "BOOLEAN",
    straddles: "BOOLEAN",
    cache_write_1h_tokens: "BIGINT",
    cache_write_12h_tokens: "BIGINT",
    reasoning_tokens: "BIGINT",
    raw_usage: "JSON",
    conversation: "BIGINT",
    side: "BOOLEAN",
    protocol: "VARCHAR",
    upstream_protocol: "VARCHAR",
    sent_model: "VARCHAR",
    effort: "VARCHAR",
    temperature: "DOUBLE",
    top_p: "DOUBLE",
    max_output_tokens: "BIGINT",
    cap_lowered: "BOOLEAN",
    scripted: "BOOLEAN",
    returned_model: "VARCHAR",
    fingerprint: "VARCHAR",
    stop_reason: "VARCHAR",
    error: "VARCHAR",
    queued_ms: "DOUBLE",
    first_token_ms: "DOUBLE",
    replayed: "BOOLEAN",
    judged_trial: "VARCHAR",
  } satisfies Columns<RequestRecord>,
  tool_calls: {
    ...ATTEMPT_KEY,
    request: "BIGINT",
    call_id: "VARCHAR",
    name: "VARCHAR",
    arguments: "VARCHAR",
    result: "VARCHAR",
    is_error: "BOOLEAN",
  } satisfies Columns<ToolCallRecord>,
} as const;

/** A table that is read from a run folder. */
export type RecordTable = keyof typeof COLUMNS;
export const RECORD_TABLES = Object.keys(COLUMNS) as RecordTable[];

/** Those that have an append-only file of their own. */
export type Log = Exclude<RecordTable, "tool_calls">;
export const LOGS = RECORD_TABLES.filter((table) => table !== "tool_calls");

/** A line without these belongs nowhere. */
export const KEYS: Record<RecordTable, string[]> = {
  attempts: ["trial", "attempt", "model", "harness", "profile", "task", "status"],
  requests: ["trial", "attempt", "request"],
  tool_calls: ["trial", "attempt"],
  regrades: ["trial", "attempt", "task", "task_hash", "status"],
};

const FITS: Record<string, (value: unknown) => boolean> = {
  VARCHAR: (value) => typeof value === "string",
  BIGINT: Number.isSafeInteger,
  DOUBLE: (value) => typeof value === "number",
  BOOLEAN: (value) => typeof value === "boolean",
  [MONEY]: (value) => typeof value === "string" && /^\d{1,20}(\.\d+)?$/.test(value),
  [INSTANT]: (value) => typeof value === "string" && /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value),
};

/** Parses one line of a log, and throws what is wrong with it. */
export function parseRow(log: Log, text: string): unknown {
  const row = JSON.parse(text);
  for (const name of KEYS[log]) if (row?.[name] == null) throw new Error(`it has no "${name}"`);
  const columns: Record<string, string> = COLUMNS[log];
  for (const name in columns) {
    const fits = FITS[columns[name] ?? ""];
    if (fits && row[name] != null && !fits(row[name])) throw new Error(`its "${name}" is not a ${columns[name]}`);
  }
  return row;
}
