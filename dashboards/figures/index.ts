import { ablationsOf } from "../../analysis/compare/ablation.ts";
import type { CostView, Dashboard } from "../dashboard.ts";
import { unpackEvidence } from "../evidence.ts";
import { shownCells } from "../shown-cells.ts";
import { taskRows } from "../task-rows.ts";
import { billByKind, cacheHits, overheads } from "./costs.ts";
import { efforts } from "./efforts.ts";
import { failureLabels } from "./failures.ts";
import type { Figure } from "./figure.ts";
import { ablationFigure, claimsFigure } from "./forests.ts";
import { heatMaps } from "./heat-maps.ts";
import { histories } from "./histories.ts";
import { pareto } from "./pareto.ts";
import { passRates } from "./pass-rates.ts";
import { slopes } from "./slopes.ts";
import { spendOverTime } from "./spend.ts";
import { taskMatrix } from "./task-matrix.ts";

/** Every figure that needs no choice of the reader's. */
export function allFigures({ summary, verdict, costs, claims, evidence }: Dashboard): Figure[] {
  const cells = shownCells(summary);
  const { cells: results, usage } = unpackEvidence(evidence);
  const onTerms = (view: CostView): Figure[] => [spendOverTime(cells, view), billByKind(cells, view)];
  return [
    ...[heatMaps(cells), passRates(cells), pareto(cells, costs.efficiency), slopes(cells, verdict.interactions)],
    ...[ablationFigure(cells, ablationsOf(results, usage)), efforts(cells, results), claimsFigure(cells, claims)],
    ...histories(cells, results, summary.same_tasks),
    ...[...costs.views.flatMap(onTerms), cacheHits(cells), overheads(cells, costs.overheads)],
    ...[taskMatrix(cells, taskRows(cells)), failureLabels(cells)],
  ];
}
