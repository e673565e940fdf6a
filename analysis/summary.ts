import { Database, type Runs } from "../results/database.ts";
import type { Cell } from "../results/record.ts";
import type { Run } from "../results/runs.ts";
import { type Bill, billOf, readSpend, type Spend, type Tokens, tokensOf } from "./bill.ts";
import { byCell, CELL, type CellName, type Counts, GRADED, nameOf, readCells, totalCounts } from "./cells.ts";
import { type PassRate, passRate } from "./pass-rate.ts";
import { sum } from "./stats/moments.ts";

export interface TaskCounts extends Counts {
  task: string;
}

export interface CellSummary extends Cell, Counts {
  run: string;
  scripted: boolean;
  /** A judge model gave some of its grades. */
  model_graded: boolean;
  /** The gateway translated between its harness's protocol and its model's. */
  translated: boolean;
  pass_rate: PassRate | null;
  bill: Bill;
  /** The mean over tasks of a graded trial's cost, to set against the pass rate. Null if unknown or in two currencies. */
  cost_per_trial: { amount: number; currency: string; is_lower_bound: boolean } | null;
  /** Over the same requests as the bill. */
  tokens: Tokens;
  /** Over the graded trials that have the figure, which the next two count. Only an import may have it for some. */
  median_wall_ms: number | null;
  median_turns: number | null;
  with_wall_ms: number;
  with_turns: number;
  /** Trials that did not pass, the commonest label first. */
  labels: { status: "failed" | "error"; label: string; trials: number }[];
  tasks: TaskCounts[];
}

export interface Summary extends Counts {
  runs: { run: string; name: string; created_at: string }[];
  /** A cell of each run stands apart: runs are never pooled. */
  cells: CellSummary[];
  /** Some cell is scripted. */
  scripted: boolean;
  /** Every run planned the same tasks, in the same versions. */
  same_tasks: boolean;
  /** Every request of every run to a real model. */
  bill: Bill;
  /** What the meter read for the scripted model, which costs no money. */
  scripted_bill: Bill;
  /** The part of `bill` that is in no cell, because its trials have no recorded attempt yet. */
  unassigned_bill: Bill;
  /** The judge's requests, which are in no cell. They are part of `bill`, or of `scripted_bill`. */
  judge_bill: Bill;
  judge_scripted: boolean;
}

interface AttemptTotals extends CellName {
  requests: number | null;
}

interface GradedTotals extends CellName {
  median_wall_ms: number | null;
  median_turns: number | null;
  with_wall_ms: number;
  with_turns: number;
  currencies: string[] | null;
  lacks_some_cost: boolean | null;
}

interface TaskRow extends CellName {
  mean_cost: number | null;
}

type LabelRow = CellName & CellSummary["labels"][number];

