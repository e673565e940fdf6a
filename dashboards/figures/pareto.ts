import { byEffort } from "../../analysis/compare/curves.ts";
import type { Efficiency } from "../../analysis/cost/efficiency.ts";
import { someOf } from "../../analysis/formats.ts";
import type { PassRate } from "../../analysis/pass-rate.ts";
import type { Ratio } from "../../analysis/stats/ratio.ts";
import { formatPassRate } from "../../analysis/wording.ts";
import { formatMoney } from "../../billing/money.ts";
import { groupBy } from "../../support/group.ts";
import { type ShownCell, withCells } from "../shown-cells.ts";
import {
  type Chart,
  type Figure,
  finished,
  isNarrow,
  literal,
  NOTHING_GRADED,
  named,
  type Part,
  SHAPES,
  sentences,
  seriesChannel,
  TIP,
} from "./figure.ts";
import { closeUp } from "./lines.ts";
import { moneyScale } from "./money-axis.ts";
import { type Point, placeLabels } from "./place-labels.ts";
import { fittedApart } from "./text.ts";

interface Priced {
  cell: ShownCell;
  row: Efficiency;
  rate: PassRate;
  cost: Ratio;
}

/** With more cells, every name and interval would hide the points. */
const FEW = 12;

export function pareto(cells: ShownCell[], efficiency: Efficiency[]): Figure {
  const about = { name: "pareto", heading: "Pass rate against cost per success" };
  const paying = cells.filter((cell) => cell.model !== "none" && cell.pass_rate);
  const priced = withCells(paying, efficiency).flatMap(({ cell, row }): Priced[] =>
    row.pass_rate && row.cost_per_success ? [{ cell, row, rate: row.pass_rate, cost: row.cost_per_success }] : [],
  );
  if (priced.length === 0) {
    const isGraded = cells.some((cell) => cell.pass_rate);
    return { ...about, caption: isGraded ? "No cell has a known cost per success." : NOTHING_GRADED, charts: [] };
  }
  if (cells.length === 1) return { ...about, caption: "It takes two cells.", charts: [] };
  const byCurrency = groupBy(priced, ({ row }) => [row.currency]);

  const unsolved = paying.filter((cell) => cell.passed === 0);
  const unknown = paying.filter((cell) => cell.passed > 0 && !priced.some((it) => it.cell === cell));
  const namesOf = (some: ShownCell[]): string => someOf(some.map(({ label }) => label));
  const caption = sentences(
    "As billed, failures included. Up and to the left is better.",
    byCurrency.some((own) => frontsOf(own).flat().length > 0) &&
      "On the Pareto front, no other cell is both cheaper and better, going by the estimates.",
  );
  const leftOut = sentences(
    unsolved.length > 0 && `Not shown, with no success: ${namesOf(unsolved)}.`,
    unknown.length > 0 && `Not shown, with some cost unknown: ${namesOf(unknown)}.`,
  );
  return { ...about, caption, charts: byCurrency.map((own) => scatter(own, priced, leftOut)) };
}

/** Cheapest first, for each set of cells that the analysis set against each other. */
function frontsOf(priced: Priced[]): Priced[][] {
  const peers = groupBy(priced, ({ row }) => [row.scripted, row.shared_successes?.against ?? row.label]);
  return peers.map((own) =>
    own
      .filter(({ row, rate, cost }) => {
        const isBeaten = own.some((it) => it.rate.estimate >= rate.estimate && it.cost.estimate < cost.estimate);
        return row.is_on_front ?? (own.length > 1 && !isBeaten);
      })
      .sort((a, b) => a.cost.estimate - b.cost.estimate),
  );
}

/** Colour and shape follow the first axis that has several values, and few enough to tell apart. */
function seriesOf(priced: Priced[]): { names: string[]; of: (cell: ShownCell) => number } {
  for (const axis of ["harness", "model", "profile", "run"] as const) {
    const names = [...new Set(priced.map(({ cell }) => cell[axis]))].sort().sort(byEffort);
    if (names.length > 1 && names.length <= SHAPES.length) return { names, of: (cell) => names.indexOf(cell[axis]) };
  }
  return { names: [""], of: () => 0 };
}

