// What graded trials cost, task by task, for the statistics that take the task as their unit.
import type { Database } from "../../results/database.ts";
import { groupBy, lookupBy } from "../../support/group.ts";
import { byCell, CELL, type CellName, GRADED } from "../cells.ts";
import { sum } from "../stats/moments.ts";
import { readBatches } from "./batches.ts";
import { isFree, isUnpriced, reprice, type Terms } from "./pricing.ts";
import { type StoredTariffs, storedTariffs } from "./stored-tariffs.ts";

/** Means over a task's graded trials, and over those that passed. Null when one of them has no known cost. */
export interface TaskCost {
  cost: number | null;
  passing_cost: number | null;
}

export interface CellCosts {
  /** Null when nothing was paid for, and when it was in two currencies, which also leaves every cost unknown. */
  currency: string | null;
  /** Some request has no final usage. */
  is_lower_bound: boolean;
  tasks: Map<string, TaskCost>;
}

export type CostsOf = (cell: CellName) => CellCosts;

interface TrialCost extends CellName {
  trial: string;
  task: string;
  passed: boolean;
  cost: number | null;
  currency: string | null;
  is_partial: boolean;
  is_unmetered: boolean;
}

export async function readBilledCosts(database: Database): Promise<CostsOf> {
  return costsOf(await readTrialCosts(database));
}

/** An imported or unmetered trial has no requests to reprice, so its cost is unknown unless `keepsImported`. */
export async function readRepricedCosts(
  database: Database,
  stored: StoredTariffs,
  terms: Terms,
  { keepsImported = false } = {},
): Promise<CostsOf> {
  const trials = await readTrialCosts(database);
  const batches = await readBatches(database, stored, terms.tariff ? [terms.tariff] : [], "trial");
  const batchesOf = lookupBy(
    batches.filter(({ fate }) => fate === "graded"),
    (it) => [it.run, it.trial],
  );
  return costsOf(
    trials.map((trial) => {
      const own = stored.get(trial.run)?.get(trial.model);
      if (trial.is_unmetered) return keepsImported ? trial : { ...trial, cost: null };
      if (!terms.tariff && terms.at === undefined && !own) return trial;
      const priced = batchesOf([trial.run, trial.trial]).map((batch) => reprice(batch, own, terms));
      return {
        ...trial,
        cost: priced.some(isUnpriced) ? null : sum(priced.map(({ cost }) => Number(cost ?? 0))),
        currency: priced.find((it) => !isFree(it))?.currency ?? null,
        is_partial: priced.some(({ complete }) => !complete),
      };
    }),
  );
}

/** Each model at its own tariff, as if no request had met a peak. An import stays at its source's figure. */
export function readOffPeakCosts(database: Database): Promise<CostsOf> {
  return readRepricedCosts(database, storedTariffs(database.runs), { window: "off-peak" }, { keepsImported: true });
}

function readTrialCosts(database: Database): Promise<TrialCost[]> {
  return database.plainRows(`
    SELECT ${CELL}, trial, task, status = 'passed' AS passed, if(requests = 0, 0, cost)::DOUBLE AS cost, currency,
      coalesce(incomplete_requests > 0, false) AS is_partial, requests IS NULL AS is_unmetered
    FROM trials WHERE ${GRADED}`);
}

function costsOf(trials: TrialCost[]): CostsOf {
  const trialsOf = byCell(trials);
  return (cell) => {
    const own = trialsOf(cell);
    const [currency = null, another] = new Set(own.flatMap((it) => it.currency ?? []));
    const meanCost = (some: TrialCost[]): number | null => {
      const known = some.flatMap((it) => it.cost ?? []);
      return another || some.length === 0 || known.length < some.length ? null : sum(known) / known.length;
    };
    const tasks = groupBy(own, (it) => [it.task]).map((group): [string, TaskCost] => [
      group[0].task,
      { cost: meanCost(group), passing_cost: meanCost(group.filter((it) => it.passed)) },
    ]);
    return {
      currency: another ? null : currency,
      is_lower_bound: own.some((it) => it.is_partial),
      tasks: new Map(tasks),
    };
  };
}
