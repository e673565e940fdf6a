// What `run --until-decided` found, kept in the run folder. The usual tests do not hold on a run that was stopped by
// its own results, so `compare` and `gate` give this answer instead.
import { hash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Manifest } from "../results/manifest.ts";
import type { Cell } from "../results/record.ts";
import type { Run } from "../results/runs.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { type CellResults, totalCounts, unfinished } from "./cells.ts";

const FILE = "decision.json";

export interface Decision {
  /** `best`: the cell beats every rival. `pass` and `fail`: it is, or is not, within the margin of its one rival. */
  verdict: "best" | "pass" | "fail";
  cell: Cell;
  /** `created_at` tells the run that a rival is in, wherever its folder has moved. */
  rivals: (Cell & { created_at: string; tasks: string })[];
  margin: number | null;
  /** How many times each arm had tried a task. */
  rounds: number;
  /** The answer covers no cell or task that a resume adds, and no verifier that a regrade changes. */
  plan: { cells: number; tasks: string };
  sentence: string;
}

export type EarlyStop = Decision & { run: string };

export function planOf({ cells, tasks }: Manifest): Decision["plan"] {
  const versions = Object.entries(tasks).map(([name, task]) => `${name} ${task.hash}`);
  return { cells: cells.length, tasks: hash("sha256", versions.sort().join("\n")) };
}

export function saveDecision(dir: string, decision: Decision): void {
  writeFileSync(join(dir, FILE), `${JSON.stringify(decision, null, 2)}\n`);
}

/** Undefined once the run has been taken to its end, since its size then no longer depends on its results. */
export function readEarlyStop({ run, dir, manifest }: Run, cells: CellResults[]): EarlyStop | undefined {
  const file = join(dir, FILE);
  const own = cells.filter((it) => it.run === run);
  if (!existsSync(file) || unfinished(totalCounts(own.flatMap((it) => [...it.tasks.values()]))) === 0) return undefined;
  try {
    const decision: Decision = JSON.parse(readFileSync(file, "utf8"));
    const manifests = [...new Set(cells.map(({ source }) => source.manifest))];
    const hasRivalChanged = decision.rivals.some(({ created_at, tasks }) =>
      manifests.some((it) => it.created_at === created_at && planOf(it).tasks !== tasks),
    );
    return isDeepStrictEqual(decision.plan, planOf(manifest)) && !hasRivalChanged ? { run, ...decision } : undefined;
  } catch (error) {
    throw new InputError(
      `${file}: cannot be read: ${messageOf(error)}. Delete it, and run --until-decided writes it again.`,
    );
  }
}
