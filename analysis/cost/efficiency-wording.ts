import { formatMoney } from "../../billing/money.ts";
import { type Section, tableOf } from "../answer.ts";
import { counted, someOf } from "../formats.ts";
import type { Ratio } from "../stats/ratio.ts";
import { formatPassRate, markedLabel } from "../wording.ts";
import type { Efficiency } from "./efficiency.ts";

const FIGURE = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

function withRange({ estimate, low, high }: Ratio, format: (value: number) => string, mark = ""): string[] {
  return [mark + format(estimate), high === null ? `${format(low)} or more` : `${format(low)} to ${format(high)}`];
}

const moneyOf =
  ({ currency }: Efficiency) =>
  (amount: number): string =>
    formatMoney(amount, currency ?? "");

/** Which cell's successes are cheapest, when they can all be set against each other. */
export function efficiencySentence(cells: Efficiency[]): string[] {
  const paying = cells.filter((it) => it.model !== "none" && it.pass_rate?.estimate);
  const [cell] = paying.toSorted((a, b) => (a.cost_per_success?.estimate ?? 0) - (b.cost_per_success?.estimate ?? 0));
  const arePeers = paying.filter((it) => it.shared_successes?.against !== undefined).length === paying.length - 1;
  if (!cell?.cost_per_success || cell.is_lower_bound || !arePeers) return [];
  const most = cell.cost_per_success_bounds?.highest ?? 0;
  if (paying.some((it) => it !== cell && (it.cost_per_success_bounds?.lowest ?? 0) < most)) {
    return ["No verdict on which cell's successes cost least: it depends on the missing trials."];
  }
  const [amount, range] = withRange(cell.cost_per_success, moneyOf(cell));
  const subject = paying.length > 1 ? "costs least" : `costs ${amount}`;
  const high = cell.cost_per_success.high ?? Number.POSITIVE_INFINITY;
  const close = paying.filter((it) => it !== cell && it.cost_per_success && it.cost_per_success.low <= high);
  return [
    `A success ${subject} with ${markedLabel(cell)}${paying.length > 1 ? `: ${amount}` : ""} (95% interval ${range}).`,
    ...(close.length > 0
      ? [`That goes by the estimates: its interval overlaps that of ${someOf(close.map((it) => markedLabel(it)))}.`]
      : []),
  ];
}

/** No section when no cell has a cost per success. */
export function efficiencySection(cells: Efficiency[], terms: string): Section[] {
  const paying = cells.filter((it) => it.model !== "none");
  if (!paying.some((it) => it.cost_per_success)) return [];
  const [currency, another] = new Set(paying.flatMap((it) => it.currency ?? []));
  const table = tableOf(paying, {
    Cell: markedLabel,
    "Pass rate": ({ pass_rate }) => (pass_rate ? formatPassRate(pass_rate) : "no data"),
    "Per success": (it) => {
      if (it.cost_per_success) return withRange(it.cost_per_success, moneyOf(it), it.is_lower_bound ? "≥ " : "");
      return it.pass_rate?.estimate === 0 ? "no successes" : "unknown";
    },
    [`Score per ${another ? "unit" : currency}`]: ({ score_per_unit: score, is_lower_bound }) =>
      score ? withRange(score, FIGURE.format, is_lower_bound ? "≤ " : "") : undefined,
    "On shared successes": sharedLines,
    "Pareto front": ({ is_on_front }) => (is_on_front === null ? undefined : is_on_front ? "yes" : "no"),
  });
  return [{ title: `What the money buys, ${terms}, with 95% intervals`, table }];
}

function sharedLines(cell: Efficiency): string[] | undefined {
  if (!cell.shared_successes) return undefined;
  const { against, tasks, cost, other_cost, ratio } = cell.shared_successes;
  const [times, range] = withRange(ratio, FIGURE.format, cell.is_lower_bound ? "≥ " : "");
  const money = moneyOf(cell);
  return [`${times} × ${against} (${range})`, `${money(cost)} against ${money(other_cost)}, ${counted(tasks, "task")}`];
}

export function efficiencyNotes(cells: Efficiency[], suggestsRepricing = false): string[] {
  if (!cells.some((it) => it.is_on_front !== null)) return [];
  return [
    "Shared successes are the tasks that both cells solved, which tend to be easy. The Pareto front goes by the estimates alone.",
    ...(suggestsRepricing
      ? ["To set the cells against each other at one tariff, add --tariff MODEL --window off-peak."]
      : []),
  ];
}
