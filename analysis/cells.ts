// What each cell of each run planned and got, task by task. Every verdict starts from these.
import type { Database } from "../results/database.ts";
import { type Manifest, plansOf } from "../results/manifest.ts";
import type { Cell } from "../results/record.ts";
import type { Run } from "../results/runs.ts";
import { lookupBy } from "../support/group.ts";
import type { Outcomes } from "./pass-rate.ts";
import { sum } from "./stats/moments.ts";

export interface Counts extends Outcomes {
  /** Trials that ended in a fault. They are missing data, as are planned trials that have not ended. */
  errors: number;
  planned: number;
}

/** The means are over graded trials, and null when one of them lacks the figure. */
export interface TaskResult extends Counts {
  reward: number | null;
  wall_ms: number | null;
}

export interface CellName extends Cell {
  run: string;
}

export interface CellResults extends CellName {
  source: Run;
  scripted: boolean;
  /** It reached its model past the gateway, so a model of that name in the grid says nothing of it. */
  unmetered: boolean;
  model_graded: boolean;
  translated: boolean | null;
  tasks: Map<string, TaskResult>;
  /** The rest is of its graded trials, and null where the record does not say. */
  sandboxes: string[] | null;
  tool_calls: number | null;
  started: { first: number; median: number } | null;
}

type TaskRow = Omit<TaskResult, "planned"> & { task: string };
type CellRow = Omit<CellResults, "source" | "tasks"> & { tasks: string };

export const CELL = "run, model, harness, profile";
export const GRADED = "status IN ('passed', 'failed')";

const NOTHING = { passed: 0, failed: 0, errors: 0, reward: null, wall_ms: null };

/** The planned cells in their order, and then any that only the record knows. Load the attempts first. */
export async function readCells(database: Database): Promise<CellResults[]> {
  const meanOf = (column: string): string =>
    `if(count(${column}) FILTER (is_graded) = count_if(is_graded), avg(${column}) FILTER (is_graded), NULL)`;
  // Tasks travel as JSON text, which reaches JavaScript several times faster than rows do.
  const rows = await database.rows<CellRow>(`
    WITH marked AS MATERIALIZED (
      SELECT ${CELL}, task, status, wall_ms, sandbox, tool_calls, ${GRADED} AS is_graded,
        if(isfinite(reward), reward, NULL) AS reward, epoch_ms(started_at) AS started
      FROM trials
    ), tasks AS (
      SELECT ${CELL}, {task: task, passed: count_if(status = 'passed'), failed: count_if(status = 'failed'),
        errors: count_if(NOT is_graded), reward: ${meanOf("reward")}, wall_ms: ${meanOf("wall_ms")}} AS result
      FROM marked GROUP BY ${CELL}, task
    ), facts AS (
      SELECT ${CELL}, list_sort(list(DISTINCT sandbox) FILTER (sandbox IS NOT NULL)) AS sandboxes,
        sum(tool_calls) AS tool_calls,
        if(count(started) > 0, {first: min(started), median: median(started)}, NULL) AS started
      FROM marked WHERE is_graded GROUP BY ${CELL}
    )
    FROM (
      SELECT ${CELL}, bool_or(scripted) AS scripted, bool_or(translated) AS translated, bool_or(unmetered) AS unmetered,
        bool_or(model_graded) AS model_graded
      FROM attempts GROUP BY ALL
    )
    LEFT JOIN (SELECT ${CELL}, to_json(list(result))::VARCHAR AS tasks FROM tasks GROUP BY ALL) USING (${CELL})
    LEFT JOIN facts USING (${CELL})
    ORDER BY ${CELL}`);
  const rowsOf = byCell(rows);
  return database.runs.flatMap((source) => {
    const { run, manifest } = source;
    const names = [...manifest.cells, ...rows.filter((it) => it.run === run)].map((it) => nameOf({ ...it, run }));
    return [...new Map(names.map((name) => [keyOf(name), name])).values()].map((name): CellResults => {
      const [row] = rowsOf(name);
      const { sandboxes = null, translated = null, tool_calls = null, started = null } = row ?? {};
      const unmetered = Boolean(row?.unmetered);
      return {
        ...{ ...name, source, sandboxes, unmetered, translated, tool_calls, started },
        scripted: !unmetered && Boolean(row?.scripted || manifest.models[name.model]?.scripted),
        model_graded: Boolean(row?.model_graded),
        tasks: withPlanned(JSON.parse(row?.tasks ?? "[]"), name, manifest),
      };
    });
  });
}

function withPlanned(rows: TaskRow[], cell: Cell, manifest: Manifest): Map<string, TaskResult> {
  // An import has no plan of its own, and its cells may come from jobs with different repeats.
  const most = manifest.imported
    ? rows.reduce((most, it) => Math.max(most, it.passed + it.failed + it.errors), 1)
    : Infinity;
  const planned = new Map<string, number>();
  const inferred = plansOf(manifest).map((plan) => ({ ...plan, repeats: Math.min(plan.repeats, most) }));
  for (const { cells, tasks, repeats } of [...inferred, ...(manifest.stated_plans ?? [])]) {
    if (!cells.some((it) => differingAxes(it, cell).length === 0)) continue;
    for (const task of tasks) planned.set(task, Math.max(planned.get(task) ?? 0, repeats));
  }
  const recorded = new Map(rows.map((row) => [row.task, row]));
  const unplanned = [...recorded.keys()].filter((task) => !planned.has(task)).sort();
  const results = new Map<string, TaskResult>();
  for (const task of [...planned.keys(), ...unplanned]) {
    const { passed, failed, errors, reward, wall_ms } = recorded.get(task) ?? NOTHING;
    const trials = Math.max(planned.get(task) ?? 0, passed + failed + errors);
    results.set(task, { passed, failed, errors, planned: trials, reward, wall_ms });
  }
  return results;
}

export const CELL_AXES = ["model", "harness", "profile"] as const;

export function differingAxes(a: Cell, b: Cell): (keyof Cell)[] {
  return CELL_AXES.filter((axis) => a[axis] !== b[axis]);
}

export function nameOf({ run, model, harness, profile }: CellName): CellName {
  return { run, model, harness, profile };
}

function partsOf({ run, model, harness, profile }: CellName): string[] {
  return [run, model, harness, profile];
}

export function keyOf(cell: CellName): string {
  return JSON.stringify(partsOf(cell));
}

export function byCell<Row extends CellName>(rows: Row[]): (cell: CellName) => Row[] {
  const rowsOf = lookupBy(rows, partsOf);
  return (cell) => rowsOf(partsOf(cell));
}

export function totalCounts(parts: Counts[]): Counts {
  const total = (name: keyof Counts): number => sum(parts.map((it) => it[name]));
  return { passed: total("passed"), failed: total("failed"), errors: total("errors"), planned: total("planned") };
}

/** Planned trials that have not ended. */
export function unfinished({ planned, passed, failed, errors }: Counts): number {
  return planned - passed - failed - errors;
}
