import { Database } from "../../results/database.ts";
import { readCells } from "../cells.ts";
import { readEarlyStop } from "../early-stop.ts";
import { readServedBy } from "../served-by.ts";
import { type CompareOptions, type Comparison, compareCells, type Evidence } from "./compare.ts";
import { readUsage } from "./usage.ts";

export function compareRuns(dirs: string[], options: CompareOptions = {}): Promise<Comparison> {
  return Database.over(dirs, async (database) => compareCells(await readEvidence(database), options));
}

export async function readEvidence(database: Database): Promise<Evidence> {
  await database.load("attempts");
  const cells = await readCells(database);
  const early_stops = database.runs.flatMap((run) => readEarlyStop(run, cells) ?? []);
  return { cells, servedBy: await readServedBy(database), usage: await readUsage(database, cells), early_stops };
}
