import { CELL, type CellName, keyOf } from "../analysis/cells.ts";
import { summarize } from "../analysis/summary.ts";
import { Database } from "../results/database.ts";
import type { Dashboard, TrialRow } from "./dashboard.ts";

/** Everything that the front end shows of some runs, which may still be running, but their trajectories. */
export async function readDashboard(dirs: string[]): Promise<Dashboard> {
  const summary = await summarize(dirs);
  const places = new Map(summary.cells.map((cell, index) => [keyOf(cell), index]));
  const rows = await Database.over(dirs, (database) =>
    database.rows<CellName & Omit<TrialRow, "cell">>(`
      SELECT ${CELL}, trial, attempt, task, repeat_index, status, label, detail, label_step AS step, reward, cost,
        currency, turns, wall_ms
      FROM trials ORDER BY ${CELL}, task, repeat_index`),
  );
  const trials = rows.flatMap(({ run, model, harness, profile, ...row }) => {
    const cell = places.get(keyOf({ run, model, harness, profile }));
    return cell === undefined ? [] : { cell, ...row };
  });
  return { summary, trials, has_trajectories: true };
}
