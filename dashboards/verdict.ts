import { type CompareOptions, type Comparison, compareCells, type Evidence } from "../analysis/compare/compare.ts";
import { scoreOf } from "../analysis/compare/scores.ts";
import { comparisonInWords } from "../analysis/compare/wording.ts";
import { counted } from "../analysis/formats.ts";
import { labelsAmong } from "../analysis/select.ts";
import { confoundLines } from "../analysis/verdict-wording.ts";
import { formatPassRate } from "../analysis/wording.ts";
import { InputError } from "../support/errors.ts";
import type { Verdict } from "./dashboard.ts";

/** The comparison, or the sentence with which `compare` would refuse it. */
export function tryComparing(evidence: Evidence, options?: CompareOptions): Comparison | string {
  try {
    return compareCells(evidence, options);
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** The page says which results are scripted once, above every view. */
export function withoutScripted(lines: string[]): string[] {
  return lines.filter((line) => !line.startsWith("SCRIPTED:"));
}

/** A page has no flags. */
export function withoutJson(lines: string[]): string[] {
  return lines.filter((line) => !line.includes("--json"));
}

export function verdictOf(evidence: Evidence): Verdict {
  const only = (sentence: string): Verdict => ({ headline: [sentence], confounds: [], notes: [], interactions: [] });
  const scores = evidence.cells.map(scoreOf);
  const [first, another] = scores;
  if (!scores.some(({ pass_rate }) => pass_rate)) {
    const hasErrors = scores.some(({ coverage }) => coverage.errors > 0);
    return only(hasErrors ? "No verdict: every trial that ended met an error." : "No trial has ended yet.");
  }
  if (first?.pass_rate && !another) {
    const { pass_rate } = first;
    const name = labelsAmong([first])(first);
    return only(`${name} has a pass rate of ${formatPassRate(pass_rate)} on ${counted(pass_rate.tasks, "task")}.`);
  }
  const comparison = tryComparing(evidence);
  if (typeof comparison === "string") return only(comparison);
  const { headline, notes } = comparisonInWords(comparison);
  const blank = { ...comparison, groups: [], ablations: [] };
  return {
    headline: withoutScripted(headline),
    notes: withoutJson(notes),
    confounds: comparison.groups.flatMap(({ pairs }) =>
      pairs.flatMap(({ a, b, details }) =>
        details?.confounds.length ? { title: `${a} against ${b}`, items: confoundLines(details) } : [],
      ),
    ),
    interactions: comparison.interactions.map((interaction) => {
      const { sections } = comparisonInWords({ ...blank, interactions: [interaction] });
      return {
        ...interaction,
        words: sections.flatMap(({ items = [] }) => withoutJson(items)),
      };
    }),
  };
}
