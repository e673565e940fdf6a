// Reads ATIF 1.x leniently, since real files break its rules, and the line-delimited draft of 2.0.
import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { InputError } from "../../support/errors.ts";
import type { Call, StepContent } from "../transcript.ts";
import type { Trajectory } from "./found.ts";
import { readJson } from "./json-files.ts";
import { countOf, flatText, instantOf, type Loose, objectOf, objectsOf, textOf } from "./loose.ts";
import { reportedUsage, totalUsage, withGapsFilled } from "./usage.ts";

const MAX_SUBAGENT_DEPTH = 50;

export interface Atif extends Trajectory {
  /** The other files that are part of it: continuations and subagents. */
  parts: Set<string>;
}

export function isAtif(value: Loose): boolean {
  return (
    Array.isArray(value.steps) &&
    (/^ATIF/i.test(String(value.schema_version)) || textOf(objectOf(value.agent).name) !== undefined)
  );
}

export function atifModel(root: Loose): string | undefined {
  return [objectOf(root.agent), ...objectsOf(root.steps)].map((it) => textOf(it.model_name)).find(Boolean);
}

export function readAtif(root: Loose, file: string): Atif {
  const reader = new AtifReader(file);
  const totals = objectOf(reader.read(root, undefined, 0).final_metrics);
  const { total_prompt_tokens, total_cached_tokens, total_completion_tokens, total_cost_usd } = totals;
  const stated = reportedUsage(total_prompt_tokens, total_cached_tokens, total_completion_tokens, total_cost_usd);
  // An export of ours holds side conversations apart, and says where each step stood.
  const isOurs = reader.steps.every(({ position }) => position !== null);
  const ordered = isOurs ? reader.steps.toSorted((a, b) => Number(a.position) - Number(b.position)) : reader.steps;
  const steps = ordered.map(({ content }) => content);
  return { steps, usage: withGapsFilled(stated, totalUsage(steps)), parts: reader.parts };
}

/** In 2.0, a file holds trajectories and their steps as lines. This gives each of the outermost in the shape of 1.x. */
export function atifFromLines(lines: Loose[], file: string): Loose[] {
  const roots = new Map<unknown, Loose & { steps: Loose[]; subagent_trajectories: Loose[] }>();
  const outermost: Loose[] = [];
  for (const { type, trajectory_id, trajectory } of lines) {
    if (type !== "trajectory") continue;
    const { agent, final_metrics, ancestor_trajectory_ids: ancestors } = objectOf(trajectory);
    const totals = objectOf(final_metrics);
    const root = {
      trajectory_id,
      agent: { ...objectOf(agent), model_name: objectOf(objectOf(agent).model).name },
      final_metrics: {
        ...totals,
        total_prompt_tokens: totals.total_input_tokens,
        total_completion_tokens: totals.total_output_tokens,
      },
      steps: [],
      subagent_trajectories: [],
    };
    const parent = Array.isArray(ancestors) ? ancestors.map((id) => roots.get(id)).find(Boolean) : undefined;
    (parent?.subagent_trajectories ?? outermost).push(root);
    roots.set(trajectory_id, root);
  }
  for (const line of lines.filter(({ type }) => type === "step")) {
    const step = objectOf(line.step);
    const metrics = objectOf(step.metrics);
    const steps = roots.get(line.trajectory_id)?.steps;
    if (!steps) throw new InputError(`${file}: a step belongs to "${line.trajectory_id}", which is not in the file.`);
    const counts = { prompt_tokens: metrics.input_tokens, completion_tokens: metrics.output_tokens };
    steps.push({ ...step, message: step.content, timestamp: step.start_time, metrics: { ...metrics, ...counts } });
  }
  return outermost;
}

class AtifReader {
  readonly steps: { content: StepContent; position: number | null }[] = [];
  readonly parts = new Set<string>();
  readonly #file: string;
  #subagents = 0;

  constructor(file: string) {
    this.#file = realpathSync(file);
  }

