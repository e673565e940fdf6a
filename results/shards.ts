// The folders that `run --shard` writes, and which of them make one run.
import { readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../support/errors.ts";
import type { Manifest } from "./manifest.ts";
import { isRunFolder } from "./run-folder.ts";

interface Folder {
  dir: string;
  manifest: Manifest;
}

export function shardPath(runDir: string, { index, count }: { index: number; count: number }): string {
  return join(runDir, `shard-${index}-of-${count}`);
}

/** Undefined unless the folder holds shards. */
export function shardsIn(dir: string): string[] | undefined {
  if (isRunFolder(dir) || !statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const names = readdirSync(dir).filter((name) => /^shard-\d+-of-\d+$/.test(name));
  const shards = names.map((name) => join(dir, name)).filter(isRunFolder);
  return shards.length > 0 ? shards.sort() : undefined;
}

/**
 * Shards side by side are one run. So are shards of one grid from different folders, unless one of them is there twice,
 * which makes them runs to compare.
 */
export function joinShards(folders: Folder[]): [Folder, ...Folder[]][] {
  const siblings = new Map<unknown, [Folder, ...Folder[]]>();
  for (const folder of folders) {
    const home = folder.manifest.shard ? dirname(resolve(folder.dir)) : folder;
    const [first] = siblings.get(home) ?? [];
    const objection =
      first &&
      siblings
        .get(home)
        ?.map((it) => objectionTo(it, folder))
        .find(Boolean);
    if (objection) throw new InputError(`${first.dir} and ${folder.dir} are not shards of one run: ${objection}.`);
    if (!siblings.get(home)?.push(folder)) siblings.set(home, [folder]);
  }
  const runs: [Folder, ...Folder[]][] = [];
  for (const group of siblings.values()) {
    const fits = (run: Folder[]): boolean => run.every((a) => group.every((b) => !objectionTo(a, b)));
    const isAlone = [...siblings.values()].some((other) => other !== group && isRival(group, other));
    if (isAlone || !runs.find(fits)?.push(...group)) runs.push([...group]);
  }
  return runs;
}

/** Each task as its own shard has it, since `regrade` changes a task's record only there. */
export function withOwnersTasks(folders: Folder[]): Folder[] {
  const owned = folders.flatMap(({ manifest }) =>
    (manifest.shard?.tasks ?? []).map((name) => [name, manifest.tasks[name]]),
  );
  return folders.map(({ dir, manifest }) => ({
    dir,
    manifest: { ...manifest, tasks: { ...manifest.tasks, ...Object.fromEntries(owned) } },
  }));
}

function isRival(some: Folder[], others: Folder[]): boolean {
  return some.some((a) => others.some((b) => differences(a, b).length === 0 && sharedTask(a, b) !== undefined));
}

function objectionTo(a: Folder, b: Folder): string | undefined {
  if (!a.manifest.shard || !b.manifest.shard) return "one is a whole run";
  const [keys, task] = [differences(a, b), sharedTask(a, b)];
  if (keys.length > 0) return `they differ in their ${keys.join(", ")}`;
  return task && `both have the task ${task}`;
}

function sharedTask(a: Folder, b: Folder): string | undefined {
  const ofB = new Set(b.manifest.shard?.tasks);
  return a.manifest.shard?.tasks.find((task) => ofB.has(task));
}

function differences(a: Folder, b: Folder): string[] {
  const [ofA, ofB] = [gridOf(a.manifest), gridOf(b.manifest)];
  return Object.keys(ofA).filter((key) => !isDeepStrictEqual(ofA[key], ofB[key]));
}

/** All that a result depends on. Paths, keys and concurrency differ from machine to machine. */
function gridOf(manifest: Manifest): Record<string, unknown> {
  const { name, cells, repeats, sandbox, shard } = manifest;
  const each = <Value>(table: Record<string, Value>, pick: (value: Value) => unknown): unknown =>
    Object.fromEntries(Object.entries(table).map(([key, value]) => [key, pick(value)]));
  const model = ({ concurrency: _, api_key_env: __, ...settings }: Record<string, unknown>): unknown => settings;
  return {
    ...{ name, cells, repeats, sandbox, "number of shards": shard?.count },
    models: each(manifest.models, model),
    judge: manifest.judge && model(manifest.judge),
    harnesses: each(manifest.harnesses, ({ version }) => version),
    profiles: each(manifest.profiles, ({ hash }) => hash),
    tasks: each(manifest.tasks, ({ work_hash }) => work_hash),
  };
}
