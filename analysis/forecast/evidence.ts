// Which earlier trials say something about a planned cell, and what they would cost at its tariff.
import { isDeepStrictEqual } from "node:util";
import type { ForcedWindow, Tariff } from "../../billing/tariff.ts";
import { recordOf } from "../../profiles/record.ts";
import { Database } from "../../results/database.ts";
import type { Cell } from "../../results/record.ts";
import type { Run } from "../../results/runs.ts";
import type { Arm } from "../../runner/cells.ts";
import type { Plan } from "../../runner/plan.ts";
import { tariffsOf } from "../../runner/window.ts";
import { groupBy, lookupBy } from "../../support/group.ts";
import { type Batch, FATE, readBatches } from "../cost/batches.ts";
import { isUnpriced, reprice } from "../cost/pricing.ts";
import { storedTariffs } from "../cost/stored-tariffs.ts";
import { differingSettings } from "../set-up.ts";
import { sum } from "../stats/moments.ts";

/** A graded trial, with the faulted attempts before it, since the next run will have those too. */
export interface Sample {
  task: string;
  wall_ms: number | null;
  /** Null when a part of it has no price, or no usage at all is known. */
  cost: Record<ForcedWindow, number> | null;
}

export interface Basis {
  runs: string[];
  trials: number;
  tasks: number;
  scripted: boolean;
  /** None of the tasks is in the plan. */
  other_tasks: boolean;
  /** How those trials' set-up differs from the plan's. */
  differences: string[];
  /** Trials with no grade, which are left out. */
  ungraded_trials: number;
  /** Trials whose cost is unknown, or known only in part. */
  incomplete_trials: number;
}

export type Evidence = { basis: Basis; samples: Sample[]; currency: string | null } | { lack: string };

interface TrialRow extends Cell {
  run: string;
  trial: string;
  task: string;
  sandbox: string;
  is_graded: boolean;
  scripted: boolean;
  wall_ms: number | null;
}

/** The trials of one cell of one run. */
interface Source {
  run: Run;
  trials: TrialRow[];
  scripted: boolean;
  differences: string[];
}

const OTHER_ENDPOINT = "the model's endpoint or settings";

/** For each arm of the plan, with tokens priced at its tariff as of `at`. */
export function readEvidence(plan: Plan, dirs: string[], at: number): Promise<Map<Arm, Evidence>> {
  return Database.over(dirs, async (database) => {
    await database.load("attempts");
    // A fork paid only for its live part.
    const trials = await database.rows<TrialRow>(`
      SELECT run, trial, model, harness, profile, task, arg_max(sandbox, attempt) AS sandbox,
        bool_or(fate = 'graded') AS is_graded, bool_or(scripted) IS TRUE AS scripted,
        if(count(wall_ms) FILTER (fate = 'graded') > 0, sum(wall_ms) FILTER (fate <> 'unfinished'), NULL) AS wall_ms
      FROM (SELECT *, ${FATE} AS fate FROM attempts WHERE forked_from IS NULL) GROUP BY ALL ORDER BY ALL`);
    const stored = storedTariffs(database.runs);
    const batches = await readBatches(database, stored, tariffsOf(plan.arms), "trial");
    const batchesOf = lookupBy(
      batches.filter(({ fate }) => fate !== "unfinished"),
      ({ run, trial }) => [run, trial],
    );
    const cells = database.runs.flatMap((run) => {
      const own = trials.filter((it) => it.run === run.run);
      return groupBy(own, (it) => [it.model, it.harness, it.profile]).map((group) => ({ run, trials: group }));
    });

    const evidenceFor = (arm: Arm): Evidence => {
      const alike = cells.flatMap(({ run, trials }): Source[] => {
        const differences = differencesFrom(plan, arm, run, trials[0]);
        return differences ? [{ run, trials, differences, scripted: trials.some((it) => it.scripted) }] : [];
      });
      const chosen = choose(alike, plan);
      if ("lack" in chosen) return chosen;
      const currencies = new Set<string>();
      let incomplete_trials = 0;
      const samples = chosen.graded.map(({ run, trial, model, task, wall_ms }): Sample => {
        const spent = batchesOf([run, trial]);
        const priced = costOfTrial(spent, stored.get(run)?.get(model), arm, at);
        for (const currency of priced?.currencies ?? []) currencies.add(currency);
        if (!priced || spent.some(({ complete }) => !complete)) incomplete_trials++;
        return { task, wall_ms, cost: priced?.cost ?? null };
      });
      const [only, another] = currencies;
      const currency = arm.link?.model.tariff?.currency ?? (another ? null : (only ?? null));
      return { basis: { ...chosen.basis, incomplete_trials }, samples, currency };
    };
    return new Map(plan.arms.map((arm) => [arm, evidenceFor(arm)]));
  });
}

