import type { Section } from "../analysis/answer.ts";
import { efficiencyNotes, efficiencySection, efficiencySentence } from "../analysis/cost/efficiency-wording.ts";
import { type CellCost, type CostReport, type Repricing, reportCost, type Statement } from "../analysis/cost/report.ts";
import { type Breakdown, LINE_KINDS, type Line } from "../analysis/cost/statement.ts";
import { costHeadline, costNotes, formatCostPerSuccess, termsInWords } from "../analysis/cost/wording.ts";
import { capitalised } from "../analysis/formats.ts";
import { cellHeading, formatBill, isLowerBound } from "../analysis/wording.ts";
import { exactSum, formatMoney, parseCurrency } from "../billing/money.ts";
import { InputError } from "../support/errors.ts";
import { groupBy } from "../support/group.ts";
import { checked, keyword } from "../support/schema.ts";
import { type FormatFlags, printAnswer } from "./answer.ts";
import { instantFlag } from "./flags/values.ts";

export type CostFlags = Partial<Record<"window" | "at" | "tariff" | "currency", string>> & FormatFlags;

export async function printCost(runs: string[], flags: CostFlags): Promise<void> {
  const asked = repricingOf(flags);
  const report = await reportCost(runs, asked);
  const repriced = asked && report.repriced[0];
  const terms = repriced ? `repriced ${termsInWords(repriced)}` : "as billed";
  const { efficiency } = report;
  // Only requests can be repriced, and an imported run has none.
  const hasRequests = report.billed.bill.requests > 0;
  const answer = {
    headline: [...costHeadline(report).split("\n"), ...efficiencySentence(efficiency.billed)],
    sections: [
      cellTable(report, asked !== undefined),
      ...efficiencySection(efficiency.billed, "as billed"),
      ...efficiencySection(efficiency.repriced ?? [], terms),
      ...itemisedTable(repriced ?? report.billed, report, terms),
    ],
    notes: [...costNotes(report), ...efficiencyNotes(efficiency.billed, !asked && hasRequests)],
  };
  printAnswer(answer, report, flags);
}

function repricingOf({ window, at, tariff, currency }: CostFlags): Repricing | undefined {
  if (currency !== undefined && tariff === undefined) {
    throw new InputError("--currency picks one of the price lists of --tariff. Currencies are never converted.");
  }
  if ((window ?? at ?? tariff) === undefined) return undefined;
  return {
    window: checked(keyword(["peak", "off-peak"]).optional(), window, () => "--window"),
    at: at === undefined ? undefined : instantFlag(at),
    tariff:
      tariff === undefined
        ? undefined
        : { name: tariff, currency: currency === undefined ? undefined : parseCurrency(currency) },
  };
}

/** Each part of a statement, under its name. */
function partsOf(
  { cells, unassigned, judging, ...total }: Statement,
  { runs }: CostReport,
): [string[], Breakdown | CellCost][] {
  const parts = cells.map((cell): [string[], Breakdown] => [
    [...cellHeading(cell), ...(runs.length > 1 ? [`  in ${cell.run}`] : [])],
    cell,
  ]);
  if (judging.bill.requests > 0) parts.push([["Judge"], judging]);
  if (unassigned.bill.requests > 0) parts.push([["Unfinished trials"], unassigned]);
  return parts.length > 1 ? [...parts, [["Total"], total]] : parts;
}

function cellTable(report: CostReport, isAsked: boolean): Section {
  const { billed, repriced } = report;
  const costsOf = (part: Breakdown | CellCost | undefined): string[] => {
    const perSuccess = part && "passed" in part ? formatCostPerSuccess(part) : "";
    return [part ? formatBill(part.bill) : "", perSuccess];
  };
  const others = repriced.map((statement) => partsOf(statement, report));
  const rows = partsOf(billed, report).map(([name, part], index) => [
    name,
    "passed" in part ? `${part.passed} of ${part.passed + part.failed}` : "",
    formatBill(part.faulted),
    ...costsOf(part),
    ...others.flatMap((parts) => costsOf(parts[index]?.[1])),
  ]);
  const headings = ["Bill", ...repriced.map(({ terms }) => (isAsked ? "Repriced" : `All ${terms.window}`))];
  const columns = ["Passed", "On faults", ...headings.flatMap((heading) => [heading, "per success"])];
  return { table: [["Cell", ...columns], ...rows], rightFrom: 1 };
}

function itemisedTable(statement: Statement, report: CostReport, terms: string): Section[] {
  const kinds = LINE_KINDS.filter((kind) => statement.lines.some((line) => line.kind === kind));
  if (kinds.length === 0) return [];
  const amountOf = (lines: Line[]): string =>
    lines[0] ? formatMoney(exactSum(lines.map(({ cost }) => cost)).toFixed(), lines[0].currency) : "";
  const rows = partsOf(statement, report).flatMap(([name, { lines, bill }]) => {
    const windows = groupBy(lines, (line) => [line.currency, line.tariff_window]);
    const amounts = kinds.map((kind) => windows.map((group) => amountOf(group.filter((line) => line.kind === kind))));
    const names = windows.map(([line]) => line.tariff_window ?? "unknown");
    const totals = windows.map((group) => (isLowerBound(bill) ? "≥ " : "") + amountOf(group));
    return windows.length > 0 ? [[name, names, ...amounts, totals]] : [];
  });
  const title = capitalised(terms);
  return [{ title, table: [["Cell", "Window", ...kinds, "Together"], ...rows], rightFrom: 2 }];
}
