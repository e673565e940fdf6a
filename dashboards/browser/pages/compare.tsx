import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { ablationsOf } from "../../../analysis/compare/ablation.ts";
import { ablationNotes, ablationSections } from "../../../analysis/compare/ablation-wording.ts";
import { unpackEvidence } from "../../evidence.ts";
import { efforts } from "../../figures/efforts.ts";
import { ablationFigure, claimsFigure } from "../../figures/forests.ts";
import { histories } from "../../figures/histories.ts";
import { shownCells } from "../../shown-cells.ts";
import { withoutScripted } from "../../verdict.ts";
import { Absent, Figure } from "../chart.tsx";
import { Select, Switch } from "../controls.tsx";
import { Headline, Notes, Sections } from "../parts.tsx";
import type { PageProps } from "./page.ts";
import { TwoCells, TwoRuns } from "./pair.tsx";

const NO_HISTORY = {
  name: "history",
  heading: "History over runs",
  caption: "It takes a model that is in several runs.",
  charts: [],
};

export function ComparePage({ dashboard, params }: PageProps): VNode {
  const { summary, claims } = dashboard;
  const cells = shownCells(summary);
  const { evidence, ablations, ablation, effort, claim, pasts } = useMemo(() => {
    const evidence = unpackEvidence(dashboard.evidence);
    const ablations = ablationsOf(evidence.cells, evidence.usage);
    return {
      ...{ evidence, ablations, ablation: ablationFigure(cells, ablations) },
      ...{ effort: efforts(cells, evidence.cells), claim: claimsFigure(cells, claims) },
      pasts: histories(cells, evidence.cells, summary.same_tasks),
    };
  }, [dashboard]);
  const past = pasts.find(({ model }) => model === params.model) ?? pasts[0];
  const models = pasts.map(({ model }) => ({ value: model, name: model }));

  const isByRun = params.by === "run" && summary.runs.length > 1;
  // A cell that calls no model tests the tasks, so it is not what a reader wants to see first.
  const choices = isByRun
    ? summary.runs.map(({ run }) => ({ value: run, name: run }))
    : cells
        .toSorted((a, b) => Number(a.model === "none") - Number(b.model === "none"))
        .map(({ id, label }) => ({ value: id, name: label }));
  const known = (asked: string | undefined): string | undefined => choices.find(({ value }) => value === asked)?.value;
  const besides = (taken: string | undefined): string => choices.find(({ value }) => value !== taken)?.value ?? "";
  const a = known(params.a) ?? besides(params.b);
  const b = known(params.b) ?? besides(a);
  const Pair = isByRun ? TwoRuns : TwoCells;
  const kinds = [
    { value: "", name: "Cells" },
    { value: "run", name: "Runs" },
  ];
  return (
    <>
      {choices.length < 2 ? (
        <p class="empty">It takes two cells to compare. Give the command another run.</p>
      ) : (
        <>
          <div class="controls">
            {summary.runs.length > 1 && (
              <Switch label="What to compare" param="by" value={isByRun ? "run" : ""} choices={kinds} />
            )}
            <Select label="Compare" param="a" value={a} choices={choices} />
            <Select label="with" param="b" value={b} choices={choices} />
          </div>
          {a === b ? <p class="empty">Choose two that differ.</p> : <Pair {...{ dashboard, evidence, a, b, params }} />}
        </>
      )}
      <Figure figure={ablation} leadsTo="compare">
        <Sections sections={ablationSections(ablations)} />
        <Notes lines={ablationNotes(ablations)} />
      </Figure>
      <Figure figure={effort} leadsTo="tasks" />
      <Figure figure={claim} />
      {claims.map(({ name, run, answer }) => (
        <section key={`${name} ${run}`} class="claim">
          <Sections sections={[{ title: `${name} in ${run}` }]} />
          <Headline lines={withoutScripted(answer.headline)} />
          <details>
            <summary>Figures, departures and source</summary>
            <Sections sections={answer.sections} />
            <Notes lines={answer.notes} />
          </details>
        </section>
      ))}
      {past && (
        <Figure
          figure={past}
          leadsTo="tasks"
          controls={
            models.length > 1 && (
              <div class="controls">
                <Select label="Model" param="model" value={past.model} choices={models} />
              </div>
            )
          }
        />
      )}
      {cells.length > 0 && (
        <Absent figures={[ablation, effort, ...(claims.length > 0 ? [] : [claim]), past ?? NO_HISTORY]} />
      )}
    </>
  );
}
