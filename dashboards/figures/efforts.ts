import type { CellResults } from "../../analysis/cells.ts";
import { EFFORTS, effortCurves } from "../../analysis/compare/curves.ts";
import { labelsAmong } from "../../analysis/select.ts";
import { formatPassRate } from "../../analysis/wording.ts";
import { formatMoney } from "../../billing/money.ts";
import { findCell, type ShownCell } from "../shown-cells.ts";
import { type Canvas, type Figure, finished, type Part, percentChannel, sentences, TIP } from "./figure.ts";
import { fittedApart, widest } from "./text.ts";

interface Curve {
  name: string;
  points: { effort: string; cell: ShownCell }[];
}

export function efforts(cells: ShownCell[], results: CellResults[]): Figure {
  const about = { name: "effort", heading: "Effort" };
  const found = effortCurves(results).map((curve) =>
    curve.flatMap(({ cell: name, effort }) => {
      const cell = findCell(cells, name);
      return cell?.pass_rate ? { cell, effort } : [];
    }),
  );
  const drawn = found.filter((points) => points.length > 1);
  const firsts = drawn.flatMap(([first]) => first?.cell ?? []);
  const names = curveNames(firsts);
  const curves = drawn.map((points, at) => ({ points, name: names[at] ?? "" }));
  if (curves.length === 0) {
    return { ...about, caption: "It takes graded profiles that differ in nothing but effort.", charts: [] };
  }
  const shown = drawn.flat().map(({ cell }) => cell);
  const caption = "The pass rate at each level of reasoning effort, with all else held equal.";
  const key = sentences(
    "Bands are 95% intervals.",
    shown.some((cell) => cell.cost_per_trial) && "Under each level is the mean cost of a trial.",
  );
  return { ...about, caption, charts: [(canvas) => finished(panels(curves, canvas), shown, canvas, key)] };
}

/** A profile's name holds the effort of one point, so it is used only where nothing else tells two curves apart. */
function curveNames(firsts: ShownCell[]): string[] {
  const namings = [() => "", (profile: string) => profile.replace(/@effort=\w+/, "")].map((rename) => {
    const renamed = firsts.map((cell) => ({ ...cell, profile: rename(cell.profile) }));
    return renamed.map(labelsAmong(renamed)).map((name) => name.replace(/ · $/, ""));
  });
  return namings.find((names) => new Set(names).size === names.length) ?? firsts.map(({ label }) => `From ${label}`);
}

function costOf({ cost_per_trial: cost }: ShownCell): string {
  return cost ? `${cost.is_lower_bound ? "≥" : ""}${formatMoney(cost.amount, cost.currency)}` : "";
}

function panels(curves: Curve[], { theme, measure, width: room }: Canvas): Part {
  const points = curves.flatMap((curve) => curve.points);
  const levels = EFFORTS.filter((level) => points.some(({ effort }) => effort === level));
  const least = levels.length * (widest([...levels, ...points.map(({ cell }) => costOf(cell))], measure) + 4);
  const [axis, spacing] = [44, 20];
  const columns = Math.max(1, Math.min(curves.length, Math.floor(room / (least + axis + spacing))));
  const width = Math.floor(Math.min(520, Math.max(least, (room - 30 + spacing) / columns - axis - spacing)));
  const titles = fittedApart(
    curves.map(({ name }) => name),
    width * 0.9,
    measure,
  );
  const [color] = theme.series;
  const height = curves.length > 2 ? 150 : 240;
  const x = { field: "effort", type: "ordinal", scale: { domain: levels }, axis: { title: null, labelAngle: 0 } };
  const concat = curves.map((curve, at) => {
    const y = percentChannel(at % columns === 0 ? "Pass rate" : null);
    const values = curve.points.map(({ effort, cell }) => {
      const tip = `${cell.label}\n${cell.pass_rate && formatPassRate(cell.pass_rate)}`;
      return { effort, ...cell.pass_rate, cost: costOf(cell), tip, link: { cell: cell.id } };
    });
    const estimate = { y: { ...y, field: "estimate" } };
    return {
      ...{ width, height, data: { values }, encoding: { x }, title: { text: titles[at], frame: "group" } },
      layer: [
        {
          mark: { type: "area", color, opacity: 0.16, aria: false },
          encoding: { y: { ...y, field: "low" }, y2: { field: "high" } },
        },
        { mark: { type: "line", color, strokeWidth: 2, aria: false }, encoding: estimate },
        { mark: { type: "circle", color, size: 56, opacity: 1 }, encoding: { ...estimate, ...TIP } },
        { mark: { type: "text", y: height + 28, fontSize: 11 }, encoding: { text: { field: "cost" } } },
      ],
    };
  });
  return { columns, concat, spacing };
}
