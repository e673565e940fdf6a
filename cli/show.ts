import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { counted, formatDuration } from "../analysis/formats.ts";
import { type Located, transcriptOf } from "../analysis/transcripts.ts";
import { costWords, tokenWords } from "../analysis/usage-wording.ts";
import type { AttemptRecord } from "../results/record.ts";
import { verifierPath } from "../results/regrades.ts";
import { attemptPath } from "../results/run-folder.ts";
import { readableArguments, type Step } from "../results/transcript.ts";
import { InputError } from "../support/errors.ts";
import { locateTrial } from "./locate-trial.ts";
import { print, printJson } from "./print.ts";

export interface ShowOptions {
  attempt?: number;
  step?: number;
  full?: boolean;
  json?: boolean;
}

/** How much of each end of a long text is kept. */
const KEPT = { lines: 10, characters: 1000 };

export async function showTrial(name: string, runs: string[], options: ShowOptions): Promise<void> {
  const located = locateTrial("show", name, runs, options.attempt);
  const all = transcriptOf(located);
  const steps = options.step === undefined ? all : [stepOf(all, options.step)];
  if (options.json) return printJson({ run: located.run.run, ...located.record, steps: [...steps] });

  const trim = options.full || options.step ? (text: string): string => text : shortened;
  print(heading(located));
  let printed = 0;
  for (const step of steps) {
    print(`\n${stepText(step, located.record, trim)}`);
    printed++;
  }
  if (printed === 0) print("\nThis trial has no transcript.");
  const { trial, attempt } = located.record;
  const output = join(verifierPath(attemptPath(located.run.dir, trial, attempt), located.record), "test-stdout.txt");
  if (!options.step && statSync(output, { throwIfNoEntry: false })?.size) {
    print(`\n── verifier\n${indented(trim(readFileSync(output, "utf8")))}`);
  }
}

function stepOf(steps: Iterable<Step>, wanted: number): Step {
  let count = 0;
  for (const step of steps) if (++count === wanted) return step;
  throw new InputError(`there is no step ${wanted}. This trial has ${counted(count, "step")}.`);
}

export function heading({ run, record }: Located): string {
  const { trial, attempt, model, harness, profile, task, status, label, label_step, detail, reward, wall_ms } = record;
  const figures = [
    reward !== null && `reward ${reward}`,
    wall_ms !== null && formatDuration(wall_ms),
    ...usageOf(record),
  ];
  return [
    `${trial}, attempt ${attempt}, in ${run.run}`,
    `${task} · ${model} · ${harness} · ${profile}`,
    [`${status}${label ? `: ${label}` : ""}${label_step ? ` at step ${label_step}` : ""}`, ...figures]
      .filter(Boolean)
      .join(" · "),
    detail,
    ...(record.suspicions ?? []).map(({ kind, step, quote }) => `Suspicious: ${kind} at step ${step}: ${quote}`),
    ...forkLines(record),
    record.scripted && "SCRIPTED: the replies come from a scripted model.",
    record.model_graded &&
      "MODEL-GRADED: a judge model gave the grade. Its exchange is in the attempt's judge/ folder.",
    record.imported && `Imported (${record.imported}): cost and tokens are the source's own report.`,
    record.unmetered && "Unmetered: cost, tokens and turns are unknown, and the model is the harness's word.",
  ]
    .filter(Boolean)
    .join("\n");
}

function forkLines({ forked_from: from }: AttemptRecord): string[] {
  if (!from) return [];
  const parent = `A fork of ${from.trial}, attempt ${from.attempt}, in ${from.run}, replayed to step ${from.step}.`;
  return [`${parent} It is in no score, and its cost is that of its live part.`, ...(from.drift ? [from.drift] : [])];
}

function stepText(step: Step, record: AttemptRecord, trim: (text: string) => string): string {
  const { role, side, text, reasoning, calls = [], observation, latency_ms, truncated, error } = step;
  const facts = [
    `${step.step} ${role}${side ? ` (side: ${side})` : ""}`,
    ...usageOf(step),
    latency_ms !== undefined && formatDuration(latency_ms),
    truncated && "hit its cap on output",
    step.step === record.label_step && `◀ ${record.label}`,
  ];
  const block = (title: string, body: string | undefined): string[] =>
    body ? [`  ${title}`, indented(trim(body))] : [];
  return [
    `── ${facts.filter(Boolean).join(" · ")}`,
    ...block("reasoning", reasoning),
    ...(role === "agent" ? block("says", text) : [indented(trim(text))]),
    ...calls.flatMap((call) => [
      ...block(`calls ${call.name.replace(/\s+/g, " ")}`, readableArguments(call) || "(no arguments)"),
      ...(call.result === null ? [] : block(call.is_error ? "gets an error" : "gets", call.result || "(nothing)")),
    ]),
    ...block("gets", observation),
    ...block("error", error),
  ].join("\n");
}

function usageOf(usage: Step | AttemptRecord): string[] {
  const bound = "incomplete_requests" in usage && usage.incomplete_requests ? "≥ " : "";
  return [tokenWords(usage), costWords(usage)].filter(Boolean).map((words) => bound + words);
}

/** Deeper than any heading, so that no text can pass for one. */
function indented(text: string): string {
  return `    ${text.trimEnd().replace(/\r?\n/g, "\n    ")}`;
}

function shortened(text: string): string {
  const head = text.slice(0, KEPT.characters).split("\n", KEPT.lines).join("\n");
  const tail = text.slice(-KEPT.characters).split("\n").slice(-KEPT.lines).join("\n");
  const hidden = text.length - head.length - tail.length;
  return hidden > 200 ? `${head}\n… ${counted(hidden, "character")} more with --full …\n${tail}` : text;
}
