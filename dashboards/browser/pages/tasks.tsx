import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { taskMatrix } from "../../figures/task-matrix.ts";
import { shownCells } from "../../shown-cells.ts";
import { TASK_FILTERS, taskRows, tasksInWords } from "../../task-rows.ts";
import { Figure } from "../chart.tsx";
import { CellSelect, More, rowsShown, Switch } from "../controls.tsx";
import { useKeys } from "../keys.ts";
import { Headline } from "../parts.tsx";
import { setParams } from "../route.ts";
import { Matrix } from "./matrix.tsx";
import type { PageProps } from "./page.ts";

const FIRST_ROWS = 120;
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
