import type { TopLevelSpec } from "vega-lite";
import { capitalised } from "../../analysis/formats.ts";
import { commonMarks, MARKS, type Mark } from "../shown-cells.ts";
import { chartConfig, type Theme } from "../theme.ts";
import { type Measure, printable, wrapped } from "./text.ts";

/** What only whoever draws a chart knows. */
export interface Canvas {
  theme: Theme;
  width: number;
  measure: Measure;
}

/**
 * Names reach a chart only as data values, never as field names, as scale domains or in expressions, so they stay
 * text. A datum's `tip` is its tooltip.
 */
export type Chart = (canvas: Canvas) => TopLevelSpec;

export interface Figure {
  /** The name of its exported files. */
  name: string;
  heading: string;
  /** How to read the charts or, when there are none, why. */
  caption: string;
  charts: Chart[];
}

/** A part of a spec. Vega-Lite's own types cannot follow one that is put together from parts. */
export type Part = Record<string, unknown>;

/** Of an exported chart, whatever the size of the window. */
export const EXPORT_WIDTH = 900;
export const NOTHING_GRADED = "No trial has been graded.";
export const SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right"];
export const TIP = { tooltip: { field: "tip" }, description: { field: "tip" } };

export function isNarrow({ width }: Canvas): boolean {
  return width < 560;
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** A channel whose field already holds pixels, or colours. */
export function literal(field: string, type = "quantitative"): Part {
  return { field, type, scale: null };
}

/** A position channel from 0 to 100%. */
export function percentChannel(title: string | null): Part {
  return {
    type: "quantitative",
    scale: { domain: [0, 1] },
    axis: { title, format: ".0%", values: [0, 0.25, 0.5, 0.75, 1] },
  };
}

/** A colour channel over the field `series`, an index into the `names` that the spec gets from `named`. */
export function seriesChannel(names: string[], range: string[], canvas: Canvas, room = canvas.width): Part {
  const each = names.map((name) => canvas.measure(name) + 38);
  const columns = each.reduce((a, b) => a + b, 0) <= room ? 0 : Math.max(1, Math.floor(room / Math.max(...each)));
  // On a phone, the words of a chart's first row stand above its plot.
  const offset = isNarrow(canvas) ? 20 : 12;
  const legend = names.some(Boolean) ? { labelExpr: "names[datum.value]", columns, offset } : null;
  return { field: "series", type: "nominal", scale: { domain: names.map((_, index) => index), range }, legend };
}

export function named(names: string[]): Part {
  return { params: [{ name: "names", value: names }] };
}

/**
 * A whole spec. The marks of its cells, and the `key` to its signs, are lines inside it, so that they survive an export
 * or a screenshot.
 */
export function finished(
  spec: Part,
  cells: { model: string; marks: Mark[] }[],
  canvas: Canvas,
  key = "",
): TopLevelSpec {
  const { theme, width, measure } = canvas;
  const common = commonMarks(cells);
  const marks = [...new Set(cells.flatMap((cell) => cell.marks))];
  const notes = marks.map((mark) => {
    const subject = common.includes(mark) ? capitalised(mark) : `Includes ${mark}`;
    return `${subject} results: ${MARKS[mark]}.`;
  });
  const [text, subtitle] = [notes.join(" "), key].filter(Boolean).map((it) => wrapped(it, width - 16, measure));
  const title = {
    ...{ text, orient: "bottom", frame: "bounds", offset: 12, fontSize: 11, fontWeight: 400, lineHeight: 15 },
    ...{ subtitle, subtitleColor: theme.muted, subtitleFontSize: 11, subtitleLineHeight: 15, subtitlePadding: 4 },
    color: marks.includes("scripted") ? theme.alert : theme.muted,
  };
  const $schema = "https://vega.github.io/schema/vega-lite/v6.json";
  return { $schema, config: chartConfig(theme), ...spec, ...(text && { title }) } as TopLevelSpec;
}

/** The name of one chart's files. */
export function chartName({ name, charts }: Figure, index: number): string {
  return charts.length > 1 ? `${name}-${index + 1}` : name;
}

/** A chart's spec, with nothing in it that an SVG file cannot hold. */
export function specOf(chart: Chart, canvas: Canvas): TopLevelSpec {
  const measure: Measure = (text) => canvas.measure(printable(text));
  const clean = (_: string, value: unknown): unknown => (typeof value === "string" ? printable(value) : value);
  return JSON.parse(JSON.stringify(chart({ ...canvas, measure }), clean));
}
