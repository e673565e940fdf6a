// Where the runs and their attempts lie in a folder.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isRunFolder } from "../run-folder.ts";
import { shardsIn } from "../shards.ts";

/** The run, or its shards, and their forks. */
export function runFoldersIn(dir: string): string[] {
  const runs = shardsIn(dir) ?? (isRunFolder(dir) ? [dir] : []);
  return runs.flatMap((run) => [run, ...foldersIn(join(run, "forks")).flatMap(runFoldersIn)]);
}

export function attemptFoldersIn(run: string): string[] {
  return foldersIn(join(run, "trials")).flatMap(foldersIn);
}

function foldersIn(dir: string): string[] {
  const entries = existsSync(dir) ? readdirSync(dir, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(dir, name));
}
