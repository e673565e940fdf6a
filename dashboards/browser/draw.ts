// Loaded when the first chart is due, so that starting Vega does not delay the first paint.
import { parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import { type Chart, EXPORT_WIDTH, specOf } from "../figures/figure.ts";
import { FONT, LABEL_SIZE, type Theme } from "../theme.ts";
import { saveFile } from "./save-file.ts";

export type Format = "svg" | "png" | "vl.json";
export type Datum = Record<string, unknown>;

/** Pixels of a PNG for each of the page's: enough for print. */
const PNG_SCALE = 3;
const LEAST_ZOOM = 0.8;

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
ruler.font = `${LABEL_SIZE}px ${FONT}`;
const measure = (text: string): number => ruler.measureText(text).width;

/** The interpreter spares the page's policy an exception for eval. */
function viewOf(spec: TopLevelSpec): View {
  return new View(parse(compile(spec).spec, undefined, { ast: true }), {
    renderer: "svg",
    expr: expressionInterpreter,
  });
}

/** Draws away from the page, so that a chart can replace its older self with no flicker. */
export async function draw(chart: Chart, theme: Theme, width: number): Promise<{ view: View; element: HTMLElement }> {
  const element = document.createElement("div");
  const view = viewOf(specOf(chart, { theme, width, measure })).initialize(element);
  await view.tooltip((_, event, __, text) => showTip(event, text)).runAsync();
  // One that is a little too wide shrinks, and one that would be too small to read scrolls.
  const svg = element.querySelector("svg");
  svg?.style.setProperty("min-width", `${svg.width.baseVal.value * LEAST_ZOOM}px`);
  return { view, element };
}

export async function download(name: string, format: Format, chart: Chart, theme: Theme): Promise<void> {
  const spec = specOf(chart, { theme, width: EXPORT_WIDTH, measure });
  saveFile(`${name}.${format}`, await fileOf(spec, format));
}

async function fileOf(spec: TopLevelSpec, format: Format): Promise<Blob> {
  if (format === "vl.json") return new Blob([JSON.stringify(spec, null, 2)], { type: "application/json" });
  if (format === "svg") return new Blob([await viewOf(spec).toSVG()], { type: "image/svg+xml" });
  const canvas = await viewOf(spec).toCanvas(PNG_SCALE);
  return new Promise((done, fail) => canvas.toBlob((png) => (png ? done(png) : fail(new Error("It is too large.")))));
}

const tip = document.body.appendChild(Object.assign(document.createElement("div"), { className: "tip", hidden: true }));
for (const event of ["hashchange", "scroll"]) addEventListener(event, () => Object.assign(tip, { hidden: true }));

function showTip(event: MouseEvent | null, text: unknown): void {
  tip.hidden = typeof text !== "string" || text === "";
  if (tip.hidden || !event) return;
  tip.textContent = String(text);
  const beside = (at: number, size: number, room: number): string =>
    `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}
