import { InputError } from "../../support/errors.ts";
import { groupBy } from "../../support/group.ts";
import { CELL_AXES, type CellResults } from "../cells.ts";
import { AXES, type Axis, labelsAmong } from "../select.ts";

export type By = Axis | "cell";

/** The one axis on which the cells differ, or else whole cells. */
export function defaultBy(cells: CellResults[]): By {
  const [axis = "run", another] = CELL_AXES.filter((it) => levelsOf(cells, it).length > 1);
  return another ? "cell" : axis;
}

export function levelsOf(cells: CellResults[], axis: Axis): string[] {
  return [...new Set(cells.map((cell) => cell[axis]))];
}

export function differOn(by: By, a: CellResults, b: CellResults): boolean {
  return by === "cell" ? a !== b : a[by] !== b[by];
}

/** Groups that hold equal as many of the other axes as they can, while the most levels of `by` meet another. */
export function groupsBy(cells: CellResults[], by: By): { held: Axis[]; groups: CellResults[][] } {
  if (cells.length < 2) {
    const name = cells[0] ? `only ${labelsAmong(cells)(cells[0])}` : "no cell";
    throw new InputError(`There is nothing to compare: the runs hold ${name}. Add another run.`);
  }
  if (by === "cell") return { held: [], groups: [cells] };
  if (levelsOf(cells, by).length < 2) {
    const others = AXES.filter((axis) => levelsOf(cells, axis).length > 1);
    throw new InputError(`--by ${by}: every cell has the same ${by}. They differ in ${others.join(" and ")}.`);
  }
  const choices = subsetsOf(CELL_AXES.filter((axis) => axis !== by)).map((held) => {
    const groups = groupBy(cells, (cell) => held.map((axis) => cell[axis]));
    const compared = groups.filter((group) => levelsOf(group, by).length > 1).flat();
    return { held, groups, levels: levelsOf(compared, by).length };
  });
  // Two harnesses or profiles are set against each other across models only when no model has both.
  const ofOneModel = choices.filter(({ held, levels }) => held.includes("model") && levels > 0);
  return (ofOneModel.length > 0 ? ofOneModel : choices).reduce((best, it) => (it.levels > best.levels ? it : best));
}

/** The largest first, and of one size those with the earlier items first. */
export function subsetsOf<Item>(items: readonly Item[]): Item[][] {
  const subsets: Item[][] = [[]];
  for (const item of items.toReversed()) subsets.unshift(...subsets.map((rest) => [item, ...rest]));
  return subsets.sort((a, b) => b.length - a.length);
}

/** Each item with every later one. */
export function pairsOf<Item>(items: Item[]): [Item, Item][] {
  return items.flatMap((a, index) => items.slice(index + 1).map((b): [Item, Item] => [a, b]));
}
