// Loaded when the first chart is due, so that starting Vega does not delay the first paint.
import { parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import { FONT, LABEL_SIZE } from "../theme.ts";

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
ruler.font = `${LABEL_SIZE}px ${FONT}`;

export function measure(text: string): number {
  return ruler.measureText(text).width;
}

/** The interpreter spares the page's policy an exception for eval. */
export function viewOf(spec: TopLevelSpec): View {
  return new View(parse(compile(spec).spec, undefined, { ast: true }), {
    renderer: "svg",
    expr: expressionInterpreter,
  });
}
