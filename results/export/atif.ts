// ATIF 1.7, the newest that Harbor 0.20 accepts. Its validator refuses unknown keys, so ours go under `extra`.
import type { AttemptRecord } from "../record.ts";
import { contextOf } from "../tokens.ts";
import { argumentsOf, type Call, type Step } from "../transcript.ts";

/** Side conversations become embedded subagents. A field that is undefined is left out of the JSON. */
export function toAtif(
  run: string,
  record: AttemptRecord,
  steps: Step[],
  harnessVersion: string | null | undefined,
): object {
  const conversations = new Map<string | undefined, Step[]>();
  // ATIF needs a main conversation, so one that has only side steps keeps them in it.
  const hasMain = steps.some(({ side }) => side === undefined);
  for (const step of steps) {
    const name = hasMain ? step.side : undefined;
    if (!conversations.get(name)?.push(step)) conversations.set(name, [step]);
  }
  const id = `${record.trial}/${record.attempt}`;
  const trajectory = (name: string | undefined): object => ({
    schema_version: "ATIF-v1.7",
    session_id: id,
    trajectory_id: name === undefined ? id : `${id}/${name}`,
    agent: { name: record.harness, version: harnessVersion ?? "unknown", model_name: record.model },
    steps: conversations.get(name)?.map(atifStep),
  });
  const sides = [...conversations.keys()].filter((name) => name !== undefined);
  const totals = Object.entries(metricsOf(record)).map(([name, value]) => [`total_${name}`, value]);
  return {
    ...trajectory(undefined),
    notes: record.scripted ? "The replies come from a scripted model. They say nothing about a real one." : undefined,
    final_metrics: { ...Object.fromEntries(totals), total_steps: conversations.get(undefined)?.length },
    subagent_trajectories: sides.length > 0 ? sides.map(trajectory) : undefined,
    extra: { harnessgrid: { run, ...record } },
  };
}

function atifStep(step: Step, index: number): object {
  const {
    role,
    text,
    calls = [],
    observation,
    side,
    latency_ms,
    truncated,
    error,
    cache_write_tokens,
    cost,
    currency,
  } = step;
  const results = [
    ...calls
      .filter(({ result }) => result !== null)
      .map(({ id, result, is_error }) => ({ source_call_id: id, content: result, extra: is_error && { is_error } })),
    ...(observation === undefined ? [] : [{ content: observation }]),
  ];
  const metrics = metricsOf(step);
  const isAgent = role === "agent";
  return {
    step_id: index + 1,
    timestamp: step.at ?? undefined,
    source: role,
    message: text,
    ...(isAgent && {
      model_name: step.model ?? undefined,
      reasoning_content: step.reasoning,
      tool_calls: calls.length > 0 ? calls.map(atifCall) : undefined,
      metrics: Object.values(metrics).some((value) => value !== undefined) ? metrics : undefined,
    }),
    observation:
      results.length > 0 ? { results: isAgent ? results : results.map(({ content }) => ({ content })) } : undefined,
    extra: { harnessgrid: { step: step.step, side, latency_ms, truncated, error, cache_write_tokens, cost, currency } },
  };
}

/** ATIF's arguments are an object, so any other text is kept beside an empty one. */
function atifCall(call: Call): object {
  const parsed = argumentsOf(call);
  const extra = parsed ? undefined : { harnessgrid: { arguments: call.arguments } };
  return { tool_call_id: call.id, function_name: call.name, arguments: parsed ?? {}, extra };
}

/** ATIF's prompt includes the cache, and its only currency is the dollar. */
function metricsOf(usage: Step | AttemptRecord): Record<string, number | undefined> {
  const { cache_read_tokens, output_tokens, cost, currency } = usage;
  return {
    prompt_tokens: contextOf(usage) ?? undefined,
    completion_tokens: output_tokens ?? undefined,
    cached_tokens: cache_read_tokens ?? undefined,
    cost_usd: cost != null && currency === "USD" ? Number(cost) : undefined,
  };
}
