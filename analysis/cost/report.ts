import type { Money } from "../../billing/money.ts";
import { tariffWarnings } from "../../billing/outlook.ts";
import type { ForcedWindow } from "../../billing/tariff.ts";
import { Database, type Runs } from "../../results/database.ts";
import type { Cell } from "../../results/record.ts";
import { lookupBy } from "../../support/group.ts";
import type { Bill } from "../bill.ts";
import { byCell, CELL, type CellName, type CellResults, nameOf, readCells, totalCounts } from "../cells.ts";
import { type Outcomes, passRate } from "../pass-rate.ts";
import { type Batch, FATE, readBatches } from "./batches.ts";
import { type Efficiency, efficiencyOf } from "./efficiency.ts";
import { asBilled, isFree, type Priced, reprice, type Terms } from "./pricing.ts";
import {
  type Breakdown,
  billFor,
  breakdownOf,
  type CostPerSuccess,
  costPerSuccess,
  mostUnbilled,
} from "./statement.ts";
import { storedTariffs } from "./stored-tariffs.ts";
import { findTarget, type TariffChoice } from "./target.ts";
import { readBilledCosts, readRepricedCosts } from "./task-costs.ts";

export interface CellOutcomes extends Cell, Outcomes {
  run: string;
  scripted: boolean;
  faulted_attempts: number;
  pass_rate: number | null;
}

export interface CellCost extends CellOutcomes, Breakdown {
  cost_per_success: CostPerSuccess | null;
}

/** The runs' requests on one set of terms. The cells, `unassigned` and `judging` add up to the bill. */
export interface Statement extends Breakdown {
  /** A cell of each run stands apart: runs are never pooled. */
  cells: CellCost[];
  /** The requests of trials that have no recorded attempt yet. */
  unassigned: Breakdown;
  /** The judge's requests. */
  judging: Breakdown;
  /** These two add up to the bill. A scripted model costs no money. */
  real: Bill;
  scripted: Bill;
  /** Requests at the provider's own figure. */
  reported: Bill;
  /** Requests whose recorded cost is not what their run's tariff gives. */
  unexplained: Bill;
  /** Requests during which the rates changed. */
  straddling: Bill;
}

export interface Repriced extends Statement {
  terms: { window: ForcedWindow | null; at: string | null; tariff: string | null };
}

export interface CostReport {
  runs: string[];
  billed: Statement & { most_unbilled: Money[] | null };
  /** On the terms asked for. With none, all peak and all off-peak, if some request was billed at either. */
  repriced: Repriced[];
  /** For each cell, as billed and on the terms asked for. */
  efficiency: { billed: Efficiency[]; repriced: Efficiency[] | null };
  warnings: string[];
}

export interface Repricing extends Omit<Terms, "tariff"> {
  tariff?: TariffChoice | undefined;
}

interface ScoredCell {
  cell: CellOutcomes;
  tasks: Outcomes[];
}

type CostBatch = Batch & { graded_repeats: number };

export function reportCost(dirs: Runs, asked?: Repricing): Promise<CostReport> {
  return Database.over(dirs, async (database) => {
    const { runs } = database;
    const stored = storedTariffs(runs);
    const target = asked?.tariff && (await findTarget(asked.tariff, runs, stored));
    await database.load("attempts");
    const results = await readCells(database);
    const faults = await database.rows<CellName & { attempts: number }>(
      `SELECT ${CELL}, count(*) AS attempts FROM attempts WHERE ${FATE} = 'faulted' GROUP BY ALL`,
    );
    const batches = await readBatches(database, stored, target ? [target.tariff] : [], "graded_repeats");

    const cells = cellsOf(results, faults, batches);
    const ownTariff = (batch: Batch) => stored.get(batch.run)?.get(batch.model);
    const repricedAt = (terms: Terms): Repriced => ({
      terms: {
        window: terms.window ?? null,
        at: terms.at === undefined ? null : new Date(terms.at).toISOString(),
        tariff: target?.title ?? null,
      },
      ...statementOf(
        batches.map((it) => reprice(it, ownTariff(it), it.fate === "judge" ? { ...terms, tariff: undefined } : terms)),
        cells,
      ),
    });
    const hasWindows = batches.some((it) => it.tariff_window === "peak" || it.tariff_window === "off-peak");
    const bothWindows: Terms[] = hasWindows ? [{ window: "peak" }, { window: "off-peak" }] : [];
    const billed = batches.map((it) => asBilled(it, ownTariff(it)));
    const warnings = batches.flatMap((it) => {
      const tariff = target?.tariff ?? ownTariff(it);
      return tariff && it.usage ? tariffWarnings(tariff, asked?.at ?? it.dispatched) : [];
    });
    const askedCosts = asked && (await readRepricedCosts(database, stored, { ...asked, tariff: target?.tariff }));
    return {
      runs: runs.map(({ run }) => run),
      billed: { ...statementOf(billed, cells), most_unbilled: mostUnbilled(billed) },
      repriced: (asked ? [{ ...asked, tariff: target?.tariff }] : bothWindows).map(repricedAt),
      efficiency: {
        billed: efficiencyOf(results, await readBilledCosts(database)),
        repriced: askedCosts ? efficiencyOf(results, askedCosts) : null,
      },
      warnings: [...new Set(warnings)],
    };
  });
}

function keyOf(run: string, cell: Cell | null): unknown[] {
  return cell ? [run, cell.model, cell.harness, cell.profile] : [];
}

function cellsOf(results: CellResults[], faults: (CellName & { attempts: number })[], batches: Batch[]): ScoredCell[] {
  // A killed run has requests before it has attempts.
  const scriptedOf = lookupBy(
    batches.filter((it) => it.scripted && it.fate !== "judge"),
    (it) => [it.run, it.model],
  );
  const faultsOf = byCell(faults);
  return results.map((result) => {
    const tasks = [...result.tasks.values()];
    const { passed, failed } = totalCounts(tasks);
    const cell = {
      ...nameOf(result),
      scripted: result.scripted || (!result.unmetered && scriptedOf([result.run, result.model]).length > 0),
      passed,
      failed,
      faulted_attempts: faultsOf(result)[0]?.attempts ?? 0,
      pass_rate: passRate(tasks)?.estimate ?? null,
    };
    return { cell, tasks };
  });
}

function statementOf(batches: Priced<CostBatch>[], cells: ScoredCell[]): Statement {
  const batchesOf = lookupBy(batches, (it) => keyOf(it.run, it.cell));
  const part = (isIn: (batch: Priced) => boolean): Bill => billFor(batches.filter(isIn));
  return {
    ...breakdownOf(batches),
    real: part((it) => !it.scripted),
    scripted: part((it) => it.scripted),
    reported: part((it) => it.cost_reported),
    unexplained: part((it) => it.cost !== null && !it.rates && !it.cost_reported && !it.imported && !isFree(it)),
    straddling: part((it) => it.straddles),
    unassigned: breakdownOf(batchesOf([]).filter((it) => it.fate !== "judge")),
    judging: breakdownOf(batches.filter((it) => it.fate === "judge")),
    cells: cells.map(({ cell, tasks }) => {
      const own = batchesOf(keyOf(cell.run, cell));
      return { ...cell, cost_per_success: costPerSuccess(own, tasks), ...breakdownOf(own) };
    }),
  };
}
