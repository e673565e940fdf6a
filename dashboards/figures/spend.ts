import type { Timeline } from "../../analysis/cost/over-time.ts";
import { sum } from "../../analysis/stats/moments.ts";
import { isLowerBound } from "../../analysis/wording.ts";
import { DAY_MS, MINUTE_MS } from "../../billing/instant.ts";
import { formatMoney } from "../../billing/money.ts";
import { groupBy } from "../../support/group.ts";
import type { CostView } from "../dashboard.ts";
import { type ShownCell, withCells } from "../shown-cells.ts";
import { nameOn, termsOf } from "./costs.ts";
import { type Chart, type Figure, finished, isNarrow, named, sentences, seriesChannel, TIP } from "./figure.ts";
import { moneyChannel } from "./money-axis.ts";
import { fittedApart } from "./text.ts";

const MOST_MODELS = 6;
/** How to write the time, by the least span that calls for it. */
const FORMATS: [number, string][] = [
  [4 * DAY_MS, "%-d %b"],
  [DAY_MS, "%-d %b %H:%M"],
  [10 * MINUTE_MS, "%H:%M"],
  [8000, "%H:%M:%S"],
];

export function spendOverTime(cells: ShownCell[], view: CostView): Figure {
  const about = { name: nameOn("spend", view), heading: "Spend over time" };
  // The database gives them in any order, and a live page must not shuffle its charts.
  const timelines = view.timelines.toSorted(
    (a, b) =>
      a.from - b.from || `${a.run} ${a.currency} ${a.scripted}`.localeCompare(`${b.run} ${b.currency} ${b.scripted}`),
  );
  if (timelines.length === 0) return { ...about, caption: "No cost with a time is on record.", charts: [] };
  const caption = sentences(
    `The running total, ${termsOf(view)}.`,
    timelines.some(({ peaks }) => peaks?.length)
      ? "Shaded hours are those in which the tariff of some model was at peak."
      : view.cells.some(({ lines }) => lines.some(({ tariff_window }) => tariff_window === "off-peak")) &&
          !view.window &&
          timelines.every(({ peaks }) => peaks) &&
          "No peak window of a tariff fell in this time.",
    cells.some(({ marks }) => marks.includes("imported")) && "An imported attempt counts at its start.",
  );
  const hasManyRuns = cells.some(({ run }) => run !== cells[0]?.run);
  // One order for all the charts, so that a colour is one model.
  const models = groupBy(
    timelines.flatMap(({ spend }) => spend),
    ({ model }) => [model],
  )
    .sort((a, b) => totalOf(b) - totalOf(a))
    .map(([{ model }]) => model);
  const coloured = models.length > MOST_MODELS ? models.slice(0, MOST_MODELS - 1) : models;
  const charts = timelines.map((timeline) => {
    const own = cells.filter(({ run, scripted }) => run === timeline.run && scripted === timeline.scripted);
    const isPartial = withCells(own, view.cells).some(({ row }) => isLowerBound(row.bill));
    return runningTotal(
      timeline,
      `${isPartial ? "Spent at least" : "Spent"}, ${termsOf(view)}`,
      hasManyRuns,
      coloured,
      own,
    );
  });
  return { ...about, caption, charts };
}

function totalOf(spend: Timeline["spend"]): number {
  return sum(spend.map(({ cost }) => Number(cost)));
}

function runningTotal(
  timeline: Timeline,
  subject: string,
  namesRun: boolean,
  coloured: string[],
  cells: ShownCell[],
): Chart {
  const { run, spend, from, to, slot_ms, peaks, currency } = timeline;
  const others = spend.filter(({ model }) => !coloured.includes(model));
  const bands = [
    ...coloured.map((name) => ({ name, own: spend.filter(({ model }) => model === name) })),
    { name: "other models", own: others },
  ].filter(({ own }) => own.length > 0);
  const instants = [...new Set(spend.flatMap(({ at }) => [at, at + slot_ms]))].sort((a, b) => a - b);
  const values = instants.flatMap((at) => {
    let total = 0;
    return bands.map(({ name, own }, series) => {
      const below = total;
      total += totalOf(own.filter((it) => it.at < at));
      return { at, series, below, total, tip: `${name}\n${formatMoney(totalOf(own), currency)} in all` };
    });
  });
  const span = to - from;
  const format = FORMATS.find(([least]) => span > least)?.[1] ?? "%H:%M:%S.%L";
  const day = new Date(from).toISOString().slice(0, 10);

  return (canvas) => {
    const { theme, measure } = canvas;
    const width = canvas.width - 104;
    const names = fittedApart(
      bands.map(({ name }) => name),
      Math.min(260, width - 40),
      measure,
    );
    const colors = bands.map(({ name }) => theme.series[coloured.indexOf(name)] ?? theme.faint);
    const x = {
      type: "temporal",
      scale: { type: "utc" },
      axis: {
        title: `Time (UTC), from ${day}`,
        format,
        grid: false,
        tickCount: isNarrow(canvas) ? 3 : 7,
        labelOverlap: true,
        labelSeparation: 40,
        ticks: true,
        tickColor: theme.faint,
      },
    };
    const y = { ...moneyChannel(`${subject} (${currency})`), field: "total", stack: null };
    const wide = (peaks ?? []).filter((it) => ((it.to - it.from) / span) * width > 44);
    const layer = [
      {
        data: { values: (peaks ?? []).map((it) => ({ ...it, tip: "Peak window" })) },
        mark: { type: "rect", color: theme.muted, opacity: 0.13 },
        encoding: { x: { ...x, field: "from" }, x2: { field: "to" }, ...TIP },
      },
      {
        data: { values: wide },
        mark: { type: "text", text: "peak", y: 10, dx: 6, align: "left", color: theme.muted },
        encoding: { x: { ...x, field: "from" } },
      },
      {
        data: { values },
        mark: { type: "area", opacity: 0.92, stroke: theme.paper, strokeWidth: 0.5 },
        encoding: {
          x: { ...x, field: "at" },
          y,
          y2: { field: "below" },
          color: seriesChannel(names, colors, canvas, width),
          ...TIP,
        },
      },
    ];
    // A run that was killed has spend before it has cells.
    const marked = cells.length > 0 || !timeline.scripted ? cells : [{ model: "", marks: ["scripted" as const] }];
    return finished({ width, height: 260, ...named(names), layer }, marked, canvas, namesRun ? `Run ${run}.` : "");
  };
}
