import { type Answer, tableOf } from "../answer.ts";
import { counted, someOf } from "../formats.ts";
import type { Ratio } from "../stats/ratio.ts";
import {
  confoundLines,
  confoundWarning,
  flippedLines,
  formatDifference,
  missingSection,
  points,
  pointsApart,
  provenanceNotes,
  SCORE_COLUMNS,
  settlingLine,
} from "../verdict-wording.ts";
import { markedLabel, scriptedLines } from "../wording.ts";
import type { Check, LimitCheck, PassRateCheck } from "./checks.ts";
import type { Gate, GatePair } from "./gate.ts";

const OPENINGS = { pass: "The gate passes.", fail: "The gate fails.", inconclusive: "The gate is inconclusive." };
const MAX_REASONS = 3;

export function gateInWords(gate: Gate): Answer {
  const { verdict, margin, pairs, unmatched, fixed_suite } = gate;
  const checks = pairs.flatMap((pair) => pair.checks.map((check) => ({ pair, check })));
  const deciding = checks.filter(({ check }) => check.verdict === verdict);
  const reasons =
    deciding.length > MAX_REASONS
      ? [`That is the verdict of ${deciding.length} of its ${checks.length} checks.`]
      : deciding.map(({ pair, check }) => checkSentence(check, pair, margin));
  const sides = pairs.flatMap(({ baseline, candidate }) => [
    { side: "baseline", ...baseline },
    { side: "candidate", ...candidate },
  ]);
  const scores = [...new Map(sides.map((it) => [it.label, it])).values()];
  const checkTable = tableOf(checks, {
    Candidate: ({ pair }) => (pairs.length > 1 ? pair.candidate.label : undefined),
    Check: ({ check }) => check.name,
    Verdict: ({ check }) => check.verdict,
    "Change (90%)": ({ check }) => changeOf(check),
    Limit: ({ check }) => (check.name === "pass rate" ? `${points(-margin)} points` : `${points(check.limit)}%`),
  });
  const couldUseRepeats = checks.some(({ check }) => check.name === "pass rate" && check.to_settle);
  return {
    headline: [[OPENINGS[verdict], ...reasons].join(" "), ...confoundWarning(pairs), ...scriptedLines(scores)],
    sections: [
      { table: checkTable },
      { table: tableOf(scores, { Side: (it) => it.side, Cell: markedLabel, ...SCORE_COLUMNS }) },
      ...missingSection(scores),
      ...pairs.flatMap((pair) => {
        const items = detailLines(pair);
        return items.length > 0 ? [{ title: `${pair.candidate.label} against ${pair.baseline.label}`, items }] : [];
      }),
    ],
    notes: [
      `Each end of an interval is a one-sided 95% bound, for ${fixed_suite ? "these very tasks" : "tasks like these"}.`,
      couldUseRepeats && !fixed_suite && "--fixed-suite asks about these very tasks, where repeats count in full.",
      checks.some(({ check }) => check.name === "cost") &&
        (scores.some(({ imported }) => imported)
          ? "Imported costs are as their source reported them, and any others at off-peak rates."
          : "Costs are at off-peak rates, so the hour of a run does not count."),
      unmatched.length > 0 && `Not gated, as the candidate has no cell for it: ${someOf(unmatched)}.`,
      ...provenanceNotes(scores, pairs),
    ].filter((note) => note !== false),
  };
}

export function detailLines(pair: GatePair): string[] {
  const settling = pair.checks.flatMap((check) => (check.name === "pass rate" && check.to_settle) || []);
  return [
    ...confoundLines(pair),
    ...flippedLines(pair.flipped, "The candidate", "The baseline"),
    ...settling.map((it) => settlingLine(it, "a distance to the limit")),
  ];
}

export function checkSentence(check: Check, pair: GatePair, margin: number): string {
  return check.name === "pass rate" ? passRateSentence(check, pair, margin) : limitSentence(check);
}

function passRateSentence(check: PassRateCheck, { candidate, baseline }: GatePair, margin: number): string {
  const { verdict, difference, withheld, early_stop, tasks } = check;
  if (early_stop) return `The run was stopped early, once decided. ${early_stop.sentence}`;
  if (withheld || !difference) {
    const range = `${points(withheld?.lowest ?? -1)} to ${points(withheld?.highest ?? 1)} points`;
    return `The verdict on ${candidate.label} depends on the missing trials, which put its change in pass rate anywhere from ${range}.`;
  }
  const finding = { pass: "is not", fail: "is", inconclusive: "may or may not be" }[verdict];
  const evidence = `the change is ${formatDifference(difference)} on ${counted(tasks, "task")}`;
  return `${candidate.label} ${finding} more than ${pointsApart(margin)} below ${baseline.label}: ${evidence}.`;
}

function limitSentence({ name, verdict, limit, ratio, lack }: LimitCheck): string {
  const finding = { pass: "is within", fail: "is over", inconclusive: "may or may not be within" }[verdict];
  return `Its ${name} per trial ${finding} the limit of ${points(limit)}%: ${ratio ? formatChange(ratio) : lack}.`;
}

function changeOf(check: Check): string {
  if (check.name === "pass rate") return check.difference ? formatDifference(check.difference) : "no data";
  return check.ratio ? formatChange(check.ratio) : `${check.lack}`;
}

function formatChange({ estimate, low, high }: Ratio): string {
  return `${points(estimate - 1)}% (${points(low - 1)} ${high === null ? "or more" : `to ${points(high - 1)}`})`;
}