/** Undefined for a cell of another model, harness or profile. Names do not count: what they stand for does. */
function differencesFrom(plan: Plan, arm: Arm, { manifest }: Run, earlier: TrialRow): string[] | undefined {
  const model = manifest.models[earlier.model];
  const profile = manifest.profiles[earlier.profile] ?? {};
  const isSameModel = arm.link ? model?.model === arm.link.model.model : earlier.model === arm.cell.model;
  const isSameHarness = earlier.harness.replace(/@.*/, "") === arm.harness.adapter.name;
  if (!isSameHarness || !isSameModel || differingSettings(profile, recordOf(arm.profile)).length > 0) return undefined;
  return [
    !isStored(model?.endpoints, arm.link?.model.endpoints) && OTHER_ENDPOINT,
    manifest.harnesses[earlier.harness]?.version !== arm.harness.version && "the harness's version",
    !isStored(profile.limits, arm.profile.limits) && "the limits",
    earlier.sandbox !== plan.provider.name && "the sandbox",
    plan.tasks.some(({ name, hash }) => (manifest.tasks[name]?.hash ?? hash) !== hash) && "the content of tasks",
  ].filter((it) => it !== false);
}

/** Whether `planned` would read back from run.json as `stored`. */
function isStored(stored: unknown, planned: unknown): boolean {
  return isDeepStrictEqual(stored, planned && JSON.parse(JSON.stringify(planned)));
}

/** Real trials before scripted ones, the plan's tasks before others, and then the most alike. */
function choose(
  alike: Source[],
  plan: Plan,
): { graded: TrialRow[]; basis: Omit<Basis, "incomplete_trials"> } | { lack: string } {
  const finished = alike.filter(({ trials }) => trials.some((it) => it.is_graded));
  if (finished.length === 0) return { lack: "no graded trial has this model, harness and profile" };
  // Only a reply shows that a model is scripted, so a planned one counts as real unless it is at the same address.
  const usable = finished.filter((it) => !it.scripted || !it.differences.includes(OTHER_ENDPOINT));
  if (usable.length === 0) return { lack: "its only trials are scripted, and say nothing about another endpoint" };

  const planned = new Set(plan.tasks.map(({ name }) => name));
  const isOnPlan = ({ trials }: Source): boolean => trials.some((it) => it.is_graded && planned.has(it.task));
  const ranks: ((source: Source) => number)[] = [
    (it) => Number(it.scripted),
    (it) => Number(!isOnPlan(it)),
    (it) => it.differences.length,
  ];
  const sources = ranks.reduce((kept, rank) => {
    const best = Math.min(...kept.map(rank));
    return kept.filter((it) => rank(it) === best);
  }, usable);
  const other_tasks = !sources.some(isOnPlan);
  const trials = sources.flatMap((it) => it.trials).filter((it) => other_tasks || planned.has(it.task));
  const graded = trials.filter((it) => it.is_graded);
  return {
    graded,
    basis: {
      runs: [...new Set(graded.map(({ run }) => run))],
      trials: graded.length,
      tasks: new Set(graded.map(({ task }) => task)).size,
      scripted: sources.some((it) => it.scripted),
      other_tasks,
      differences: [...new Set(sources.flatMap((it) => it.differences))],
      ungraded_trials: trials.length - graded.length,
    },
  };
}

function costOfTrial(
  batches: Batch[],
  own: Tariff | undefined,
  { link }: Arm,
  at: number,
): { cost: Record<ForcedWindow, number>; currencies: string[] } | undefined {
  const planned = link?.model.tariff ?? undefined;
  // Under an unchanged tariff, or none, a cost that the provider reported is the best guide.
  const terms = { tariff: isDeepStrictEqual(own, planned) ? undefined : planned, at: planned && at };
  const pricedAt = (window: ForcedWindow): Batch[] => batches.map((it) => reprice(it, planned, { ...terms, window }));
  const [peak, offPeak] = [pricedAt("peak"), pricedAt("off-peak")];
  const total = (priced: Batch[]): number => sum(priced.map(({ cost }) => Number(cost)));
  const isBlank = total(peak) === 0 && batches.some(({ complete }) => !complete);
  if (isBlank || [...peak, ...offPeak].some(isUnpriced)) return undefined;
  return {
    cost: { peak: total(peak), "off-peak": total(offPeak) },
    currencies: peak.flatMap(({ currency }) => currency ?? []),
  };
}
