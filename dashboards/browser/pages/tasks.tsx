import { Fragment, type VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Counts } from "../../../analysis/cells.ts";
import { percent } from "../../../analysis/wording.ts";
import { inert } from "../../../support/inert.ts";
import type { Dashboard } from "../../dashboard.ts";
import { taskMatrix } from "../../figures/task-matrix.ts";
import { fittedApart } from "../../figures/text.ts";
import { type ShownCell, shownCells } from "../../shown-cells.ts";
import { countsInWords, TASK_FILTERS, type TaskRow, taskRows, tasksInWords } from "../../task-rows.ts";
import { Figure } from "../chart.tsx";
import { useKeys } from "../keys.ts";
import { Headline, More, Name, rowsShown, Switch, Table } from "../parts.tsx";
import { hrefWith, type Params, setParams } from "../route.ts";
import { CellSelect } from "./failures.tsx";
import type { PageProps } from "./page.ts";
import { TrialList } from "./trial-list.tsx";

const FIRST_ROWS = 120;
/** With more cells, their names stand upright. */
const FEW_CELLS = 9;
/** With more repeats, a box shows their shares and not each one. */
const FEW_REPEATS = 8;
const KEY = { passed: "passed", failed: "failed", error: "error", missing: "not run" };

export function TasksPage({ dashboard, params }: PageProps): VNode {
  const all = shownCells(dashboard.summary);
  const chosen = all.find(({ id }) => id === params.cell);
  const cells = useMemo(() => (chosen ? [chosen] : all), [dashboard, chosen]);
  const rows = useMemo(() => taskRows(cells), [cells]);
  const figure = useMemo(() => taskMatrix(cells, rows), [rows]);
  useKeys({ Escape: () => setParams({ task: null, of: null }) });
  if (rows.length === 0) return <p class="empty">These runs have no task.</p>;

  const named = rows.filter(({ task }) => task.toLowerCase().includes(params.q?.toLowerCase() ?? ""));
  const filters = Object.entries(TASK_FILTERS).map(([value, { name, keeps }]) => {
    const kept = named.filter(keeps);
    return { value: value === "all" ? "" : value, name, kept, count: kept.length };
  });
  const hasRepeats = cells.some(({ tasks }) => tasks.some(({ planned }) => planned > 1));
  const { kept = named, value: filter = "" } = filters.find(({ value }) => value === params.show) ?? {};
  const shown = Math.max(rowsShown(params.rows, FIRST_ROWS), kept.findIndex(({ task }) => task === params.task) + 1);
  return (
    <>
      <Headline lines={tasksInWords(rows, cells)} />
      <div class="controls">
        {all.length > 1 && <CellSelect cells={all} chosen={chosen} />}
        <Switch label="Tasks" param="show" value={filter} choices={filters} />
        <Finder typed={params.q ?? ""} />
      </div>
      <p class="caption keys">
        {hasRepeats ? "Each bar holds a cell's repeats of a task." : "Each bar is a trial."}
        {Object.entries(KEY).map(([kind, words]) => (
          <span key={kind}>
            <i class={`key ${kind}`} />
            {words}
          </span>
        ))}
      </p>
      {kept.length > 0 ? (
        <Matrix dashboard={dashboard} cells={cells} rows={kept.slice(0, shown)} params={params} />
      ) : (
        <p class="empty">No task is of this kind.</p>
      )}
      <More shown={shown} all={kept.length} />
      {cells.length > 1 && <Figure figure={figure} leadsTo="tasks" />}
    </>
  );
}

/** The URL lags behind the keys, and writing it back would break off a word that an input method is composing. */
function Finder({ typed }: { typed: string }): VNode {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = typed;
  }, [typed]);
  return (
    <input
      ref={field}
      type="search"
      class="finds"
      aria-label="Find a task"
      placeholder="Find a task"
      onInput={(event) => setParams({ q: event.currentTarget.value, rows: null })}
    />
  );
}

interface MatrixProps {
  dashboard: Dashboard;
  cells: ShownCell[];
  rows: TaskRow[];
  params: Params;
}

function Matrix({ dashboard, cells, rows, params }: MatrixProps): VNode {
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

function repeatsOf({ passed, failed, errors, planned }: Counts): VNode {
  const kinds = Object.entries({ passed, failed, error: errors, missing: planned - passed - failed - errors });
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
