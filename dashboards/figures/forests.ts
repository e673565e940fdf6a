// Differences and claims, each as an interval against what it is judged by.
import type { Ablation } from "../../analysis/compare/ablation.ts";
import { ablationLabel } from "../../analysis/compare/ablation-wording.ts";
import type { PairTest } from "../../analysis/compare/pairs.ts";
import { percent } from "../../analysis/formats.ts";
import { labelsAmong } from "../../analysis/select.ts";
import { formatDifference, pointsApart } from "../../analysis/verdict-wording.ts";
import { formatPassRate } from "../../analysis/wording.ts";
import { groupBy } from "../../support/group.ts";
import type { JudgedClaim } from "../dashboard.ts";
import { findCell, type ShownCell } from "../shown-cells.ts";
import {
  type Canvas,
  type Chart,
  type Figure,
  finished,
  isNarrow,
  type Part,
  percentChannel,
  sentences,
  TIP,
} from "./figure.ts";
import { intervalChart, nameRoom, type Row } from "./rows.ts";
import { fittedApart } from "./text.ts";

const MINUS = " − ";

interface Contrast extends Pick<Row, "link"> {
  /** Its name, or the names of its two sides. */
  names: string[];
  test: Pick<PairTest, "verdict" | "difference">;
}

/** Paired differences in pass rate, around a line at zero. */
export function forest(contrasts: Contrast[], title: string, cells: ShownCell[], note?: string): Chart {
  const rows = contrasts.map(({ test: { difference, verdict }, ...row }) => ({
    ...row,
    interval: difference && {
      estimate: difference.estimate * 100,
      low: difference.low * 100,
      high: difference.high * 100,
    },
    figures: difference ? formatDifference(difference) + (verdict === "withheld" ? ", no verdict" : "") : "no data",
    isOpen: verdict === "open" || verdict === "withheld",
  }));
  const reach = Math.max(5, ...rows.flatMap(({ interval }) => (interval ? [-interval.low, interval.high] : [])));
  const x = {
    type: "quantitative",
    scale: { domain: [-reach, reach], nice: 6 },
    axis: { title, tickCount: 6, labelExpr: "datum.value > 0 ? '+' + datum.label : datum.label" },
  };
  return (canvas) => {
    const zero = {
      data: { values: rows.map((_, row) => ({ row, zero: 0 })) },
      mark: {
        type: "tick",
        color: canvas.theme.ink,
        thickness: 1,
        size: isNarrow(canvas) ? 12 : rows.length > 20 ? 20 : 28,
        opacity: 1,
        aria: false,
      },
      encoding: { x: { type: "quantitative", field: "zero" } },
    };
    const labelled = rows.map(({ names, ...row }) => ({ ...row, label: labelOf(names, canvas) }));
    const key = sentences(
      note,
      "Lines are 95% intervals.",
      rows.some(({ isOpen }) => isOpen) && "A hollow point is no clear difference.",
    );
    return finished(intervalChart(labelled, x, canvas, [zero]), cells, canvas, key);
  };
}

/** Each side is cut by itself, since a cut in the middle of the whole would take the sign and a name. */
function labelOf(names: string[], canvas: Canvas): string {
  const [whole, room] = [names.join(MINUS), nameRoom(canvas)];
  if (names.length === 1 || canvas.measure(whole) <= room) return whole;
  return fittedApart(names, (room - canvas.measure(MINUS)) / 2 - 1, canvas.measure).join(MINUS);
}

export function ablationFigure(cells: ShownCell[], ablations: Ablation[]): Figure {
  const about = { name: "ablation", heading: "Ablation" };
  if (ablations.length === 0) return { ...about, caption: "It takes a grid that ablates plugins.", charts: [] };
  const groups = groupBy(ablations, (it) => [it.run, it.model, it.harness, it.base]);
  const bases = groups.map(([first]) => ({ ...first, profile: first.base }));
  const contrasts = groups.flatMap((own, at) =>
    own
      .toSorted((a, b) => (b.pass_rate.difference?.estimate ?? 0) - (a.pass_rate.difference?.estimate ?? 0))
      .map((it) => ({
        names: [(groups.length > 1 ? `${bases.map(labelsAmong(bases))[at]}: ` : "") + ablationLabel(it)],
        test: it.pass_rate,
        link: { a: findCell(cells, it)?.id ?? "", b: findCell(cells, { ...it, profile: it.base })?.id ?? "" },
      })),
  );
  const shown = ablations.flatMap((it) => findCell(cells, it) ?? []);
  const caption = "What adding (+) or removing (−) one plugin did to the pass rate, task by task.";
  return { ...about, caption, charts: [forest(contrasts, "Change in pass rate (points)", shown)] };
}

export function claimsFigure(cells: ShownCell[], claims: JudgedClaim[]): Figure {
  const about = { name: "claims", heading: "Claims and their reproductions" };
  const hasManyRuns = claims.some(({ run }) => run !== claims[0]?.run);
  const judged = claims.flatMap(({ name, run, figures }) =>
    figures ? { ...figures, label: hasManyRuns ? `${name} in ${run}` : name } : [],
  );
  if (judged.length === 0)
    return { ...about, caption: "No run was judged against a claim. Name one with --claim.", charts: [] };
  const rows = judged.map(({ label, measured, verdict }) => ({
    label,
    interval: measured,
    figures: measured ? `${formatPassRate(measured)}, ${verdict}` : verdict,
    isOpen: verdict === "not comparable" || verdict === "inconclusive",
  }));
  const values = judged.map(({ score, margin }, row) => ({
    ...{ row, score, from: Math.max(0, score - margin), to: Math.min(1, score + margin) },
    tip: `Claimed: ${percent(score)}% ± ${pointsApart(margin)}`,
  }));
  const shown = judged.flatMap(({ cell }) => findCell(cells, cell) ?? []);
  const chart: Chart = (canvas) => {
    const [, color] = canvas.theme.series;
    const at = (field: string): Part => ({ field, type: "quantitative" });
    const size = isNarrow(canvas) ? 14 : 20;
    const claimed = [
      {
        data: { values },
        mark: { type: "bar", color, opacity: 0.3, height: size },
        encoding: { x: at("from"), x2: { field: "to" }, ...TIP },
      },
      {
        data: { values },
        mark: { type: "tick", color, size, thickness: 2, opacity: 1 },
        encoding: { x: at("score"), ...TIP },
      },
    ];
    const x = percentChannel("Measured (90% interval) and claimed (band)");
    return finished(intervalChart(rows, x, canvas, claimed), shown, canvas, "A hollow point settles nothing.");
  };
  const caption =
    "The band is the claimed score with its margin. A claim is reproduced when the measured interval lies inside it.";
  return { ...about, caption, charts: [chart] };
}
