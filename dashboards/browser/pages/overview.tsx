import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { counted } from "../../../analysis/formats.ts";
import { caveats, totalsLine } from "../../../analysis/wording.ts";
import { heatMaps } from "../../figures/heat-maps.ts";
import { pareto } from "../../figures/pareto.ts";
import { passRates } from "../../figures/pass-rates.ts";
import { slopes } from "../../figures/slopes.ts";
import { shownCells } from "../../shown-cells.ts";
import { Absent, Figure } from "../chart.tsx";
import { Headline, Notes, Sections } from "../parts.tsx";
import { Unfinished } from "../trajectory/unfinished.tsx";
import { CellTable } from "./cell-table.tsx";
import type { PageProps } from "./page.ts";

export function OverviewPage({ dashboard, params, isLive }: PageProps): VNode {
  const { summary, verdict, costs } = dashboard;
  const cells = shownCells(summary);
  const figures = useMemo(
    () => ({
      map: heatMaps(cells),
      rates: passRates(cells),
      front: pareto(cells, costs.efficiency),
      rankings: slopes(cells, verdict.interactions),
    }),
    [dashboard],
  );
  const levels = (axis: "harness" | "profile"): number => new Set(cells.map((cell) => cell[axis])).size;
  const isSmall = figures.map.charts.length === 1 && cells.length <= 12 && levels("harness") * levels("profile") <= 3;
  const isGraded = summary.passed + summary.failed > 0;
  const warnings = caveats(summary).filter((line) => !verdict.headline.includes(line));
  const flips = verdict.interactions.map(({ profile, words }) => ({
    ...(verdict.interactions.length > 1 && { title: `With profile ${profile}` }),
    items: words,
  }));
  return (
    <>
      <Headline lines={verdict.headline} />
      {summary.planned > 0 && <Notes lines={[totalsLine(summary), ...warnings]} />}
      {isLive && <Unfinished />}
      {verdict.confounds.length > 0 && (
        <details>
          <summary>What else differs, in {counted(verdict.confounds.length, "pair")}</summary>
          <Sections sections={verdict.confounds} />
        </details>
      )}
      {cells.length > 0 ? (
        <CellTable summary={summary} params={params} />
      ) : (
        <p class="empty">This run has no cell, so there is nothing to show.</p>
      )}
      <div class={isSmall ? "figures beside" : "figures"}>
        <Figure figure={figures.map} leadsTo="tasks" />
        <Figure figure={figures.rates} leadsTo="tasks" />
      </div>
      <Figure figure={figures.front} leadsTo="tasks" />
      <Figure figure={figures.rankings} leadsTo="tasks">
        <Sections sections={flips} />
      </Figure>
      {verdict.notes.length > 0 && (
        <section>
          <h2>How the verdict was reached</h2>
          <Notes lines={verdict.notes} />
        </section>
      )}
      {isGraded && <Absent figures={Object.values(figures)} />}
    </>
  );
}
