import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { tableOf } from "../../../analysis/answer.ts";
import { efficiencyNotes, efficiencySection } from "../../../analysis/cost/efficiency-wording.ts";
import { capitalised } from "../../../analysis/formats.ts";
import { formatBill } from "../../../analysis/wording.ts";
import type { CostView } from "../../dashboard.ts";
import { billByKind, cacheHits, overheads, termsOf } from "../../figures/costs.ts";
import { spendOverTime } from "../../figures/spend.ts";
import { shownCells, withCells } from "../../shown-cells.ts";
import { Absent, Figure } from "../chart.tsx";
import { Switch } from "../controls.tsx";
import { Headline, Notes, Sections } from "../parts.tsx";
import type { PageProps } from "./page.ts";

export function CostPage({ dashboard, params }: PageProps): VNode {
  const { summary, costs } = dashboard;
  const cells = shownCells(summary);
  const view = (costs.views.find(({ window }) => window === params.terms) ?? costs.views[0]) as CostView;
  const onTerms = useMemo(() => [spendOverTime(cells, view), billByKind(cells, view)], [dashboard, view]);
  const onAny = useMemo(() => [cacheHits(cells), overheads(cells, costs.overheads)], [dashboard]);
  const figures = [...onTerms, ...onAny];
  const choices = costs.views.map((it) => ({
    value: it.window ?? "",
    name: capitalised(termsOf(it)),
  }));
  const bills = tableOf(withCells(cells, view.cells), {
    Cell: ({ cell }) => cell.label,
    [`Bill, ${termsOf(view)}`]: ({ row }) => formatBill(row.bill),
    "Per success": ({ row }) => row.per_success,
  });
  const efficiency = withCells(cells, costs.efficiency).map(({ row }) => row);
  const buys = view.window ? [] : efficiencySection(efficiency, termsOf(view));
  return (
    <>
      <Headline lines={costs.headline} />
      <Notes lines={costs.notes} />
      {choices.length > 1 && (
        <div class="controls">
          <Switch label="Prices" param="terms" value={view.window ?? ""} choices={choices} />
        </div>
      )}
      {figures.map((figure) => (
        <Figure key={figure.heading} figure={figure} />
      ))}
      {cells.length > 0 && (
        <section>
          <h2>Cost per success</h2>
          <p class="caption">The mean cost of a graded trial, failures included, over the pass rate.</p>
          <Sections sections={buys.length > 0 ? buys : [{ table: bills }]} />
          <Notes lines={buys.length > 0 ? efficiencyNotes(efficiency) : []} />
        </section>
      )}
      {cells.length > 0 && <Absent figures={figures} />}
    </>
  );
}
