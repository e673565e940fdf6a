// Terminal-Bench 1: a run's results.json lists its trials, and each trial's folder holds its own.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { ErrorLabel, FailureLabel } from "../record.ts";
import { type Found, labelledOutcome, type Outcome } from "./found.ts";
import { harborProfile } from "./harbor-profile.ts";
import { readJson } from "./json-files.ts";
import { instantOf, type Loose, msBetween, objectOf, textOf } from "./loose.ts";
import { reportedUsage } from "./usage.ts";

export const FAILURE_MODES = new Map<string, FailureLabel | ErrorLabel | null>([
  ["none", null],
  ["unset", null],
  ["unknown", null],
  ["agent_timeout", "timeout"],
  ["context_length_exceeded", "context-overflow"],
  ["output_length_exceeded", "truncation"],
  ["unknown_agent_error", "harness-crash"],
  ["fatal_llm_parse_error", "harness-crash"],
  ["test_timeout", "verifier"],
  ["parse_error", "verifier"],
  ["agent_installation_failed", "setup"],
]);

export function isTerminalBenchTrial(value: Loose): boolean {
  return textOf(value.task_id) !== undefined && "is_resolved" in value && "failure_mode" in value;
}

export function readTerminalBench(trials: Loose[], file: string): Found[] {
  // A trial's own file lies in RUN/TASK/TRIAL.
  const folders = [dirname(resolve(file)), resolve(file, "../../..")];
  const metadataFile = folders.map((dir) => join(dir, "run_metadata.json")).find((it) => existsSync(it));
  const metadata = objectOf(metadataFile && readJson(metadataFile));
  const { profile } = harborProfile({ agent: { kwargs: metadata.agent_kwargs } });
  return trials.map((trial) => {
    const runName = /\.\d+-of-\d+\.(.+)$/.exec(String(trial.trial_name))?.[1] ?? basename(dirname(resolve(file)));
    const { total_input_tokens: input, total_output_tokens: output } = trial;
    return {
      format: "terminal-bench",
      id: textOf(trial.id) ?? `${trial.trial_name} ${trial.trial_started_at}`,
      place: file,
      fields: {
        // Two runs that name nothing must not be taken for repeats of one.
        model: textOf(metadata.model_name) ?? `unknown (${runName})`,
        harness: textOf(metadata.agent_name),
        profile,
        task: String(trial.task_id),
        ...outcomeOf(trial),
        // An agent that does not count its tokens reports 0 for both.
        ...(input || output ? reportedUsage(input, null, output, null) : {}),
        started_at: instantOf(trial.trial_started_at),
        wall_ms: msBetween(trial.trial_started_at, trial.trial_ended_at),
        agent_ms: msBetween(trial.agent_started_at, trial.agent_ended_at),
        verifier_ms: msBetween(trial.test_started_at, trial.test_ended_at),
      },
      dataset: textOf(metadata.dataset_name),
    };
  });
}

function outcomeOf({ is_resolved, failure_mode }: Loose): Outcome {
  const reward = typeof is_resolved === "boolean" ? Number(is_resolved) : null;
  const label = FAILURE_MODES.get(String(failure_mode)) ?? null;
  return labelledOutcome(reward === null ? null : reward === 1, reward, label, `Its failure mode was ${failure_mode}.`);
}
