// Pass rates across a few named columns, a line for each series, named at its end.
import { formatPassRate } from "../../analysis/wording.ts";
import type { ShownCell } from "../shown-cells.ts";
import { LABEL_SIZE } from "../theme.ts";
import { type Canvas, literal, type Part, SHAPES, TIP } from "./figure.ts";
import { fitted, fittedApart, widest } from "./text.ts";

export interface Series {
  name: string;
  /** A place in the theme's series, or undefined to stay in the background. */
  accent: number | undefined;
  points: { column: number; cell: ShownCell }[];
}

export interface Lines {
  title?: string | undefined;
  /** Each is a name, and perhaps a second line. */
  columns: string[][];
  series: Series[];
  hasIntervals: boolean;
}

const LINE = LABEL_SIZE + 3;

/** A pass rate axis that reaches to the tenths around the rates. */
export function closeUp(rates: number[], ceiling = 1): { bottom: number; top: number; channel: Part } {
  const bottom = Math.max(0, Math.ceil(Math.min(...rates) * 10 - 1.1) / 10);
  const top = Math.min(ceiling, Math.floor(Math.max(...rates) * 10 + 1.1) / 10);
  const values = Array.from({ length: 11 }, (_, tenths) => tenths / 10);
  const axis = { title: "Pass rate", format: ".0%", values };
  return { bottom, top, channel: { type: "quantitative", scale: { domain: [bottom, top], nice: false }, axis } };
}

export function lineChart({ title, columns, series, hasIntervals }: Lines, canvas: Canvas): Part {
  const { theme, measure } = canvas;
  const rates = series.flatMap(({ points }) => points.flatMap(({ cell }) => cell.pass_rate ?? []));
  const { bottom, top, channel } = closeUp(rates.flatMap((it) => (hasIntervals ? [it.low, it.high] : it.estimate)));
  const fullNames = series.map(({ name }) => name);
  const names = fittedApart(fullNames, canvas.width * 0.3, measure);
  const width = Math.floor(Math.min(canvas.width - widest(names, measure) - 104, 220 * columns.length));
  const height = Math.max(280, series.length * (LINE + 12));
  const step = width / columns.length;
  const nudge = hasIntervals ? Math.min(8, step / 2 / series.length) : 0;

  const drawn = series.map(({ accent, points }, line) => {
    const color = accent === undefined ? theme.faint : theme.series[accent];
    return points.flatMap(({ column, cell: { pass_rate, label, id } }) => {
      if (!pass_rate) return [];
      const x = (column + 0.5) * step + (line - (series.length - 1) / 2) * nudge;
      const tip = `${label}\n${formatPassRate(pass_rate)}`;
      return { ...pass_rate, x, line, accent, color, shape: SHAPES[accent ?? 0], tip, link: { cell: id } };
    });
  });
  // Lines in the background are drawn first.
  const values = drawn.flat().sort((a, b) => Number(a.accent !== undefined) - Number(b.accent !== undefined));
  const ends = drawn
    .flatMap((points) => points.at(-1) ?? [])
    .map((end) => ({ ...end, y: ((top - end.estimate) / (top - bottom)) * height }))
    .sort((a, b) => a.y - b.y);
  const heights = spread(
    ends.map(({ y }) => y),
    height,
  );
  const edge = width + 8;
  const labels = ends.map((end, index) => ({
    ...{ x: end.x + 8, y: end.y, x2: edge - 4, y2: heights[index], edge, color: end.color },
    ...{ text: names[end.line], tip: fullNames[end.line], ink: end.accent === undefined ? theme.muted : theme.ink },
  }));

  const isUpright = widest(columns.flat(), measure) > step - 8 && step < 110;
  const heads = fittedApart(
    columns.map(([name = ""]) => name),
    isUpright ? 140 : step - 8,
    measure,
  ).map((name, column) => {
    const lines = [name, ...(columns[column] ?? []).slice(1)];
    return { x: (column + 0.5) * step, text: isUpright && step < 2 * LINE ? [name] : lines };
  });
  const [x, y, color] = [literal("x"), { ...channel, field: "estimate" }, literal("color", "nominal")];
  const headMark = isUpright ? { angle: 270, align: "right" } : { baseline: "top" };
  return {
    width,
    height,
    layer: [
      {
        data: { values: hasIntervals ? values : [] },
        mark: { type: "rule", strokeWidth: 1.5, opacity: 0.45, aria: false },
        encoding: { x, y: { ...y, field: "low" }, y2: { field: "high" }, color },
      },
      {
        data: { values },
        mark: { type: "line", strokeWidth: 2, aria: false },
        encoding: { x, y, color, detail: { field: "line" } },
      },
      {
        data: { values },
        mark: { type: "point", filled: true, size: 80, opacity: 1 },
        encoding: { x, y, color, shape: literal("shape", "nominal"), ...TIP },
      },
      {
        data: { values: labels },
        mark: { type: "rule", strokeDash: [1, 3], strokeWidth: 1.25, aria: false },
        encoding: { x, y: literal("y"), x2: { field: "x2" }, y2: { field: "y2" }, color },
      },
      {
        data: { values: labels },
        mark: { type: "text", align: "left" },
        encoding: { x: literal("edge"), y: literal("y2"), text: { field: "text" }, color: literal("ink", "nominal") },
      },
      {
        data: { values: heads },
        mark: { type: "text", y: height + 10, lineHeight: LINE, ...headMark },
        encoding: { x, text: { field: "text" } },
      },
      {
        data: { values: title ? [{ text: fitted(title, canvas.width * 0.75, measure) }] : [] },
        mark: { type: "text", x: 0, y: -20, align: "left", fontWeight: 600 },
        encoding: { text: { field: "text" } },
      },
    ],
  };
}

/** Moves ascending heights apart until a line of text fits between each two. */
function spread(wanted: number[], limit: number): number[] {
  const heights = [...wanted];
  for (const [at, y] of heights.entries()) heights[at] = Math.max(y, (heights[at - 1] ?? -LINE) + LINE);
  for (let at = heights.length - 1; at >= 0; at--) {
    heights[at] = Math.min(heights[at] ?? 0, (heights[at + 1] ?? limit + LINE) - LINE);
  }
  return heights;
}
