// Charts with a named row for each thing: the name, a mark, and its figures in words.
import type { Interval } from "../../analysis/stats/intervals.ts";
import { type Canvas, isNarrow, named, type Part, seriesChannel, TIP } from "./figure.ts";
import { fittedApart, widest } from "./text.ts";

export interface Row {
  label: string;
  figures: string;
  /** The page that a click on it leads to is given this. */
  link?: Record<string, string> | undefined;
}

const GAP = 16;

function rowRoom(canvas: Canvas): number {
  return canvas.width - (isNarrow(canvas) ? 44 : 10);
}

export function nameRoom(canvas: Canvas): number {
  return rowRoom(canvas) * (isNarrow(canvas) ? 1 : 0.4);
}

/** On a phone the words go on a line above the mark. `layers` place their marks by the field `row`. */
function rowChart(rows: Row[], canvas: Canvas, layers: (width: number) => Part[]): Part {
  const { theme, measure } = canvas;
  const isStacked = isNarrow(canvas);
  const room = rowRoom(canvas);
  const figures = rows.map((it) => it.figures);
  const right = widest(figures, measure) + GAP;
  const names = rows.map(({ label }) => label);
  // Figures are never cut, so a name that does not fit beside them takes a line of its own.
  const isTall = isStacked && rows.some((it) => measure(it.label) + GAP + measure(it.figures) > room);
  const labels = fittedApart(names, nameRoom(canvas), measure);
  const left = widest(labels, measure) + GAP;
  const width = Math.floor(isStacked ? room : room - left - right);
  const values = rows.map(({ label, link }, row) => ({
    row,
    link,
    tip: label,
    name: labels[row],
    words: figures[row],
  }));
  const text = (field: string, place: Part, more: Part = {}): Part => ({
    data: { values },
    mark: { type: "text", dy: isStacked ? -16 : 0, ...place },
    encoding: { text: { field }, ...more },
  });
  return {
    width,
    height: { step: isTall ? 54 : isStacked ? 40 : rows.length > 20 ? 20 : 28 },
    encoding: { y: { field: "row", type: "ordinal", axis: null, scale: { domain: [...rows.keys()] } } },
    layer: [
      ...layers(width),
      text("name", { align: "left", x: isStacked ? 0 : -left, ...(isTall && { dy: -31 }) }, { tooltip: TIP.tooltip }),
      text("words", {
        ...(isStacked
          ? { align: isTall ? "left" : "right", x: isTall ? 0 : width }
          : { align: "left", x: width + GAP }),
        color: theme.muted,
      }),
    ],
  };
}

/** Grid lines would strike through the words of a phone's rows. */
function along(x: Part, field: string, canvas: Canvas): Part {
  return { ...x, field, axis: { ...(x.axis as Part), grid: !isNarrow(canvas), labelOverlap: true } };
}

export interface IntervalRow extends Row {
  interval: Interval | null;
  /** Its point is hollow. */
  isOpen?: boolean;
}

/** A point with its interval in each row. `under` are layers that go beneath them. */
export function intervalChart(rows: IntervalRow[], x: Part, canvas: Canvas, under: Part[] = []): Part {
  const { rule, paper, series } = canvas.theme;
  const [color] = series;
  const values = rows.flatMap(({ interval, label, figures, link, isOpen = false }, row) => {
    if (!interval) return [];
    const { estimate, low, high } = interval;
    return { row, estimate, low, high, link, isOpen, tip: `${label}\n${figures}` };
  });
  return rowChart(rows, canvas, () => [
    { data: { values: rows.map((_, row) => ({ row })) }, mark: { type: "rule", color: rule, aria: false } },
    ...under,
    {
      data: { values },
      mark: { type: "rule", color, strokeWidth: 2, aria: false },
      encoding: { x: along(x, "low", canvas), x2: { field: "high" } },
    },
    {
      data: { values },
      mark: { type: "point", size: 64, opacity: 1, stroke: color, strokeWidth: 2 },
      encoding: {
        x: along(x, "estimate", canvas),
        fill: { condition: { test: "datum.isOpen", value: paper }, value: color },
        ...TIP,
      },
    },
  ]);
}

export interface BarRow extends Row {
  /** One for each of the chart's series. */
  parts: { size: number; words: string }[];
}

/** A bar in each row, divided among the series. The legend leaves out a series with no name, or in no row. */
export function barChart(rows: BarRow[], all: { name: string; color: string }[], x: Part, canvas: Canvas): Part {
  const used = all.filter((_, index) => rows.some(({ parts }) => parts[index]?.size));
  const values = rows.flatMap(({ parts, label, link }, row) => {
    let to = 0;
    return all.flatMap((one, index) => {
      const { size = 0, words = "" } = parts[index] ?? {};
      const from = to;
      to += size;
      return size > 0
        ? { row, from, to, link, series: used.indexOf(one), tip: `${label}\n${one.name && `${one.name}: `}${words}` }
        : [];
    });
  });
  const [names, colors] = [used.map(({ name }) => name), used.map(({ color }) => color)];
  const bars = (width: number): Part => ({
    data: { values },
    mark: {
      type: "bar",
      height: rows.length > 20 || isNarrow(canvas) ? 12 : 16,
      stroke: canvas.theme.paper,
      strokeWidth: 0.5,
    },
    encoding: {
      x: along(x, "from", canvas),
      x2: { field: "to" },
      color: seriesChannel(names, colors, canvas, width),
      ...TIP,
    },
  });
  return { ...named(names), ...rowChart(rows, canvas, (width) => [bars(width)]) };
}
