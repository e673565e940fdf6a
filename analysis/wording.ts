// The summary in words. The terminal and the report both print these, so they cannot disagree.
import { formatMoney } from "../billing/money.ts";
import type { Cell } from "../results/record.ts";
import { contextOf } from "../results/tokens.ts";
import type { Bill, ImportedCounts } from "./bill.ts";
import type { Counts } from "./cells.ts";
import { unfinished } from "./cells.ts";
import { counted, formatCount, formatDuration, percent } from "./formats.ts";
import type { Interval } from "./stats/intervals.ts";
import type { CellSummary, Summary } from "./summary.ts";

/** The five columns. Unless it is a list, each gives its main figure and then the lines that qualify it. */
export const FIVE_COLUMNS: { heading: string; lines: (cell: CellSummary) => string[]; isList?: true }[] = [
  { heading: "Pass rate (95%)", lines: passRateLines },
  { heading: "Bill", lines: (cell) => [formatBill(cell.bill), ...windowLines(cell.bill)] },
  { heading: "Tokens", lines: tokenLines },
  { heading: "Median trial", lines: timeLines },
  { heading: "Failures", lines: failureLines, isList: true },
];

/** A cell's name, the part that matters most first. */
export function nameLines({ model, harness, profile, run, translated }: CellSummary, { runs }: Summary): string[] {
  const name = model === "none" ? [harness, `no model · ${profile}`] : [model, `${harness} · ${profile}`];
  return [...name, ...(translated ? ["translated"] : []), ...(runs.length > 1 ? [`in ${run}`] : [])];
}

export function markedLabel({ label, scripted }: { label: string; scripted: boolean }): string {
  return scripted ? `${label} [scripted]` : label;
}

/** A cell's name at the head of a row. */
export function cellHeading({ model, harness, profile, scripted }: Cell & { scripted: boolean }): string[] {
  return [markedLabel({ label: model, scripted }), `  ${harness} · ${profile}`];
}

export function labelInWords({ label, status }: { label: string; status: string | undefined }): string {
  return status === "error" ? `${label} (error)` : label;
}

/** Says which results come from no real model, or nothing when none does. */
export function scriptedWarning({ cells }: { cells: { model: string; scripted: boolean }[] }): string | undefined {
  if (!cells.some((cell) => cell.scripted)) return undefined;
  const hasRealModel = cells.some((cell) => !cell.scripted && cell.model !== "none");
  const subject = hasRealModel ? "The cells marked scripted" : "These results";
  return `${subject} come from a scripted model. They say nothing about a real one, and cost no money.`;
}

const MODEL_GRADED = "MODEL-GRADED: a judge model gave some of these grades, and a judge can be wrong.";

export function scriptedLines(cells: { model: string; scripted: boolean; model_graded?: boolean }[]): string[] {
  const warning = scriptedWarning({ cells });
  const isJudged = cells.some((cell) => cell.model_graded);
  return [...(warning ? [`SCRIPTED: ${warning}`] : []), ...(isJudged ? [MODEL_GRADED] : [])];
}

/** What a reader must know before trusting the figures. */
export function caveats(summary: Summary): string[] {
  const { bill, scripted_bill, unassigned_bill: unassigned, errors } = summary;
  const incomplete = bill.incomplete_requests + scripted_bill.incomplete_requests;
  const unpriced = bill.unpriced_requests + scripted_bill.unpriced_requests;
  const isUneven = summary.cells.some(
    ({ pass_rate, passed, failed }) => pass_rate && percent(pass_rate.estimate) !== percent(passed / (passed + failed)),
  );
  return [
    !summary.same_tasks && "These runs differ in their tasks, so their pass rates do not measure the same thing.",
    summary.cells.some((cell) => cell.translated) &&
      "In a translated cell the harness and the model spoke different protocols, and the gateway converted.",
    bill.imported !== undefined && importedCaveat(bill.imported),
    bill.unmetered_attempts !== undefined && unmeteredCaveat(bill.unmetered_attempts),
    errors > 0 && `${counted(errors, "trial")} ended in an error: missing data, left out of the pass rates.`,
    unfinished(summary) > 0 &&
      (bill.imported
        ? `${counted(unfinished(summary), "trial")} missing from the full grid of cells and tasks.`
        : `${counted(unfinished(summary), "planned trial")} not finished.`),
    isUneven && "A pass rate weighs every task alike, so with trials missing it is not the share of trials passed.",
    incomplete > 0 && `${counted(incomplete, "request")} with no recorded usage: figures marked ≥ are lower bounds.`,
    unpriced > 0 && `${counted(unpriced, "request")} to a model with no price: cost unknown.`,
    summary.judge_bill.requests > 0 &&
      `The judge made ${counted(summary.judge_bill.requests, "request")} (${formatBill(summary.judge_bill)}): in the total, but in no cell.`,
    summary.judge_scripted && "SCRIPTED: the judge was a scripted model. Its grades say nothing, and cost no money.",
    unassigned.requests > 0 &&
      `${counted(unassigned.requests, "request")} of unfinished trials (bill: ${formatBill(unassigned)}): in the total, but in no cell.`,
  ].filter((note) => note !== false);
}

