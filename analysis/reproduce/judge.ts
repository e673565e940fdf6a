import { Database } from "../../results/database.ts";
import { InputError } from "../../support/errors.ts";
import { type CellResults, readCells } from "../cells.ts";
import { type CellScore, scoreOf } from "../compare/scores.ts";
import { agreed, mapReadings, readingsOf } from "../missing.ts";
import { gradedIn, type Outcomes, trialVariance } from "../pass-rate.ts";
import { labelsAmong, selectCell } from "../select.ts";
import { type Interval, suiteRate } from "../stats/intervals.ts";
import { mean } from "../stats/moments.ts";
import { errorsNeeded } from "../stats/power.ts";
import type { Claim } from "./claim.ts";
import { type Departure, departuresOf } from "./departures.ts";

const DEFAULT_MARGIN = 0.05;
/** Two one-sided tests at 5%. */
const CONFIDENCE = 0.9;

export type ClaimVerdict = "reproduced" | "not reproduced" | "inconclusive" | "not comparable";

export interface Reproduction {
  verdict: ClaimVerdict;
  claim: Claim;
  margin: number;
  cell: CellScore & { label: string };
  /** The pass rate on these very tasks with its 90% interval, which takes in the claim's own error if it has one. */
  measured: Interval | null;
  /** The verdict is inconclusive because it depends on the missing trials. */
  is_withheld: boolean;
  /** The repeats in all that should settle an inconclusive verdict. */
  repeats_to_settle: number | null;
  departures: Departure[];
}

export interface ClaimOptions {
  margin?: number | undefined;
  /** A selector. Default: the cell that departs least from the claim. */
  cell?: string | undefined;
}

export function judgeClaim(claim: Claim, dir: string, options: ClaimOptions = {}): Promise<Reproduction> {
  return Database.over([dir], async (database) => {
    await database.load("attempts");
    return judgeCells(claim, await readCells(database), dir, options);
  });
}

/** `all` are the cells of one run, and `dir` names it in a message. */
export function judgeCells(claim: Claim, all: CellResults[], dir: string, options: ClaimOptions = {}): Reproduction {
  const margin = marginOf(claim, options);
  const { cell, departures } = nearest(claim, options.cell ? [selectCell(all, options.cell, "--cell")] : all, dir);
  const readings = readingsOf([...cell.tasks.values()]);
  const intervals = mapReadings(readings, (tasks) =>
    tasks.length > 0 ? suiteRate(tasks, CONFIDENCE, claim.standard_error) : null,
  );
  const finding = agreed(
    mapReadings(intervals, (it) => {
      if (!it) return "open";
      if (it.low > claim.score - margin && it.high < claim.score + margin) return "within";
      return it.high < claim.score - margin ? "below" : it.low > claim.score + margin ? "above" : "open";
    }),
  );
  const verdicts = {
    within: "reproduced",
    below: "not reproduced",
    above: "not reproduced",
    open: "inconclusive",
  } as const;
  const verdict = departures.some(({ weight }) => weight === "blocks") ? "not comparable" : verdicts[finding ?? "open"];
  const measured = intervals.graded;
  const isOpen = verdict === "inconclusive" && finding === "open" && measured;
  return {
    ...{ verdict, claim, margin, measured, departures },
    cell: { label: labelsAmong([cell])(cell), ...scoreOf(cell) },
    is_withheld: verdict === "inconclusive" && !isOpen,
    repeats_to_settle: isOpen ? moreRepeats(claim, margin, measured.estimate, readings.graded) : null,
  };
}

export function marginOf(claim: Claim, options: ClaimOptions): number {
  return options.margin ?? claim.margin ?? DEFAULT_MARGIN;
}

/** Scores play no part in the choice, or the best of many cells would be the one to reproduce it. */
function nearest(claim: Claim, cells: CellResults[], dir: string): { cell: CellResults; departures: Departure[] } {
  const judged = cells.map((cell) => {
    const departures = departuresOf(claim, { ...cell, taskNames: [...cell.tasks.keys()] });
    return { cell, departures, blocks: departures.filter(({ weight }) => weight === "blocks").length };
  });
  const [first, second] = judged.sort((a, b) => a.blocks - b.blocks);
  if (!first) throw new InputError(`${dir}: this run has no cell.`);
  if (second?.blocks === 0) {
    const label = labelsAmong(cells);
    throw new InputError(`Both ${label(first.cell)} and ${label(second.cell)} fit the claim. Choose one with --cell.`);
  }
  return first;
}

/** Enough repeats to reproduce an exact match most of the time. Null when the claim's own error leaves no room. */
export function repeatsFor(
  claim: Claim,
  distance: number,
  luck = (claim.score * (1 - claim.score)) / 2,
): number | null {
  const room = (distance / errorsNeeded(CONFIDENCE)) ** 2 - (claim.standard_error ?? 0) ** 2;
  if (room <= 0) return null;
  // The interval is also wider by what some two trials weigh.
  return Math.ceil((luck / room + 3 / distance) / claim.suite.size);
}

function moreRepeats(claim: Claim, margin: number, rate: number, tasks: Outcomes[]): number | null {
  // No interval reaches an edge that lies beyond 0 or 100%.
  const edges = [claim.score - margin, claim.score + margin].filter((edge) => edge >= 0 && edge <= 1);
  const distance = Math.min(...edges.map((edge) => Math.abs(rate - edge)));
  const variances = tasks.flatMap((task) => trialVariance(task) ?? []);
  const repeats =
    distance < 0.001 ? null : repeatsFor(claim, distance, variances.length > 0 ? mean(variances) : undefined);
  return repeats && Math.max(repeats, Math.round(mean(tasks.map(gradedIn))) + 1);
}
