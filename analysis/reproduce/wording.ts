import { type Answer, type Section, tableOf } from "../answer.ts";
import { counted, percent } from "../formats.ts";
import { missingSection, pointsApart, provenanceNotes, SCORE_COLUMNS } from "../verdict-wording.ts";
import { formatPassRate, markedLabel, scriptedLines } from "../wording.ts";
import type { Claim } from "./claim.ts";
import type { Departure } from "./departures.ts";
import type { Reproduction } from "./judge.ts";

const EFFECTS = { blocks: "not comparable", noted: "may matter", unchecked: "unchecked" };

export function reproductionInWords(reproduction: Reproduction): Answer {
  const { verdict, claim, margin, cell, measured, repeats_to_settle, departures } = reproduction;
  const kinds = (weight: Departure["weight"]): string => kindsOf(departures, weight);
  const scores = tableOf([cell], {
    Cell: markedLabel,
    "On this suite (90%)": () => (measured ? formatPassRate(measured) : "no data"),
    Passed: SCORE_COLUMNS.Passed,
    Claimed: () => `${percent(claim.score)}% ± ${pointsApart(margin)}`,
  });
  const reservations = [
    kinds("noted") && `It departs from the claim in ${kinds("noted")}.`,
    kinds("unchecked") && `Not checked: ${kinds("unchecked")}.`,
  ];
  return {
    headline: [
      sentenceOf(reproduction),
      verdict === "not comparable" ? "" : reservations.filter(Boolean).join(" "),
      repeats_to_settle
        ? `About ${counted(repeats_to_settle, "repeat")} in all should settle it: -k ${repeats_to_settle}.`
        : "",
      ...scriptedLines([cell]),
    ].filter(Boolean),
    sections: [{ table: scores }, ...departureSection(departures), ...missingSection([cell])],
    notes: [
      `Source: ${claim.source}`,
      ...(claim.note ? [claim.note] : []),
      claim.standard_error
        ? `The interval takes in the claim's standard error of ${pointsApart(claim.standard_error)}.`
        : "The claimed score is taken as exact, since it comes with no error.",
      ...provenanceNotes([cell], []),
    ],
  };
}

export function claimInWords({ score, suite }: Claim): string {
  return `${percent(score)}% on ${[suite.name, suite.version].filter(Boolean).join(" ")}`;
}

export function kindsOf(departures: Departure[], weight: Departure["weight"]): string {
  return [...new Set(departures.filter((it) => it.weight === weight).map(({ kind }) => kind))].join(", ");
}

export function departureSection(departures: Departure[]): Section[] {
  const table = tableOf(departures, {
    "Set-up": ({ kind }) => kind,
    Claim: ({ claim }) => claim,
    Run: ({ run }) => run,
    Effect: ({ weight }) => EFFECTS[weight],
  });
  return departures.length > 0 ? [{ title: "Departures from the claim", table }] : [];
}

function sentenceOf({ verdict, claim, margin, cell, measured, is_withheld, departures }: Reproduction): string {
  const claimed = `the claimed ${claimInWords(claim)}`;
  if (verdict === "not comparable") {
    return `Not comparable with ${claimed}: the run differs in ${kindsOf(departures, "blocks")}.`;
  }
  if (is_withheld || !measured) {
    const range = `${percent(cell.coverage.missing_as_fails)}% to ${percent(cell.coverage.missing_as_passes)}%`;
    return `Inconclusive: the missing trials put the score anywhere from ${range}, against ${claimed}.`;
  }
  const [score, apart] = [formatPassRate(measured), pointsApart(margin)];
  if (verdict === "reproduced") return `Reproduced: ${score} is within ${apart} of ${claimed}.`;
  if (verdict === "inconclusive") return `Inconclusive: ${score} may or may not be within ${apart} of ${claimed}.`;
  return `Not reproduced: ${score} is more than ${apart} ${measured.estimate < claim.score ? "below" : "above"} ${claimed}.`;
}
