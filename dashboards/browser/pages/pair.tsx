// Two cells or two runs, compared in the browser by the functions that `compare` and `cost` run.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Section } from "../../../analysis/answer.ts";
import type { CompareOptions, Comparison, Pair as TestedPair } from "../../../analysis/compare/compare.ts";
import { comparisonInWords } from "../../../analysis/compare/wording.ts";
import { efficiencyOf } from "../../../analysis/cost/efficiency.ts";
import { efficiencyNotes, efficiencySection } from "../../../analysis/cost/efficiency-wording.ts";
import { confoundLines, settlingLine } from "../../../analysis/verdict-wording.ts";
import type { Dashboard } from "../../dashboard.ts";
import type { PricedEvidence } from "../../evidence.ts";
import type { Figure as FigureSpec } from "../../figures/figure.ts";
import { forest } from "../../figures/forests.ts";
import { findCell, type ShownCell, shownCells, withCells } from "../../shown-cells.ts";
import { tryComparing, withoutJson, withoutScripted } from "../../verdict.ts";
import { Figure } from "../chart.tsx";
import { Headline, Name, Notes, Sections } from "../parts.tsx";
import { href, type Params } from "../route.ts";
import { Flipped } from "./flipped.tsx";

interface PairProps {
  dashboard: Dashboard;
  evidence: PricedEvidence;
  a: string;
  b: string;
  params: Params;
}

interface Compared {
  headline: string[];
  tables: Section[];
  notes: string[];
  figure: FigureSpec;
  pairs: Pair[];
}

function compared(evidence: PricedEvidence, cells: ShownCell[], options?: CompareOptions): Compared | string {
  const comparison = tryComparing({ ...evidence, cells: evidence.cells.filter((it) => findCell(cells, it)) }, options);
  if (typeof comparison === "string") return comparison;
  const { headline, sections, notes } = comparisonInWords({ ...comparison, interactions: [], ablations: [] });
  const pairs = pairsIn(comparison, cells);
  const ofRuns = pairs.length > 1 && options?.baseline && pairs[0]?.cells.map(({ run }) => run).join(" − ");
  const contrasts = pairs.map(({ test, cells: [a, b], held }) => ({
    test,
    names: ofRuns && held ? [held] : [test.a, test.b],
    link: { a: a.id, b: b.id },
  }));
  const isPaired = pairs.some(({ test }) => test.tasks > 0);
  const equal = notes.find((note) => note.startsWith("Held equal"));
  const figure = {
    name: "difference",
    heading: "Paired difference",
    caption: `${ofRuns ? `${ofRuns}, on` : "On"} the tasks that both have graded.`,
    charts: isPaired ? [forest(contrasts, "Difference in pass rate (points)", cells, equal)] : [],
  };
  return {
    headline: withoutScripted(headline),
    tables: sections.filter(({ table }) => table),
    notes: withoutJson(notes),
    figure,
    pairs,
  };
}

interface Pair {
  test: TestedPair;
  cells: [ShownCell, ShownCell];
  held: string;
}

function pairsIn({ groups }: Comparison, cells: ShownCell[]): Pair[] {
  return groups.flatMap(({ arms, pairs, held }) =>
    pairs.flatMap((test) => {
      const [a, b] = [test.a, test.b].map(
        (name) => arms.filter(({ label }) => label === name).map((it) => findCell(cells, it))[0],
      );
      return a && b ? { test, cells: [a, b] as [ShownCell, ShownCell], held: Object.values(held).join(" · ") } : [];
    }),
  );
}

export function TwoRuns({ dashboard, evidence, a, b, params }: PairProps): VNode {
  const result = useMemo(() => {
    const cells = shownCells(dashboard.summary).filter(({ run }) => run === a || run === b);
    const result = compared(evidence, cells, { by: "run", baseline: `run=${b}` });
    return typeof result === "string" ? compared(evidence, cells, { by: "run" }) : result;
  }, [evidence, a, b]);
  if (typeof result === "string") return <p class="empty">{result}</p>;
  const { headline, figure, pairs, tables, notes } = result;
  const [only, another] = pairs;
  if (only && !another)
    return <TwoCells {...{ dashboard, evidence, params }} a={only.cells[0].id} b={only.cells[1].id} />;
  return (
    <>
      <Headline lines={[`${a} against ${b}, cell by cell.`, ...headline]} />
      <Figure figure={figure} leadsTo="compare" />
      <section>
        <h2>Each pair</h2>
        <p class="caption">Open one for the tasks that flipped and the cost on shared successes.</p>
        <ul class="notes">
          {pairs.map(({ cells: [one, other] }) => (
            <li key={`${one.id} ${other.id}`}>
              <a href={href("compare", { a: one.id, b: other.id })} onClick={() => scrollTo(0, 0)} data-row>
                <Name>{`${one.label} against ${other.label}`}</Name>
              </a>
            </li>
          ))}
        </ul>
        <details>
          <summary>Tables</summary>
          <Sections sections={tables} />
        </details>
        <Notes lines={notes} />
      </section>
    </>
  );
}

export function TwoCells({ dashboard, evidence, a, b, params }: PairProps): VNode {
  const all = shownCells(dashboard.summary);
  const { result, efficiency } = useMemo(() => {
    const cells = all.filter(({ id }) => id === a || id === b);
    const results = evidence.cells.filter((it) => findCell(cells, it));
    const efficiency = withCells(cells, efficiencyOf(results, evidence.costsOf)).map(({ row }) => row);
    return { result: compared(evidence, cells), efficiency };
  }, [evidence, a, b]);
  if (typeof result === "string") return <p class="empty">{result}</p>;
  const { headline, figure, tables, notes } = result;
  const [pair] = result.pairs;
  const details = pair?.test.details;
  const findings = details
    ? [...confoundLines(details), ...(details.to_settle ? [settlingLine(details.to_settle, "a gap")] : [])]
    : [];
  const isPaired = figure.charts.length > 0;
  const alone = "This test is of these two alone. The overview's is corrected for all the pairs that could be picked.";
  return (
    <>
      <Headline lines={headline} />
      <Notes lines={[...findings, ...notes, ...(all.length > 2 ? [alone] : [])]} />
      {isPaired ? (
        <Figure figure={figure}>
          <Sections sections={tables} />
        </Figure>
      ) : (
        <section>
          <h2>{figure.heading}</h2>
          <p class="caption">There is none, since no task has a grade in both cells.</p>
          <Sections sections={tables} />
        </section>
      )}
      {isPaired && pair && details && (
        <Flipped {...{ dashboard, params }} cells={pair.cells} flipped={details.flipped} />
      )}
      <section>
        <h2>Cost on shared successes</h2>
        {!efficiency.some((it) => it.shared_successes) && (
          <p class="caption">
            It takes two cells with the same tasks, known costs in one currency, and a task that both solved.
          </p>
        )}
        <Sections sections={efficiencySection(efficiency, "as billed")} />
        <Notes lines={efficiencyNotes(efficiency)} />
      </section>
    </>
  );
}
