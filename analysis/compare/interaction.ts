// How models and harnesses interact, within one profile.

import { groupBy } from "../../support/group.ts";
import type { CellResults } from "../cells.ts";
import { gradedIn, passRate, rateOf } from "../pass-rate.ts";
import { differingSettings, profileOf } from "../set-up.ts";
import { type Shares, sharesOfSpread } from "../stats/spread.ts";
import { levelsOf, pairsOf } from "./groups.ts";
import { testPairs } from "./pairs.ts";

export interface Lead {
  harness: string;
  model: string;
  /** Its paired lead over the other model. */
  lead: number;
}

export interface RankingFlip {
  /** Where each of two models leads the other most. */
  leads: [Lead, Lead];
  /** Both leads pass the corrected test. Otherwise the flip may be noise. */
  is_clear: boolean;
}

export interface Interaction {
  profile: string;
  /** The best model first. */
  rankings: { harness: string; models: string[] }[];
  flips: RankingFlip[];
  spread: (Shares & { tasks: number }) | { refused: string };
}

/** One for each profile that has two models and two harnesses. */
export function interactionsOf(cells: CellResults[]): Interaction[] {
  const withModel = cells.filter(({ model }) => model !== "none");
  // In several runs, one name may stand for a profile and for its edited self.
  const editionOf = (cell: CellResults): number =>
    withModel.findIndex(
      (it) =>
        it.profile === cell.profile &&
        (!profileOf(it).hash ||
          !profileOf(cell).hash ||
          differingSettings(profileOf(it), profileOf(cell)).length === 0),
    );
  return groupBy(withModel, (cell) => [editionOf(cell)])
    .filter((grid) => levelsOf(grid, "model").length > 1 && levelsOf(grid, "harness").length > 1)
    .map((grid) => ({
      profile: grid[0].profile,
      rankings: groupBy(grid, (cell) => [cell.harness]).map((column) => ({
        harness: column[0].harness,
        models: levelsOf(ranked(column), "model"),
      })),
      flips: flipsIn(grid),
      spread: spreadOf(grid),
    }));
}

/** The highest pass rate first. */
export function ranked(cells: CellResults[]): CellResults[] {
  const rated = cells.map((cell) => ({ cell, rate: passRate([...cell.tasks.values()])?.estimate ?? -1 }));
  return rated.sort((a, b) => b.rate - a.rate).map(({ cell }) => cell);
}

function flipsIn(grid: CellResults[]): RankingFlip[] {
  const byModel = grid.toSorted((a, b) => (a.model < b.model ? -1 : 1));
  const columns = groupBy(byModel, (cell) => [cell.harness]);
  const tests = testPairs(columns.flatMap((column) => pairsOf(column)).filter(([a, b]) => a.model !== b.model));
  const flips = groupBy(tests, ({ cells }) => cells.map((cell) => cell.model)).flatMap((ofModels): RankingFlip[] => {
    const gapOf = (test: (typeof tests)[number]): number => test.difference?.estimate ?? 0;
    const sorted = ofModels.toSorted((a, b) => gapOf(b) - gapOf(a));
    const ahead = sorted.find(({ verdict }) => verdict === "better") ?? sorted[0];
    const behind = sorted.findLast(({ verdict }) => verdict === "worse") ?? sorted.at(-1);
    if (!ahead || !behind || gapOf(ahead) < 1e-9 || gapOf(behind) > -1e-9) return [];
    const [first, second] = [ahead.cells[0], behind.cells[1]];
    if (first.harness === second.harness) return [];
    const leads: [Lead, Lead] = [
      { harness: first.harness, model: first.model, lead: gapOf(ahead) },
      { harness: second.harness, model: second.model, lead: -gapOf(behind) },
    ];
    return [{ leads, is_clear: ahead.verdict === "better" && behind.verdict === "worse" }];
  });
  const size = ({ leads, is_clear }: RankingFlip): number => Number(is_clear) + Math.min(leads[0].lead, leads[1].lead);
  return flips.sort((a, b) => size(b) - size(a));
}

function spreadOf(grid: CellResults[]): Interaction["spread"] {
  const harnesses = levelsOf(grid, "harness");
  const inOrder: CellResults[] = [];
  for (const model of levelsOf(grid, "model")) {
    for (const harness of harnesses) {
      const [cell, another] = grid.filter((it) => it.model === model && it.harness === harness);
      if (!cell) return { refused: `the grid has a hole: ${model} did not run in ${harness}` };
      if (another) return { refused: `${model} ran in ${harness} in more than one run` };
      inOrder.push(cell);
    }
  }
  const tasks = [...(grid[0]?.tasks.keys() ?? [])].flatMap((task) => {
    const graded = inOrder.flatMap((cell) => cell.tasks.get(task) ?? []).filter((it) => gradedIn(it) > 0);
    return graded.length === inOrder.length ? [graded.map(rateOf)] : [];
  });
  if (tasks.length < 2) return { refused: "fewer than two tasks are graded in every cell" };
  const shares = sharesOfSpread(tasks, harnesses.length);
  return shares ? { ...shares, tasks: tasks.length } : { refused: "the cells differ by no more than noise" };
}
