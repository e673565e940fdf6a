// The table of tasks by cells, in which a row opens to its trials.
import { Fragment, type VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Counts } from "../../../analysis/cells.ts";
import { unfinished } from "../../../analysis/cells.ts";
import { percent } from "../../../analysis/formats.ts";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import { fittedApart } from "../../figures/text.ts";
import type { ShownCell } from "../../shown-cells.ts";
import { countsInWords, type TaskRow } from "../../task-rows.ts";
import { Name, Table } from "../parts.tsx";
import { hrefWith, type Params, setParams } from "../route.ts";
import { TrialList } from "./trial-list.tsx";

/** With more cells, their names stand upright. */
const FEW_CELLS = 9;
/** With more repeats, a box shows their shares and not each one. */
const FEW_REPEATS = 8;

interface MatrixProps {
  dashboard: Dashboard;
  cells: ShownCell[];
  rows: TaskRow[];
  params: Params;
}

export function Matrix({ dashboard, cells, rows, params }: MatrixProps): VNode {
  const labels = cells.map(({ label }) => label);
  const isUpright = cells.length > (innerWidth < 900 ? 2 : FEW_CELLS);
  const heads = isUpright ? fittedApart(labels, 38, (text) => text.length) : labels;
  const classes = [
    "matrix",
    isUpright && "upright",
    cells.length <= 4 && "few",
    cells.length > 2 * FEW_CELLS && "dense",
  ];
  // One handler, since a link in each of thousands of boxes would be slow to build.
  const onClick = ({ target }: MouseEvent): void => {
    const box = (target as Element).closest<HTMLTableCellElement>("td.repeats");
    const task = box?.parentElement?.dataset.task;
    if (box) setParams({ task, of: cells[box.cellIndex - 2]?.id });
  };
  return (
    <Table class={classes.filter(Boolean).join(" ")}>
      <thead>
        <tr>
          <th>Task</th>
          <th class="number">Passed</th>
          {heads.map((head, column) => (
            <th key={column} class="cell" title={labels[column]}>
              <Name>{head}</Name>
            </th>
          ))}
          <td />
        </tr>
      </thead>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the link at the head of each row opens the same trials. */}
      <tbody onClick={onClick}>
        {rows.map(({ task, rate, results }) => {
          const isOpen = task === params.task;
          return (
            <Fragment key={task}>
              <tr data-task={task} class={isOpen ? "open" : undefined}>
                <th scope="row" title={task}>
                  <a
                    href={hrefWith({ task: isOpen && !params.of ? null : task, of: null })}
                    aria-expanded={isOpen}
                    data-row
                  >
                    <Name>{task}</Name>
                  </a>
                </th>
                <td class="number muted">{rate === null ? "–" : `${percent(rate)}%`}</td>
                {results.map((counts, column) =>
                  counts ? (
                    <td
                      key={column}
                      class={`repeats${isOpen && cells[column]?.id === params.of ? " chosen" : ""}`}
                      title={inert(`${labels[column]}: ${countsInWords(counts)}`)}
                    >
                      {repeatsOf(counts)}
                    </td>
                  ) : (
                    <td key={column} />
                  ),
                )}
                <td />
              </tr>
              {isOpen && <Opened dashboard={dashboard} cells={cells} task={task} of={params.of} />}
            </Fragment>
          );
        })}
      </tbody>
    </Table>
  );
}

function repeatsOf(counts: Counts): VNode {
  const { passed, failed, errors, planned } = counts;
  const kinds = Object.entries({ passed, failed, error: errors, missing: unfinished(counts) });
  const boxes = kinds.flatMap(([kind, count]) => {
    if (planned <= FEW_REPEATS) return Array.from({ length: count }, (_, at) => <i key={kind + at} class={kind} />);
    return count > 0 ? <i key={kind} class={kind} style={{ flexGrow: count }} /> : [];
  });
  return <div>{boxes}</div>;
}

function Opened({
  dashboard,
  cells,
  task,
  of,
}: Omit<MatrixProps, "rows" | "params"> & { task: string; of: string | undefined }): VNode {
  const row = useRef<HTMLTableRowElement>(null);
  useEffect(() => row.current?.previousElementSibling?.scrollIntoView({ block: "nearest" }), []);
  const ofTask = dashboard.trials.filter((it) => it.task === task);
  const chosen = cells.filter(({ id }) => id === of);
  const trials = (chosen.length > 0 ? chosen : cells).flatMap(({ index }) =>
    ofTask.filter(({ cell }) => cell === index),
  );
  return (
    <tr class="opened" ref={row}>
      <td colSpan={cells.length + 3}>
        <div>
          {trials.length > 0 ? (
            <TrialList dashboard={dashboard} trials={trials} names={["cell"]} />
          ) : (
            <p class="muted">No trial has ended.</p>
          )}
        </div>
      </td>
    </tr>
  );
}
