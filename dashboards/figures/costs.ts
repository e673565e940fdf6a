import type { Overhead } from "../../analysis/cost/overhead.ts";
import type { Line } from "../../analysis/cost/statement.ts";
import { formatCount, percent } from "../../analysis/formats.ts";
import { sum } from "../../analysis/stats/moments.ts";
import { formatBill } from "../../analysis/wording.ts";
import { formatMoney } from "../../billing/money.ts";
import { groupBy } from "../../support/group.ts";
import type { CostView } from "../dashboard.ts";
import { type ShownCell, withCells } from "../shown-cells.ts";
import { type Chart, type Figure, finished, percentChannel, sentences } from "./figure.ts";
import { moneyChannel } from "./money-axis.ts";
import { barChart } from "./rows.ts";

const KINDS: [name: string, kind: RegExp][] = [
  ["Uncached input", /^input$/],
  ["Cache reads", /^cache_read$/],
  ["Cache writes", /^cache_write/],
  ["Output", /^output$/],
  ["Not itemised", /^unitemised$/],
];

export function termsOf({ window }: CostView): string {
  return window ? `all ${window}` : "as billed";
}

/** A figure's files say which terms they are on. */
export function nameOn(name: string, { window }: CostView): string {
  return window ? `${name}-all-${window}` : name;
}

export function billByKind(cells: ShownCell[], view: CostView): Figure {
  const about = { name: nameOn("token-kinds", view), heading: "Bill by token kind" };
  const amountOf = (lines: Line[]): number => sum(lines.map(({ cost }) => Number(cost)));
  const bills = withCells(cells, view.cells)
    .flatMap(({ cell, row }) => groupBy(row.lines, (it) => [it.currency]).map((lines) => ({ cell, row, lines })))
    .filter(({ lines }) => amountOf(lines) > 0)
    .sort((a, b) => amountOf(b.lines) - amountOf(a.lines));
  if (bills.length === 0) return { ...about, caption: `No cell has a known bill, ${termsOf(view)}.`, charts: [] };

  const isSum = ({ kind }: Line): boolean => kind === "unitemised";
  const hasKinds = !bills.every(({ lines }) => lines.every(isSum));
  const charts = groupBy(bills, ({ lines }) => [lines[0].currency]).map((own): Chart => {
    const { currency } = own[0].lines[0];
    const rows = own.map(({ cell, row: { bill }, lines }) => ({
      label: cell.label,
      figures: formatBill({ ...bill, charges: bill.charges.filter((it) => it.currency === currency) }),
      parts: KINDS.map(([, kind]) => {
        const size = amountOf(lines.filter((line) => kind.test(line.kind)));
        return { size, words: `${formatMoney(size, currency)}, ${percent(size / amountOf(lines))}%` };
      }),
    }));
    const x = moneyChannel(`Bill, ${termsOf(view)} (${currency})`);
    const shown = own.map(({ cell }) => cell);
    return (canvas) => {
      const { series, faint } = canvas.theme;
      const colors = [series[0], series[2], series[3], series[1], hasKinds ? faint : series[0]];
      const kinds = KINDS.map(([name], index) => ({ name: hasKinds ? name : "", color: colors[index] ?? faint }));
      return finished(barChart(rows, kinds, x, canvas), shown, canvas);
    };
  });
  const caption = sentences(
    `Each cell's whole bill, ${termsOf(view)}, retries included.`,
    bills.some(({ lines }) => lines.some(isSum)) && "A cost that was reported as one sum is not itemised.",
  );
  return { ...about, ...(!hasKinds && { heading: "Bill by cell" }), caption, charts };
}

export function cacheHits(cells: ShownCell[]): Figure {
  const about = { name: "cache-hits", heading: "Cache hit rate" };
  const known = cells.filter(({ tokens }) => tokens.cache_hit_rate !== null);
  if (known.length === 0) return { ...about, caption: "No cell reports its cache reads.", charts: [] };
  const rows = known
    .map(({ label, tokens }) => ({ label, size: tokens.cache_hit_rate ?? 0 }))
    .sort((a, b) => b.size - a.size)
    .map(({ label, size }) => ({ label, figures: `${percent(size)}%`, parts: [{ size, words: `${percent(size)}%` }] }));
  const x = percentChannel("Share of input read from the cache");
  const chart: Chart = (canvas) =>
    finished(barChart(rows, [{ name: "", color: canvas.theme.series[0] }], x, canvas), known, canvas);
  return { ...about, caption: "The share of all input tokens that the provider read from its cache.", charts: [chart] };
}

export function overheads(cells: ShownCell[], found: Overhead[]): Figure {
  const about = { name: "overhead", heading: "The harness's share of a request" };
  const known = withCells(cells, found);
  if (known.length === 0) return { ...about, caption: "It takes requests that the gateway recorded.", charts: [] };
  const tokens = (size: number): string => `${formatCount(Math.round(size))} tokens`;
  const rows = known
    .map(({ cell, row }) => ({ cell, row, own: row.prompt_tokens + row.tool_tokens }))
    .sort((a, b) => b.own - a.own)
    .map(({ cell, row: { request_tokens, prompt_tokens, tool_tokens }, own }) => ({
      label: cell.label,
      figures: `about ${Math.round((100 * own) / request_tokens)}% of ${tokens(request_tokens)}`,
      parts: [prompt_tokens, tool_tokens, request_tokens - own].map((size) => ({
        size,
        words: `about ${tokens(size)}`,
      })),
    }));
  const x = { type: "quantitative", axis: { title: "Input tokens of the mean request", format: ",d", tickCount: 5 } };
  const shown = known.map(({ cell }) => cell);
  const key =
    "Totals are the provider's counts. Their division is an estimate, by bytes, from up to five first requests.";
  const chart: Chart = (canvas) => {
    const { series, faint } = canvas.theme;
    const parts = [
      { name: "System prompt", color: series[0] },
      { name: "Tool definitions", color: series[1] ?? faint },
      { name: "Task and conversation", color: faint },
    ];
    return finished(barChart(rows, parts, x, canvas), shown, canvas, key);
  };
  const caption =
    "The harness sends its own prompt and tools with every request. What it puts in a user message counts as conversation.";
  return { ...about, caption, charts: [chart] };
}
