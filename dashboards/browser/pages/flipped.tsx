import type { VNode } from "preact";
import type { PairDetails } from "../../../analysis/compare/compare.ts";
import { counted } from "../../../analysis/formats.ts";
import { gradedIn, type Outcomes, rateOf } from "../../../analysis/pass-rate.ts";
import { withoutPrefix } from "../../../analysis/select.ts";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import type { ShownCell } from "../../shown-cells.ts";
import { More, rowsShown } from "../controls.tsx";
import { Name, Table } from "../parts.tsx";
import { href, type Params } from "../route.ts";

const FIRST_ROWS = 12;

interface FlippedProps extends Pick<PairDetails, "flipped"> {
  dashboard: Dashboard;
  params: Params;
  cells: [ShownCell, ShownCell];
}

export function Flipped({ dashboard, cells, flipped, params }: FlippedProps): VNode {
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
