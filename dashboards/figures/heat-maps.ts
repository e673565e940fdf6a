import { byEffort } from "../../analysis/compare/curves.ts";
import { percent } from "../../analysis/formats.ts";
import { mean } from "../../analysis/stats/moments.ts";
import { formatCoverage, formatPassRate } from "../../analysis/wording.ts";
import { groupBy } from "../../support/group.ts";
import type { ShownCell } from "../shown-cells.ts";
import { type Chart, type Figure, finished, NOTHING_GRADED, sentences } from "./figure.ts";
import { shadedGrid } from "./shaded-grid.ts";

type Across = "harness" | "profile";

/** Model × harness for each profile. With a single harness, the profiles go across instead. */
export function heatMaps(all: ShownCell[]): Figure {
  const cells = all.filter(({ model }) => model !== "none");
  const varies = (axis: Across | "model" | "run"): boolean => cells.some((cell) => cell[axis] !== cells[0]?.[axis]);
  const [across, held]: [Across, Across] = varies("harness") ? ["harness", "profile"] : ["profile", "harness"];
  const about = { name: "heat-map", heading: `Model × ${varies(across) ? across : "harness"}` };
  if (!cells.some((cell) => cell.pass_rate)) return { ...about, caption: NOTHING_GRADED, charts: [] };
  if (!varies("harness") && !(varies("profile") && varies("model"))) {
    return { ...about, caption: "It takes two harnesses, or two models and two profiles.", charts: [] };
  }

  // Runs share a map unless they hold the same cell.
  const isRepeated = groupBy(cells, (it) => [it.model, it.harness, it.profile]).length < cells.length;
  const inOrder = cells.toSorted((a, b) => a.index - b.index);
  const groups = groupBy(inOrder, (cell) => [cell[held], isRepeated && cell.run]);
  const maps = groups
    .filter((group) => group.length > 1)
    .map((group) => {
      const names = [varies(held) && `${held} ${group[0][held]}`, isRepeated && `run ${group[0].run}`].filter(Boolean);
      return heatMap(group, across, names.length > 0 ? `With ${names.join(", ")}` : undefined);
    });
  const caption = sentences(
    maps.length > 0 && "Pass rates, with the best model first.",
    maps.length < groups.length && `A ${held} with a single cell has no map.`,
  );
  return { ...about, caption, charts: maps };
}

/** The names on an axis by their mean pass rate, the best first. */
export function bestFirst(cells: ShownCell[], axis: "model" | Across): string[] {
  const score = (own: ShownCell[]): number => mean(own.flatMap((cell) => cell.pass_rate?.estimate ?? [])) || 0;
  return groupBy(cells, (cell) => [cell[axis]])
    .sort((a, b) => score(b) - score(a))
    .map(([cell]) => cell[axis]);
}

function heatMap(cells: ShownCell[], across: Across, title: string | undefined): Chart {
  const rows = bestFirst(cells, "model");
  const columns = bestFirst(cells, across).sort(byEffort);
  const boxes = cells.map((cell) => {
    const [rate, coverage] = [cell.pass_rate, formatCoverage(cell)];
    return {
      row: rows.indexOf(cell.model),
      column: columns.indexOf(cell[across]),
      share: rate?.estimate ?? null,
      text: rate ? `${percent(rate.estimate)}%${coverage.length > 0 ? "*" : ""}` : "no data",
      tip: [cell.label, rate ? formatPassRate(rate) : "no data", ...coverage].join("\n"),
      link: { cell: cell.id },
    };
  });
  const key = boxes.some(({ text }) => text.endsWith("*")) ? "* Some trials are missing." : "";
  return (canvas) => finished(shadedGrid({ title, rows, columns, boxes }, canvas), cells, canvas, key);
}
