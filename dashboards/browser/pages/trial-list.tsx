import type { VNode } from "preact";
import { formatDuration } from "../../../analysis/formats.ts";
import { costWords } from "../../../analysis/usage-wording.ts";
import { inert } from "../../../support/inert.ts";
import type { Dashboard, TrialRow } from "../../dashboard.ts";
import { shownCells } from "../../shown-cells.ts";
import { Stacked, Table } from "../parts.tsx";
import { trialHref } from "../route.ts";

interface TrialListProps {
  dashboard: Dashboard;
  trials: TrialRow[];
  /** What tells its rows apart. */
  names: ("task" | "cell")[];
}

/** Each row leads to its trajectory, at the step that shows its label. */
export function TrialList({ dashboard: { summary, has_trajectories }, trials, names }: TrialListProps): VNode {
  const cells = new Map(shownCells(summary).map((cell) => [cell.index, cell]));
  const hasRepeats = summary.cells.some(({ tasks }) => tasks.some(({ planned }) => planned > 1));
  const hasDetail = trials.some(({ detail }) => detail);
  const [hasCost, hasTime] = [trials.some(({ cost }) => cost), trials.some(({ wall_ms }) => wall_ms !== null)];
  return (
    <Table class="trials">
      <thead>
        <tr>
          <th>Outcome</th>
          <th>Trial</th>
          {hasDetail && <th>Cause</th>}
          {hasCost && <th class="number">Cost</th>}
          {hasTime && <th class="number">Time</th>}
        </tr>
      </thead>
      <tbody>
        {trials.map(({ trial, status, label, step, detail, cost, currency, wall_ms, ...row }) => {
          const { run = "", label: cell = "" } = cells.get(row.cell) ?? {};
          const [first, ...rest] = [
            ...names.map((name) => (name === "task" ? row.task : cell)),
            ...(hasRepeats ? [`repeat ${row.repeat_index + 1}`] : []),
          ];
          const outcome = `${inert(label ?? status)}${status === "error" && label ? " (error)" : ""}${step ? `, step ${step}` : ""}`;
          const paid = costWords({ cost, currency });
          return (
            <tr key={`${run} ${trial}`}>
              <td>
                <i class={`key ${status}`} />
                {has_trajectories ? (
                  <a href={trialHref(run, trial, step)} data-row>
                    {outcome}
                  </a>
                ) : (
                  outcome
                )}
              </td>
              <td class="prose">
                <Stacked lines={[first ?? "", ...(rest.length > 0 ? [rest.join(" · ")] : [])]} />
              </td>
              {hasDetail && (
                <td class="prose cause">
                  <span>{inert(detail ?? "")}</span>
                </td>
              )}
              {hasCost && <td class="number">{paid ? `${row.incomplete_requests ? "≥ " : ""}${paid}` : "–"}</td>}
              {hasTime && <td class="number">{wall_ms === null ? "–" : formatDuration(wall_ms)}</td>}
            </tr>
          );
        })}
      </tbody>
    </Table>
  );
}
