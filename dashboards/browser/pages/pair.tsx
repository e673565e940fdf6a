// Two cells or two runs, compared in the browser by the functions that `compare` and `cost` run.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Section } from "../../../analysis/answer.ts";
import type { CompareOptions, Comparison, PairDetails } from "../../../analysis/compare/compare.ts";
import { comparisonInWords } from "../../../analysis/compare/wording.ts";
import { efficiencyOf } from "../../../analysis/cost/efficiency.ts";
import { efficiencyNotes, efficiencySection } from "../../../analysis/cost/efficiency-wording.ts";
import { gradedIn, type Outcomes, rateOf } from "../../../analysis/pass-rate.ts";
import { withoutPrefix } from "../../../analysis/select.ts";
import { confoundLines, settlingLine } from "../../../analysis/verdict-wording.ts";
import { counted } from "../../../analysis/wording.ts";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import type { PricedEvidence } from "../../evidence.ts";
import type { Figure as FigureSpec } from "../../figures/figure.ts";
import { forest } from "../../figures/forests.ts";
import { findCell, type ShownCell, shownCells, withCells } from "../../shown-cells.ts";
import { tryComparing, withoutScripted } from "../../verdict.ts";
import { Figure } from "../chart.tsx";
import { Headline, More, Name, Notes, rowsShown, Sections, Table } from "../parts.tsx";
import { href, type Params } from "../route.ts";

const FIRST_ROWS = 12;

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
  pairs: { cells: [ShownCell, ShownCell]; details: PairDetails | null }[];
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
    notes: notes.filter((note) => !note.includes("--json")),
    figure,
    pairs: pairs.map(({ cells, test }) => ({ cells, details: test.details })),
  };
}

function pairsIn({ groups }: Comparison, cells: ShownCell[]) {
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
  const [{ cells, details } = { cells: undefined, details: null }] = result.pairs;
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
      {isPaired && cells && details && <Flipped {...{ dashboard, cells, params }} flipped={details.flipped} />}
      <section>
        <h2>Cost on shared successes</h2>
        {!efficiency.some((it) => it.shared_successes) && (
          <p class="caption">
            It takes two cells with the same tasks, known costs in one currency, and a task that both solved.
          </p>
        )}
        <Sections sections={efficiencySection(efficiency, "as billed")} />
        <Notes lines={efficiencyNotes(efficiency, true)} />
      </section>
    </>
  );
}

interface FlippedProps extends Pick<PairProps, "dashboard" | "params">, Pick<PairDetails, "flipped"> {
  cells: [ShownCell, ShownCell];
}

function Flipped({ dashboard, cells, flipped, params }: FlippedProps): VNode {
  const shown = rowsShown(params.rows, FIRST_ROWS);
  const gapOf = ({ a, b }: { a: Outcomes; b: Outcomes }): number => rateOf(a) - rateOf(b);
  const largest = flipped.toSorted((one, other) => Math.abs(gapOf(other)) - Math.abs(gapOf(one)));
  // Each side's wins take turns, so that the first rows show both.
  const turn = new Map(
    [1, -1].flatMap((sign) => largest.filter((it) => Math.sign(gapOf(it)) === sign).map((it, at) => [it, at])),
  );
  const first = new Set(
    flipped.toSorted((one, other) => (turn.get(one) ?? 0) - (turn.get(other) ?? 0)).slice(0, shown),
  );
  const sideBySide = (task: string, isAhead: boolean): VNode | null => {
    const [a, b] = cells.map(({ index, tasks }, side) => {
      const name = (
        tasks.find((it) => it.task === task) ?? tasks.find((it) => withoutPrefix(it.task) === withoutPrefix(task))
      )?.task;
      const status = (side === 0) === isAhead ? "passed" : "failed";
      return dashboard.trials.find(
        (it) => it.cell === index && it.task === name && it.status === status && it.has_transcript,
      )?.trial;
    });
    if (!a || !b) return null;
    return (
      <a href={href("trajectory", { run: cells[0].run, trial: a, vsrun: cells[1].run, vs: b })} data-row>
        Side by side
      </a>
    );
  };
  const score = (own: Outcomes, isAhead: boolean): VNode => (
    <td class={isAhead ? undefined : "muted"}>
      <i class={`key ${isAhead ? "passed" : "failed"}`} />
      {own.passed} of {gradedIn(own)} passed
    </td>
  );
  return (
    <section>
      <h2>Tasks that flipped</h2>
      {flipped.length > 0 && (
        <p class="caption">
          {cells
            .map(
              ({ label }, side) =>
                `${inert(label)} did better on ${counted(flipped.filter((it) => gapOf(it) > 0 === (side === 0)).length, "task")}.`,
            )
            .join(" ")}
        </p>
      )}
      {flipped.length === 0 ? (
        <p class="caption">The two did equally well on every task that both have graded.</p>
      ) : (
        <Table>
          <thead>
            <tr>
              <th>Task</th>
              {cells.map(({ id, label }) => (
                <th key={id} class="prose">
                  <Name>{label}</Name>
                </th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {flipped
              .filter((it) => first.has(it))
              .map(({ task, a, b }) => (
                <tr key={task}>
                  <td class="prose">
                    <Name>{task}</Name>
                  </td>
                  {score(a, gapOf({ a, b }) > 0)}
                  {score(b, gapOf({ a, b }) < 0)}
                  <td>{dashboard.has_trajectories && sideBySide(task, gapOf({ a, b }) > 0)}</td>
                </tr>
              ))}
          </tbody>
        </Table>
      )}
      <More shown={shown} all={flipped.length} />
    </section>
  );
}
