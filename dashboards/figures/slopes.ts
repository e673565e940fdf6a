import { groupBy } from "../../support/group.ts";
import type { Verdict } from "../dashboard.ts";
import type { ShownCell } from "../shown-cells.ts";
import { type Chart, type Figure, finished, SHAPES, sentences } from "./figure.ts";
import { bestFirst } from "./heat-maps.ts";
import { lineChart } from "./lines.ts";

/** With more models, colour goes only to those of the largest flips. */
const FLIPS_IN_COLOUR = 2;

export function slopes(all: ShownCell[], interactions: Verdict["interactions"]): Figure {
  const about = { name: "rankings", heading: "Rankings by harness" };
  const charts = interactions.flatMap(({ profile, flips }): Chart[] => {
    const cells = all.filter((cell) => cell.profile === profile && cell.model !== "none" && cell.pass_rate);
    const harnesses = bestFirst(cells, "harness");
    const models = bestFirst(cells, "model");
    if (harnesses.length < 2 || models.length < 2) return [];
    const flipping = flips.slice(0, FLIPS_IN_COLOUR).flatMap(({ leads }) => leads.map(({ model }) => model));
    const coloured = models.length <= SHAPES.length ? models : [...new Set(flipping)];
    const isRepeated = groupBy(cells, (it) => [it.model, it.harness]).length < cells.length;
    // A run that repeats a single cell has no slope to show.
    const sloping = groupBy(cells, (it) => [it.model, isRepeated && it.run]).filter(
      (own) => !isRepeated || own.length > 1,
    );
    if (sloping.length === 0) return [];
    const series = sloping.map((own) => {
      const [{ model, run }] = own;
      return {
        name: isRepeated ? `${model} in ${run}` : model,
        accent: coloured.includes(model) ? coloured.indexOf(model) : undefined,
        points: own
          .map((cell) => ({ cell, column: harnesses.indexOf(cell.harness) }))
          .sort((a, b) => a.column - b.column),
      };
    });
    const title = all.some((cell) => cell.profile !== profile) ? `With profile ${profile}` : undefined;
    const lines = { title, series, columns: harnesses.map((name) => [name]), hasIntervals: false };
    return [(canvas) => finished(lineChart(lines, canvas), cells, canvas)];
  });
  if (charts.length === 0)
    return { ...about, caption: "It takes two models that were graded in two harnesses.", charts };
  const caption = sentences(
    "Lines that cross are models that change places from one harness to the next.",
    new Set(all.map(({ model }) => model)).size > SHAPES.length && "The models of the largest flips are in colour.",
  );
  return { ...about, caption, charts };
}
