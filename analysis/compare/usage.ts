// What the cells of an ablation used, task by task.
import type { Database } from "../../results/database.ts";
import { CONTEXT_SQL } from "../../results/tokens.ts";
import { byCell, CELL, type CellName, type CellResults, GRADED, keyOf } from "../cells.ts";
import { readOffPeakCosts } from "../cost/task-costs.ts";
import { ablationPairs, type CellUsage, type TaskUsage } from "./ablation.ts";

/** By `keyOf`. It reads the log of requests, and so nothing unless there is an ablation. */
export async function readUsage(database: Database, cells: CellResults[]): Promise<Record<string, CellUsage>> {
  const ablated = [...new Set(ablationPairs(cells).flat())];
  if (ablated.length === 0) return {};
  const meanOf = (value: string): string => `if(count(${value}) = count(*), avg(${value}), NULL)`;
  const rowsOf = byCell(
    await database.rows<CellName & Omit<TaskUsage, "cost"> & { task: string; is_partial: boolean }>(`
      WITH openings AS (
        SELECT run, trial, attempt, arg_min(${CONTEXT_SQL}, request) AS opening
        FROM requests WHERE complete AND http_status = 200 AND NOT side GROUP BY ALL
      )
      SELECT ${CELL}, task, ${meanOf(`${CONTEXT_SQL} + output_tokens`)} AS tokens, avg(opening) AS opening,
        coalesce(bool_or(incomplete_requests > 0), false) AS is_partial
      FROM trials LEFT JOIN openings USING (run, trial, attempt) WHERE ${GRADED} GROUP BY ALL`),
  );
  const costsOf = await readOffPeakCosts(database);
  const usageOf = (cell: CellResults): CellUsage => {
    const [rows, costs] = [rowsOf(cell), costsOf(cell)];
    const tasks = rows.map(({ task, tokens, opening }) => ({
      ...{ task, tokens, opening },
      cost: costs.tasks.get(task)?.cost ?? null,
    }));
    return { currency: costs.currency, is_partial: rows.some((it) => it.is_partial), tasks };
  };
  return Object.fromEntries(ablated.map((cell) => [keyOf(cell), usageOf(cell)]));
}
