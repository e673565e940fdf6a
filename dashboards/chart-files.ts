// Draws charts with no browser.
import stringWidth from "string-width";
import * as vega from "vega";
import { compile } from "vega-lite";
import type { Dashboard } from "./dashboard.ts";
import { chartName, EXPORT_WIDTH, specOf } from "./figures/figure.ts";
import { allFigures } from "./figures/index.ts";
import { LABEL_SIZE, LIGHT } from "./theme.ts";

/** Each chart as SVG and as a Vega-Lite spec, by file name. */
export async function chartFiles(dashboard: Dashboard): Promise<Map<string, string>> {
  // Vega's own estimate gives every letter one width: too much for Latin text, and too little for Chinese.
  const { textMetrics } = vega as unknown as { textMetrics: { width: unknown } };
  textMetrics.width = ({ fontSize = LABEL_SIZE }, text: unknown) => ems(String(text)) * fontSize;
  const canvas = { theme: LIGHT, width: EXPORT_WIDTH, measure: (text: string) => ems(text) * LABEL_SIZE };
  const files = new Map<string, string>();
  for (const figure of allFigures(dashboard)) {
    for (const [index, chart] of figure.charts.entries()) {
      const [name, spec] = [chartName(figure, index), specOf(chart, canvas)];
      const view = new vega.View(vega.parse(compile(spec).spec), { renderer: "none" });
      files.set(`${name}.svg`, await view.toSVG()).set(`${name}.vl.json`, JSON.stringify(spec, null, 2));
      view.finalize();
    }
  }
  return files;
}

/** Enough for the widest of the fonts that a reader may have. */
function ems(text: string): number {
  let width = 0;
  for (const letter of text) {
    if (/[ijlI.,:;'|·\s]/.test(letter)) width += 0.32;
    else if (/[frt()[\]/-]/.test(letter)) width += 0.41;
    else if (/[mwMW@%…]/.test(letter)) width += 0.98;
    else if (/[A-Z+=<>≥−]/.test(letter)) width += 0.84;
    else width += letter < "\x7f" ? 0.64 : ([0, 0.66, 1][stringWidth(letter)] ?? 1);
  }
  return width;
}
