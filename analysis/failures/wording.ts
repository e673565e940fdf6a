import { ERROR_LABELS, FAILURE_LABELS } from "../../results/record.ts";
import { InputError } from "../../support/errors.ts";
import { groupBy } from "../../support/group.ts";
import { suggest } from "../../support/suggest.ts";
import { type Answer, type Section, tableOf } from "../answer.ts";
import { counted, formatCount } from "../formats.ts";
import { cellHeading, labelInWords } from "../wording.ts";
import type { CellFailures, Failure, Failures } from "./counts.ts";

const EXAMPLES_PER_LABEL = 3;

export function withLabel(failures: Failure[], typed: string): Failure[] {
  const [label, known] = [typed.toLowerCase(), [...FAILURE_LABELS, ...ERROR_LABELS]];
  if (!known.some((it) => it === label))
    throw new InputError(`--label: unknown label "${typed}". ${suggest(label, known)}`);
  return failures.filter((failure) => failure.label === label);
}

/** `listed` are trials to list in full. Without it, each label gets a few. */
export function failuresInWords(found: Failures, listed?: Failure[]): Answer {
  const { trials, failed, errors, cells, suspicions, suspicious_passes, with_transcript } = found;
  const hasManyRuns = new Set(cells.map(({ run }) => run)).size > 1;
  const placeOf = ({ run, trial, step }: Pick<Failure, "run" | "trial" | "step">): string =>
    [trial, hasManyRuns && `in ${run}`, step !== null && `step ${step}`].filter(Boolean).join(" ");
  const labels = byLabel(listed ?? found.failures).map(([label, all]): Section => {
    const shown = listed ? all : all.slice(0, EXAMPLES_PER_LABEL);
    return {
      title: `${labelInWords({ label, status: all[0]?.status })}, ${counted(all.length, "trial")}`,
      items: [
        ...shown.map((it) => `${placeOf(it)}${it.silent ? " (silent)" : ""}: ${it.detail ?? "No cause is recorded."}`),
        ...(shown.length < all.length ? [`… all of them with --label ${label}`] : []),
      ],
    };
  });
  const [commonest] = byLabel(found.failures.filter(({ status }) => status === "failed"));
  const cheats = suspicions.map((it) => `${placeOf(it)}: ${it.kind}: ${it.quote}`);
  return {
    headline: [
      `Of ${counted(trials, "trial")}, ${formatCount(failed)} failed and ${formatCount(errors)} ended in an error.`,
      commonest && `The commonest failure is ${commonest[0]}, in ${counted(commonest[1].length, "trial")}.`,
      suspicious_passes > 0 && `${formatCount(suspicious_passes)} of the passes may have cheated.`,
    ].filter((line) => typeof line === "string"),
    sections: [
      ...(cells.length > 0 ? [{ table: cellTable(cells, hasManyRuns) }] : []),
      ...labels,
      ...(cheats.length > 0 ? [{ title: "Passes to look at", items: cheats }] : []),
    ],
    notes: [
      with_transcript < trials &&
        `${counted(trials - with_transcript, "trial")} without a transcript: no rule could read them, so a failure with no other cause is wrong-answer.`,
      cells.some((cell) => cell.model_graded) && "MODEL-GRADED: a judge model gave some of these grades.",
      cells.some(({ scripted }) => scripted) && "SCRIPTED: the cells so marked say nothing about a real model.",
    ].filter((note) => note !== false),
  };
}

function cellTable(cells: CellFailures[], hasManyRuns: boolean): (string | string[])[][] {
  const ifRead = (text: (cell: CellFailures) => string) => (cell: CellFailures) =>
    cell.with_transcript > 0 ? text(cell) : undefined;
  return tableOf(cells, {
    Cell: (cell) => [...cellHeading(cell), ...(hasManyRuns ? [`  in ${cell.run}`] : [])],
    "Not passed": ({ failed, errors, trials }) => outOf(failed + errors, trials),
    Labels: ({ labels }) => labels.map((it) => `${formatCount(it.trials)} ${labelInWords(it)}`),
    Transcripts: ifRead((it) => formatCount(it.with_transcript)),
    "False claims": ifRead((it) => outOf(it.false_claims, it.claims)),
    Silent: ifRead((it) => formatCount(it.silent)),
    "Tool failures": ifRead(toolFailures),
  });
}

export function outOf(some: number, all: number): string {
  return `${formatCount(some)} of ${formatCount(all)}`;
}

export function toolFailures({ tool_failures, tool_recoveries }: CellFailures): string {
  return tool_failures === 0 ? "none" : `${formatCount(tool_failures)} (${formatCount(tool_recoveries)} recovered)`;
}

/** The commonest first. */
function byLabel(failures: Failure[]): [string, Failure[]][] {
  const labelOf = ({ label }: Failure): string => label ?? "unlabelled";
  return groupBy(failures, (it) => [labelOf(it)])
    .sort((a, b) => b.length - a.length)
    .map((group) => [labelOf(group[0]), group]);
}
