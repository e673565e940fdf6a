import { formatMoney } from "../../billing/money.ts";
import type { Bill } from "../bill.ts";
import { counted } from "../formats.ts";
import { sum } from "../stats/moments.ts";
import { formatBill, importedCaveat, unmeteredCaveat } from "../wording.ts";
import type { CellCost, CostReport, Repriced, Statement } from "./report.ts";

export function formatCostPerSuccess({ cost_per_success: cost, passed, failed }: CellCost): string {
  if (passed === 0) return failed === 0 ? "no data" : "no successes";
  if (!cost) return "unknown";
  return cost.currency ? `${cost.is_lower_bound ? "≥ " : ""}${formatMoney(cost.amount, cost.currency)}` : "none";
}

export function termsInWords({ terms: { window, at, tariff } }: Repriced): string {
  const parts = [tariff && `at the tariff of ${tariff}`, at && `as of ${at}`, window && `all ${window}`];
  return parts.filter(Boolean).join(", ");
}

/** The answer in plain words: what was paid, and what it would have been. */
export function costHeadline({ runs, billed, repriced }: CostReport): string {
  const subject = runs.length === 1 ? `The run ${runs[0]}` : `The ${runs.length} runs`;
  const isUsed = (bill: Bill): boolean => Boolean(bill.requests || bill.imported || bill.unmetered_attempts);
  if (!isUsed(billed.bill)) return `${subject} made no model request, so there is no bill.`;
  const isScripted = isUsed(billed.scripted);
  const isMixed = isScripted && isUsed(billed.real);
  const amountOf = (statement: Statement): string => inWords(isMixed ? statement.real : statement.bill);

  const { requests, imported, unmetered_attempts } = billed.real;
  const bought = [
    requests > 0 && counted(requests, "request"),
    imported && counted(imported.attempts, "imported attempt"),
    unmetered_attempts && counted(unmetered_attempts, "unmetered attempt"),
  ];
  let paid = `${subject} cost ${amountOf(billed)} for ${bought.filter(Boolean).join(" and ")}`;
  if (isMixed) paid += ", leaving out the scripted ones, which cost no money";
  else if (isScripted) paid = `${subject} used a scripted model and cost no money: the meter reads ${amountOf(billed)}`;
  const others = repriced.map((it) => `${amountOf(it)} ${termsInWords(it)}`);
  return others.length > 0 ? `${paid}.\nThat would be ${others.join(", or ")}.` : `${paid}.`;
}

function inWords(bill: Bill): string {
  const text = formatBill(bill);
  return { none: "nothing", unknown: "an unknown amount" }[text] ?? text.replace("≥", "at least");
}

/** What a reader must know before trusting the figures. */
export function costNotes({ billed, repriced, warnings }: CostReport): string[] {
  const { bill, faulted, unfinished, reported, unexplained, most_unbilled } = billed;
  const requests = (part: Bill): string => `${counted(part.requests, "request")} (${formatBill(part)})`;
  const faults = sum(billed.cells.map((cell) => cell.faulted_attempts));
  const ceiling = most_unbilled?.map((it) => formatMoney(it.amount, it.currency)).join(" + ");
  const straddling = (part: Bill): string =>
    `${requests(part)} ran across a change of rates: priced at the end that the tariff's billed_at names.`;
  return [
    !!bill.imported && importedCaveat(bill.imported),
    !!bill.imported &&
      repriced.length > 0 &&
      "Imported attempts have no requests to reprice, so they count as unknown there.",
    !!bill.unmetered_attempts && unmeteredCaveat(bill.unmetered_attempts),
    faults > 0 &&
      `Spent on ${counted(faults, "faulted attempt")}: ${formatBill(faulted)}.${faulted.charges.length > 0 ? " It is in the bill, and not in the cost per success." : ""}`,
    unfinished.requests > 0 &&
      `${requests(unfinished)} of attempts that were stopped or are still running: in the bill, and not in the cost per success.`,
    billed.judge.requests > 0 &&
      `MODEL-GRADED: the judge made ${requests(billed.judge)}: in the bill at its own tariff, and not in the cost per success.`,
    bill.incomplete_requests > 0 &&
      `${counted(bill.incomplete_requests, "request")} with no final usage: figures marked ≥ are lower bounds.`,
    bill.unpriced_requests > 0 && `${counted(bill.unpriced_requests, "request")} with no price: cost unknown.`,
    !!ceiling && `Requests of unknown cost add at most ${ceiling} to the bill.`,
    reported.requests > 0 && `${requests(reported)} billed at the provider's reported cost, which is not itemised.`,
    unexplained.requests > 0 &&
      `${requests(unexplained)} recorded at a cost that no tariff in run.json explains: not itemised.`,
    billed.straddling.requests > 0 && straddling(billed.straddling),
    ...repriced.flatMap((it) => {
      const listed = reported.requests - it.reported.requests;
      const notes = [
        listed > 0 && `list prices replace the reported cost of ${counted(listed, "request")}.`,
        it.bill.unpriced_requests !== bill.unpriced_requests &&
          it.bill.unpriced_requests > 0 &&
          `no rate is known for ${counted(it.bill.unpriced_requests, "request")}.`,
        it.straddling.requests > 0 && straddling(it.straddling),
      ];
      return notes.map((note) => note && `Repriced ${termsInWords(it)}: ${note}`);
    }),
    repriced.some((it) => it.terms.tariff) &&
      "Repricing keeps the token counts. Another model would count, cache and answer differently.",
    bill.charges.length > 1 && "Currencies are never converted. --tariff puts every cell on one price list.",
    ...warnings,
    billed.scripted.requests > 0 &&
      `SCRIPTED: ${requests(billed.scripted)} went to a scripted model. They say nothing about a real one, and cost no money.`,
  ].filter((note) => typeof note === "string");
}