export function importedCaveat({ attempts, without_cost }: ImportedCounts): string {
  const gap = without_cost > 0 ? ` It gives no cost for ${formatCount(without_cost)} of them.` : "";
  return `${counted(attempts, "attempt")} imported: cost and tokens are the source's own report, not metered.${gap}`;
}

export function unmeteredCaveat(attempts: number): string {
  return `${counted(attempts, "attempt")} unmetered: cost, tokens and turns are unknown, and the model is the harness's word.`;
}

export function totalsLine(summary: Summary): string {
  const graded = `${formatCount(summary.passed + summary.failed)} of ${counted(summary.planned, "trial")} graded`;
  const unpaid =
    summary.scripted || summary.judge_scripted ? ` Scripted, so not paid: ${formatBill(summary.scripted_bill)}.` : "";
  return `${graded}, ${formatCount(summary.passed)} passed. Total bill: ${formatBill(summary.bill)}.${unpaid}`;
}

export function isLowerBound({
  unpriced_requests,
  incomplete_requests,
  imported,
  unmetered_attempts = 0,
}: Bill): boolean {
  return unpriced_requests + incomplete_requests + unmetered_attempts + (imported?.without_cost ?? 0) > 0;
}

export function formatBill(bill: Bill): string {
  const { charges } = bill;
  const isPartial = isLowerBound(bill);
  if (isPartial && charges.every((it) => it.total === "0")) return "unknown";
  if (charges.length === 0) return "none";
  return (isPartial ? "≥ " : "") + charges.map((it) => formatMoney(it.total, it.currency)).join(" + ");
}

export function formatPassRate({ estimate, low, high }: Interval): string {
  return `${percent(estimate)}% (${percent(low)}–${percent(high)})`;
}

/** A line when some planned trial has no grade, and otherwise none. */
export function formatCoverage({ passed, failed, planned }: Counts): string[] {
  return passed + failed < planned ? [`${formatCount(passed + failed)} of ${formatCount(planned)} graded`] : [];
}

function passRateLines(cell: CellSummary): string[] {
  const { pass_rate, passed, failed } = cell;
  if (!pass_rate) return ["no data", ...formatCoverage(cell)];
  const share = `${formatCount(passed)} of ${formatCount(passed + failed)} passed`;
  return [formatPassRate(pass_rate), share, ...formatCoverage(cell)];
}

function windowLines({ charges, imported, unmetered_attempts }: Bill): string[] {
  if (unmetered_attempts) return ["unmetered"];
  if (imported) return charges.length > 0 ? ["as reported"] : [];
  return charges.flatMap(({ currency, peak, off_peak }) => [
    ...(peak === "0" ? [] : [`${formatMoney(peak, currency)} peak`]),
    ...(off_peak === "0" ? [] : [`${formatMoney(off_peak, currency)} off-peak`]),
  ]);
}

function tokenLines({ tokens, bill }: CellSummary): string[] {
  const { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cache_hit_rate } = tokens;
  const isPartial =
    bill.incomplete_requests + (bill.unmetered_attempts ?? 0) + (bill.imported?.without_tokens ?? 0) > 0;
  if (!input_tokens && !cache_read_tokens && !cache_write_tokens && !output_tokens) {
    return [isPartial ? "unknown" : "none"];
  }
  const short = (count: number | null): string =>
    count?.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }) ?? "?";
  return [
    `${isPartial ? "≥ " : ""}${short(contextOf(tokens))} in, ${short(output_tokens)} out`,
    cache_hit_rate === null ? "cache hits unknown" : `${percent(cache_hit_rate)}% cache hits`,
  ];
}

function timeLines({ median_wall_ms, median_turns, with_wall_ms, with_turns, passed, failed }: CellSummary): string[] {
  const over = (known: number): string =>
    known < passed + failed ? ` (known for ${formatCount(known)} of ${formatCount(passed + failed)})` : "";
  const time = median_wall_ms === null ? "no data" : formatDuration(median_wall_ms) + over(with_wall_ms);
  return median_turns === null ? [time] : [time, counted(median_turns, "turn") + over(with_turns)];
}

function failureLines({ labels, pass_rate }: CellSummary): string[] {
  if (labels.length === 0) return [pass_rate ? "none" : "no data"];
  return labels.map((it) => `${formatCount(it.trials)} ${labelInWords(it)}`);
}