/** The five columns of every cell, and its counts by task. */
export function summarize(dirs: Runs): Promise<Summary> {
  return Database.over(dirs, async (database) => {
    // Attempts first: in a live run, every request of a recorded attempt is then in the bill.
    await database.load("attempts");
    const attempts = await database.rows<AttemptTotals>(
      `SELECT ${CELL}, sum(requests) AS requests FROM attempts GROUP BY ALL`,
    );
    const graded = await database.rows<GradedTotals>(`
      SELECT ${CELL}, median(wall_ms) AS median_wall_ms, median(turns) AS median_turns,
        count(wall_ms) AS with_wall_ms, count(turns) AS with_turns,
        list(DISTINCT currency) FILTER (currency IS NOT NULL) AS currencies,
        bool_or((cost IS NULL AND requests IS DISTINCT FROM 0) OR incomplete_requests > 0) AS lacks_some_cost
      FROM trials WHERE ${GRADED} GROUP BY ALL`);
    const tasks = await database.rows<TaskRow>(`
      SELECT ${CELL}, avg(coalesce(cost, 0)) AS mean_cost FROM trials WHERE ${GRADED} GROUP BY ${CELL}, task ORDER BY task`);
    const labels = await database.rows<LabelRow>(`
      SELECT ${CELL}, if(${GRADED}, 'failed', 'error') AS status, coalesce(label, 'unlabelled') AS label, count(*) AS trials
      FROM trials WHERE status <> 'passed' GROUP BY ALL ORDER BY trials DESC, label`);
    const spend = await readSpend(database);
    const scriptedSpend = spend.filter((it) => it.scripted_model && !it.is_judge);

    const of = {
      attempts: byCell(attempts),
      graded: byCell(graded),
      tasks: byCell(tasks),
      labels: byCell(labels),
      spend: byCell(spend.flatMap((it) => (it.cell ? { ...it, ...it.cell } : []))),
    };
    const cells = (await readCells(database)).map((cell): CellSummary => {
      const [[tried], [totals]] = [of.attempts(cell), of.graded(cell)];
      const counts = [...cell.tasks].map(([task, result]) => ({ task, ...totalCounts([result]) }));
      // A killed run has requests before it has attempts.
      const wasScripted = scriptedSpend.some((it) => it.run === cell.run && it.scripted_model === cell.model);
      return {
        ...nameOf(cell),
        scripted: cell.scripted || (wasScripted && !cell.unmetered),
        model_graded: cell.model_graded,
        translated: cell.translated ?? false,
        ...totalCounts(counts),
        pass_rate: passRate(counts),
        bill: billOf(of.spend(cell), tried?.requests ?? 0),
        cost_per_trial: totals ? costPerTrial(totals, of.tasks(cell)) : null,
        tokens: tokensOf(of.spend(cell)),
        median_wall_ms: totals?.median_wall_ms ?? null,
        median_turns: totals?.median_turns ?? null,
        with_wall_ms: totals?.with_wall_ms ?? 0,
        with_turns: totals?.with_turns ?? 0,
        labels: of.labels(cell).map(({ status, label, trials }) => ({ status, label, trials })),
        tasks: counts,
      };
    });
    return summaryOf(database.runs, cells, spend);
  });
}

function summaryOf(runs: Run[], cells: CellSummary[], spend: Spend[]): Summary {
  const scriptedCells = byCell(cells.filter((cell) => cell.scripted));
  const isScripted = ({ run, cell, scripted_model }: Spend): boolean =>
    cell ? scriptedCells({ run, ...cell }).length > 0 : Boolean(scripted_model);
  const totalBill = (scripted: boolean): Bill => {
    const own = spend.filter((it) => isScripted(it) === scripted);
    const inCells = cells.filter((cell) => cell.scripted === scripted).map((cell) => cell.bill.requests);
    return billOf(own, sum(inCells) + sum(own.map((it) => (it.cell ? 0 : it.requests))));
  };
  const suites = runs.map(({ manifest }) =>
    JSON.stringify(
      Object.entries(manifest.tasks)
        .map(([task, { hash }]) => `${task} ${hash}`)
        .sort(),
    ),
  );
  return {
    runs: runs.map(({ run, manifest }) => ({ run, name: manifest.name, created_at: manifest.created_at })),
    scripted: cells.some((cell) => cell.scripted),
    same_tasks: new Set(suites).size <= 1,
    ...totalCounts(cells),
    bill: totalBill(false),
    scripted_bill: totalBill(true),
    unassigned_bill: billOf(spend.filter((it) => !it.cell && !it.is_judge && !isScripted(it))),
    judge_bill: billOf(spend.filter((it) => it.is_judge)),
    judge_scripted: spend.some((it) => it.is_judge && it.scripted_model),
    cells,
  };
}

function costPerTrial(totals: GradedTotals, tasks: TaskRow[]): CellSummary["cost_per_trial"] {
  const [currency, another] = totals.currencies ?? [];
  if (!currency || another) return null;
  const means = tasks.flatMap((it) => it.mean_cost ?? []);
  const [amount, is_lower_bound] = [sum(means) / means.length, Boolean(totals.lacks_some_cost)];
  return amount === 0 && is_lower_bound ? null : { amount, currency, is_lower_bound };
}
