import { realpathSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import type { Manifest } from "./manifest.ts";
import { readManifest } from "./run-folder.ts";
import { joinShards, shardsIn, withWholeGrid } from "./shards.ts";

export interface Run {
  /** The `run` column: the folder's name, with as many parents as tell it from the others. */
  run: string;
  dir: string;
  manifest: Manifest;
}

/** One entry for each folder. A folder that is named twice, by any path, counts once. A run's shards share its name. */
export function readRuns(dirs: string[]): Run[] {
  const byRealPath = new Map<string, Omit<Run, "run">>();
  for (const dir of dirs.flatMap((it) => shardsIn(it) ?? it)) {
    const manifest = readManifest(dir);
    const realPath = realpathSync(dir);
    if (!byRealPath.has(realPath)) byRealPath.set(realPath, { dir, manifest });
  }
  const runs = joinShards([...byRealPath.values()]).map((folders) => {
    const [{ dir, manifest }] = folders;
    return { folders: withWholeGrid(folders), home: resolve(manifest.shard ? dirname(resolve(dir)) : dir) };
  });
  const tail = (home: string, parts: number): string => home.split(sep).slice(-parts).join("/");
  return runs.flatMap(({ folders, home }) => {
    let parts = 1;
    const others = runs.filter((other) => other.home !== home);
    while (others.some((other) => tail(other.home, parts) === tail(home, parts))) parts++;
    return folders.map((it) => ({ run: tail(home, parts), ...it }));
  });
}

/** One entry for each run. Every shard's manifest describes the whole. */
export function distinctRuns(folders: Run[]): Run[] {
  return folders.filter(({ run }, index) => folders.findIndex((it) => it.run === run) === index);
}
