// The words that `compare`, `gate` and `reproduce` share.
import { type Section, tableOf } from "./answer.ts";
import { unfinished } from "./cells.ts";
import type { PairDetails } from "./compare/compare.ts";
import type { CellScore } from "./compare/scores.ts";
import type { Confounds } from "./confounds.ts";
import { counted, formatCount, percent, someOf } from "./formats.ts";
import { gradedIn, type Outcomes } from "./pass-rate.ts";
import type { Interval } from "./stats/intervals.ts";
import type { Settling } from "./stats/power.ts";
import { formatPassRate, markedLabel } from "./wording.ts";

const MAX_TASKS_NAMED = 8;

/** A difference of shares, in signed percentage points. */
export function points(gap: number): string {
  const size = Math.abs(gap * 100).toFixed(1);
  return size === "0.0" ? size : `${gap < 0 ? "−" : "+"}${size}`;
}

/** The size of one, with its unit. */
export function pointsApart(gap: number): string {
  return counted(Number(Math.abs(gap * 100).toFixed(1)), "point");
}

export const VERDICT_WORDS = { better: "better", worse: "worse", open: "no clear difference", withheld: "no verdict" };

export function formatDifference({ estimate, low, high }: Interval): string {
  return `${points(estimate)} (${points(low)} to ${points(high)})`;
}

/** Never rounds across 0.05. */
export function formatP(p: number): string {
  if (p < 0.0001) return "< 0.0001";
  // An exact p is often a tie, such as 0.125, and Node and a browser miss it on different sides.
  const exact = Number(p.toPrecision(10));
  return exact >= 0.1 ? exact.toFixed(2) : (p < 0.05 ? Math.min(exact, 0.0499) : exact).toFixed(4);
}

type Labelled = CellScore & { label: string };

/** The columns of a table of scores. */
export const SCORE_COLUMNS = {
  "Pass rate (95%)": ({ pass_rate }: CellScore): string => (pass_rate ? formatPassRate(pass_rate) : "no data"),
  Passed: ({ coverage }: CellScore): string => `${formatCount(coverage.passed)} of ${formatCount(gradedIn(coverage))}`,
};

/** A section when some trial has no grade, and otherwise none. */
export function missingSection(scores: Labelled[]): Section[] {
  const lacking = scores.filter(({ coverage }) => gradedIn(coverage) < coverage.planned);
  if (lacking.length === 0) return [];
  const table = tableOf(lacking, {
    Cell: markedLabel,
    Graded: ({ coverage }) => `${formatCount(gradedIn(coverage))} of ${formatCount(coverage.planned)}`,
    Errors: ({ coverage }) => formatCount(coverage.errors),
    Unfinished: ({ coverage }) => formatCount(unfinished(coverage)),
    "If all fail": ({ coverage }) => `${percent(coverage.missing_as_fails)}%`,
    "If all pass": ({ coverage }) => `${percent(coverage.missing_as_passes)}%`,
    "Errors as zero": ({ coverage: { errors_as_zero: rate } }) => (rate === null ? "no data" : `${percent(rate)}%`),
  });
  return [{ title: "Missing trials", table }];
}

/** Lines for the tasks that each side did better on. */
export function flippedLines(flipped: PairDetails["flipped"], a: string, b: string): string[] {
  const share = (outcomes: Outcomes): string => `${outcomes.passed}/${gradedIn(outcomes)}`;
  const sides = [
    { name: a, tasks: flipped.map(({ task, a, b }) => ({ task, own: a, other: b })) },
    { name: b, tasks: flipped.map(({ task, a, b }) => ({ task, own: b, other: a })).reverse() },
  ];
  return sides.flatMap(({ name, tasks }) => {
    const won = tasks.filter(({ own, other }) => own.passed * gradedIn(other) > other.passed * gradedIn(own));
    const names = won.map(({ task, own, other }) =>
      gradedIn(own) + gradedIn(other) > 2 ? `${task} (${share(own)} against ${share(other)})` : task,
    );
    return won.length > 0
      ? [`${name} did better on ${counted(won.length, "task")}: ${someOf(names, MAX_TASKS_NAMED)}.`]
      : [];
  });
}

export function settlingLine({ gap, tasks, repeats, repeats_is_least }: Settling, question: string): string {
  const byRepeats = repeats
    ? `, or ${repeats_is_least ? "at least" : "about"} ${counted(repeats, "repeat")} of these tasks`
    : ". More repeats of these tasks would not be enough";
  return `To settle ${question} of ${pointsApart(gap)} takes about ${counted(tasks, "task")} in all${byRepeats}.`;
}

export function confoundLines({ confounds }: Confounds): string[] {
  return confounds.map(({ kind, detail }) => `Confound, ${kind}: ${detail}.`);
}

/** The line under a verdict that names the kinds, when there are any. */
export function confoundWarning(found: Confounds[]): string[] {
  const kinds = new Set(found.flatMap(({ confounds }) => confounds.map(({ kind }) => kind)));
  return kinds.size > 0 ? [`Confounded: the cells also differ in ${[...kinds].join(", ")}.`] : [];
}

export function provenanceNotes(scores: CellScore[], found: Confounds[]): string[] {
  const unchecked = [...new Set(found.flatMap((it) => it.unchecked))];
  const unmetered = [...new Set(scores.filter((it) => it.unmetered).map((it) => it.harness))];
  return [
    unchecked.length > 0 && `Not on record, so not ruled out as confounds: ${unchecked.join(", ")}.`,
    scores.some((it) => it.imported) && "Imported trials were run and graded by another tool.",
    unmetered.length > 0 &&
      `Unmetered: ${unmetered.join(", ")}. Its model is its own word, and a provider's fault may count as a failure.`,
  ].filter((note) => note !== false);
}
