import { join } from "node:path";
import { RunWriter } from "../../results/run-writer.ts";
import { numbered, saveTranscript } from "../../results/transcript.ts";
import { scratch } from "./cli.ts";

export const CELL = { model: "m", harness: "builtin", profile: "minimal" };

const USAGE = { input_tokens: 100, cache_read_tokens: 300, cache_write_tokens: 0, output_tokens: 20 };

export function attempt(fields = {}) {
  const { model, harness, profile, task, repeat_index } = { ...CELL, task: "t", repeat_index: 0, ...fields };
  return {
    trial: [model, harness, profile, task, repeat_index].join("__"),
    attempt: 1,
    ...{ model, harness, profile, task, repeat_index },
    status: "passed",
    label: null,
    detail: null,
    reward: 1,
    rewards: { reward: 1 },
    sandbox: "local",
    scripted: false,
    started_at: "2027-01-04T02:00:00.000Z",
    wall_ms: 1000,
    agent_ms: 800,
    verifier_ms: 100,
    ...USAGE,
    cost: "0.01",
    currency: "USD",
    requests: 1,
    incomplete_requests: 0,
    turns: 1,
    tool_calls: 0,
    ...fields,
  };
}

/** A finished request of the attempt `of`. */
export function request(of, fields = {}) {
  return {
    trial: of.trial,
    attempt: of.attempt,
    request: 1,
    model: of.model,
    started_at: of.started_at,
    ended_at: "2027-01-04T02:00:01.000Z",
    http_status: 200,
    complete: true,
    tariff_window: "flat",
    ...USAGE,
    cost: of.cost,
    currency: of.currency,
    ...fields,
  };
}

/** The manifest of a run that planned just these attempts' cells, tasks and repeats. */
export function manifestOf(attempts, fields = {}) {
  const by = (key, value) => Object.fromEntries(attempts.map((it) => [key(it), value(it)]));
  const cellOf = ({ model, harness, profile }) => ({ model, harness, profile });
  return {
    format: 1,
    name: "test",
    created_at: "2027-01-04T02:00:00.000Z",
    harnessgrid_version: "0.1.0",
    seed: 1,
    repeats: attempts.reduce((most, it) => Math.max(most, it.repeat_index + 1), 1),
    source: "grid.yaml",
    cells: Object.values(by((it) => JSON.stringify(cellOf(it)), cellOf)),
    models: by(
      (it) => it.model,
      ({ scripted }) => ({ scripted }),
    ),
    harnesses: by(
      (it) => it.harness,
      () => ({ version: "1" }),
    ),
    profiles: by(
      (it) => it.profile,
      () => ({ hash: "0" }),
    ),
    tasks: by(
      (it) => it.task,
      () => ({ hash: "0", dir: "/", metadata: {} }),
    ),
    ...fields,
  };
}

/** Writes a run folder. Unless told otherwise, each attempt made one request. */
export async function writeRun({
  dir = join(scratch(), "run"),
  attempts = [],
  requests = attempts.map((it) => request(it)),
  steps = undefined,
  manifest = {},
} = {}) {
  const writer = await RunWriter.open(dir);
  writer.saveManifest(manifestOf(attempts, manifest));
  for (const row of attempts) writer.appendAttempt(row);
  for (const row of requests) writer.appendRequest(row);
  if (steps) saveTranscript(writer.attemptDir(attempts[0].trial, 1), numbered(steps));
  writer.close();
  return dir;
}