/** Series are chosen over `all` currencies, so that a colour means the same in each chart. */
function scatter(priced: Priced[], all: Priced[], leftOut: string): Chart {
  const isFew = all.length <= FEW;
  const currency = priced[0]?.row.currency ?? "";
  const amounts = priced.map(({ cost }) => cost.estimate);
  const across = moneyScale(amounts, "Cost per success", currency);
  const { bottom, top, channel } = closeUp(
    priced.flatMap(({ rate }) => (isFew ? [rate.low, rate.high] : rate.estimate)),
    // A name goes above its point.
    priced.some(({ rate }) => rate.estimate > 0.95) ? 1.08 : 1,
  );
  const series = seriesOf(all);
  const fronts = frontsOf(priced);
  const key = sentences(
    fronts.flat().length > 0 && "Rings mark the Pareto front.",
    fronts.flat().some(({ row }) => row.is_on_front === null) && "Missing data could change a dashed one.",
    isFew && "Upright lines are 95% intervals.",
    priced.some(({ row }) => row.is_lower_bound) && "† marks a cost that is a lower bound.",
    leftOut,
  );
  const datumOf = ({ cell, row, rate, cost }: Priced): Part => {
    const price = `${row.is_lower_bound ? "≥ " : ""}${formatMoney(cost.estimate, currency)} a success`;
    const tip = `${cell.label}\n${formatPassRate(rate)}\n${price}`;
    return { ...rate, amount: cost.estimate, series: series.of(cell), tip, link: { cell: cell.id } };
  };
  const values = priced.map(datumOf);
  const onFront = fronts.flatMap((own, front) =>
    own.map((it) => ({ ...datumOf(it), front, isSure: !!it.row.is_on_front })),
  );

  const [x, y] = [
    { ...across.channel, field: "amount" },
    { ...channel, field: "estimate" },
  ];

  return (canvas) => {
    const { theme, measure } = canvas;
    const plot = { width: Math.min(960, canvas.width - 72), height: isFew || isNarrow(canvas) ? 340 : 480 };
    const placeOf = ({ cost }: Priced, rate: number): Point => ({
      x: across.share(cost.estimate) * plot.width,
      y: ((top - rate) / (top - bottom)) * plot.height,
    });
    const pointOf = (it: Priced): Point => placeOf(it, it.rate.estimate);
    const intervalOf = (it: Priced): Point[] => [placeOf(it, it.rate.low), placeOf(it, it.rate.high)];
    const toName = [
      ...new Set([...fronts.flat().reverse(), ...(priced.length <= (isNarrow(canvas) ? 4 : FEW) ? priced : [])]),
    ];
    const texts = toName.map(({ cell, row }) => `${cell.label}${row.is_lower_bound ? " †" : ""}`);
    const short = fittedApart(texts, Math.min(360, plot.width * 0.6), measure);
    const wanted = toName.map((it, index) => ({ ...pointOf(it), text: short[index] ?? "" }));
    const labels = placeLabels(
      wanted,
      priced.map(pointOf),
      [...fronts.map((own) => own.map(pointOf)), ...(isFew ? priced.map(intervalOf) : [])],
      plot,
      measure,
    );
    const names = fittedApart(series.names, Math.min(400, plot.width - 40), measure);
    const color = seriesChannel(names, theme.series, canvas, plot.width);
    const shape = seriesChannel(names, SHAPES, canvas, plot.width);
    const layer = [
      {
        data: { values: onFront },
        mark: {
          type: "line",
          strokeDash: [5, 4],
          color: theme.muted,
          strokeWidth: 1.25,
          opacity: 0.7,
          aria: false,
        },
        encoding: { x, y, detail: { field: "front" } },
      },
      {
        data: { values: isFew ? values : [] },
        mark: { type: "rule", strokeWidth: 1.25, opacity: 0.4, aria: false },
        encoding: { x, y: { ...y, field: "low" }, y2: { field: "high" }, color },
      },
      {
        data: { values: labels.filter((it) => it.leader).map((it) => it.leader) },
        mark: { type: "rule", color: theme.muted, strokeWidth: 0.75, aria: false },
        encoding: { x: literal("x"), y: literal("y"), x2: { field: "x2" }, y2: { field: "y2" } },
      },
      {
        data: { values: onFront },
        mark: {
          type: "point",
          size: 300,
          stroke: theme.ink,
          strokeWidth: 1,
          fill: theme.paper,
          opacity: 1,
          aria: false,
        },
        encoding: { x, y, strokeDash: { condition: { test: "datum.isSure", value: [1, 0] }, value: [2, 2] } },
      },
      {
        data: { values },
        mark: { type: "point", filled: true, size: 90, opacity: 1, stroke: theme.paper, strokeWidth: 0.5 },
        encoding: { x, y, color, shape, ...TIP },
      },
      {
        data: { values: labels.map(({ x, y, text }) => ({ x, y, text })) },
        encoding: { x: literal("x"), y: literal("y"), text: { field: "text" } },
        // The first layer is a halo that keeps lines from striking through the text.
        layer: [
          { mark: { type: "text", stroke: theme.paper, strokeWidth: 4, strokeJoin: "round", aria: false } },
          { mark: { type: "text", aria: false } },
        ],
      },
    ];
    const cells = priced.map(({ cell }) => cell);
    return finished({ ...plot, ...named(names), layer }, cells, canvas, key);
  };
}
