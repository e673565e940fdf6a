import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { tableOf } from "../../../analysis/answer.ts";
import { outOf, toolFailures } from "../../../analysis/failures/wording.ts";
import { formatCount } from "../../../analysis/formats.ts";
import { sum } from "../../../analysis/stats/moments.ts";
import { labelInWords } from "../../../analysis/wording.ts";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import { failureLabels, labelCounts } from "../../figures/failures.ts";
import { findCell, type ShownCell, shownCells, withCells } from "../../shown-cells.ts";
import { Figure } from "../chart.tsx";
import { CellSelect, More, rowsShown, Switch } from "../controls.tsx";
import { Headline, Name, Notes, Sections } from "../parts.tsx";
import { trialHref } from "../route.ts";
import type { PageProps } from "./page.ts";
import { TrialList } from "./trial-list.tsx";

const FIRST_ROWS = 30;

export function FailuresPage({ dashboard, params }: PageProps): VNode {
  const { summary, failures, trials } = dashboard;
  const cells = shownCells(summary);
  const figure = useMemo(() => failureLabels(cells), [dashboard]);
  const cell = cells.find(({ id }) => id === params.cell);
  const counts = labelCounts(cell ? [cell] : cells);
  const label = counts.find((it) => it.label === params.label)?.label;
  // Those that a step explains come first.
  const listed = trials
    .filter((it) => it.status !== "passed" && (!cell || it.cell === cell.index))
    .filter((it) => !label || (it.label ?? "unlabelled") === label)
    .sort((a, b) => Number(a.step === null) - Number(b.step === null));
  const shown = rowsShown(params.rows, FIRST_ROWS);
  const labels = [
    { value: "", name: "All", count: sum(counts.map((it) => it.trials)) },
    ...counts.map((it) => ({ value: it.label, name: labelInWords(it), count: it.trials })),
  ];
  return (
    <>
      <Headline lines={failures.headline} />
      <Notes lines={failures.notes} />
      {!cell && !label && <Figure figure={figure} leadsTo="failures" />}
      {figure.charts.length === 0 ? (
        <p class="empty">{summary.passed > 0 ? "Every trial that ended has passed." : "No trial has ended yet."}</p>
      ) : (
        <section>
          <h2>Trials that did not pass</h2>
          <div class="controls">
            {cells.length > 1 && <CellSelect cells={cells} chosen={cell} />}
            <Switch label="Label" param="label" value={label ?? ""} choices={labels} />
          </div>
          {listed.length === 0 && <p class="empty">This cell has no failure.</p>}
          {listed.length > 0 && (
            <TrialList
              dashboard={dashboard}
              trials={listed.slice(0, shown)}
              names={cell || cells.length === 1 ? ["task"] : ["task", "cell"]}
            />
          )}
          <More shown={shown} all={listed.length} />
        </section>
      )}
      <Signals dashboard={dashboard} cells={cell ? [cell] : cells} />
    </>
  );
}

/** What the rules found in transcripts, beyond the labels. */
function Signals({
  dashboard: { failures, has_trajectories },
  cells,
}: {
  dashboard: Dashboard;
  cells: ShownCell[];
}): VNode {
  const read = withCells(cells, failures.cells).filter(({ row }) => row.with_transcript > 0);
  const table = tableOf(read, {
    Cell: ({ cell }) => cell.label,
    Transcripts: ({ row }) => formatCount(row.with_transcript),
    "False claims of success": ({ row }) => outOf(row.false_claims, row.claims),
    "Silent failures": ({ row }) => formatCount(row.silent),
    "Tool failures": ({ row }) => toolFailures(row),
  });
  const suspicions = failures.suspicions.filter((it) => findCell(cells, it));
  return (
    <>
      {suspicions.length > 0 && (
        <section>
          <h2>Passes to look at</h2>
          <p class="caption">These passed, but made a call that looks like cheating.</p>
          <ul class="notes">
            {suspicions.map(({ trial, task, step, kind, quote, ...name }, index) => (
              <li key={index}>
                {has_trajectories ? (
                  <a href={trialHref(name.run, trial, step)} data-row>
                    {kind}, step {step}
                  </a>
                ) : (
                  `${kind}, step ${step}`
                )}
                : <Name>{`${task} · ${findCell(cells, name)?.label}`}</Name> {quote && <code>{inert(quote)}</code>}
              </li>
            ))}
          </ul>
        </section>
      )}
      {read.length > 0 && (
        <section>
          <h2>What the transcripts show</h2>
          <Sections sections={[{ table }]} />
        </section>
      )}
    </>
  );
}
