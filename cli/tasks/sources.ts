import { statSync } from "node:fs";
import type { Overrides } from "../../runner/grid.ts";

/** A command's operands as a grid: one grid file, or else sources of tasks. */
export function asGrid(operands: string[], overrides: Overrides): [file: string | undefined, overrides: Overrides] {
  const [first = "", second] = operands;
  const isGrid = !second && /\.(ya?ml|json)$/i.test(first) && statSync(first, { throwIfNoEntry: false })?.isFile();
  return isGrid ? [first, overrides] : [undefined, { ...overrides, tasks: { flag: "tasks", value: operands } }];
}