  /** Returns the last of its continuations, whose totals cover them all. */
  read(first: Loose, side: string | undefined, depth: number): Loose {
    if (depth > MAX_SUBAGENT_DEPTH)
      throw new InputError(`${this.#file}: its subagents nest more than ${MAX_SUBAGENT_DEPTH} deep.`);
    for (let root = first; ; ) {
      const embedded = new Set(objectsOf(root.subagent_trajectories));
      const byId = new Map([...embedded].map((it) => [it.trajectory_id, it]));
      for (const step of objectsOf(root.steps)) {
        // A copy was paid for where it first stood. A continuation's own opening is new, and is marked as a copy too.
        if (step.is_copied_context === true && (step.source === "agent" || side !== undefined)) continue;
        const ours = objectOf(objectOf(step.extra).harnessgrid);
        this.steps.push({ content: contentOf(step, ours, side), position: countOf(ours.step) });
        for (const ref of resultsOf(step).flatMap((it) => objectsOf([it.subagent_trajectory_ref ?? []].flat()))) {
          const inside = byId.get(ref.trajectory_id);
          this.#readSubagent(inside && embedded.delete(inside) ? inside : this.#open(ref.trajectory_path), depth);
        }
      }
      for (const unreferenced of embedded) this.#readSubagent(unreferenced, depth);
      const next = this.#open(root.continued_trajectory_ref);
      if (!next) return root;
      root = next;
    }
  }

  #readSubagent(root: Loose | undefined, depth: number): void {
    if (root) this.read(root, `subagent ${++this.#subagents}`, depth + 1);
  }

  /** Each file once, and only from the trajectory's own folder: an agent may have written the path. */
  #open(path: unknown): Loose | undefined {
    const folder = dirname(this.#file);
    const named = resolve(folder, textOf(path) ?? this.#file);
    const file = existsSync(named) ? realpathSync(named) : this.#file;
    if (file === this.#file || !file.startsWith(folder + sep) || this.parts.has(file)) return undefined;
    this.parts.add(file);
    return objectOf(readJson(file));
  }
}

function contentOf(step: Loose, ours: Loose, side: string | undefined): StepContent {
  const role =
    step.source === "agent" || step.source === "assistant" ? "agent" : step.source === "user" ? "user" : "system";
  const calls = objectsOf(step.tool_calls).map(callOf);
  const loose: string[] = [];
  const waiting = new Map(calls.toReversed().map((call) => [call.id, call]));
  for (const { source_call_id, content, extra } of resultsOf(step)) {
    const call = waiting.get(String(source_call_id));
    const { is_error, tool_result_is_error } = objectOf(extra);
    if (!call) loose.push(flatText(content));
    else call.result = (call.result === null ? "" : `${call.result}\n`) + flatText(content);
    if (call && (is_error === true || tool_result_is_error === true)) call.is_error = true;
  }
  const { prompt_tokens, cached_tokens, completion_tokens, cost_usd } = objectOf(step.metrics);
  const usage = step.metrics ? reportedUsage(prompt_tokens, cached_tokens, completion_tokens, cost_usd) : {};
  const written = countOf(ours.cache_write_tokens);
  return {
    role,
    text: flatText(step.message),
    reasoning: textOf(step.reasoning_content),
    calls: calls.length > 0 ? calls : undefined,
    observation: loose.filter(Boolean).join("\n") || undefined,
    side: textOf(ours.side) ?? side,
    at: instantOf(step.timestamp) ?? undefined,
    latency_ms: countOf(ours.latency_ms) ?? undefined,
    model: textOf(step.model_name),
    truncated:
      ours.truncated === true ||
      ["max_tokens", "length"].includes(String(objectOf(step.extra).stop_reason)) ||
      undefined,
    error: textOf(ours.error),
    ...usage,
    ...(written !== null &&
      usage.input_tokens != null && { cache_write_tokens: written, input_tokens: usage.input_tokens - written }),
    ...(/^\d{1,20}(\.\d+)?$/.test(String(ours.cost)) && { cost: String(ours.cost), currency: textOf(ours.currency) }),
  };
}

function callOf({ tool_call_id, function_name, arguments: given, extra }: Loose): Call {
  const typed = objectOf(objectOf(extra).harnessgrid).arguments ?? given ?? {};
  const text = typeof typed === "string" ? typed : JSON.stringify(typed);
  return { id: String(tool_call_id ?? ""), name: String(function_name ?? ""), arguments: text, result: null };
}

function resultsOf(step: Loose): Loose[] {
  return objectsOf(objectOf(step.observation).results);
}
