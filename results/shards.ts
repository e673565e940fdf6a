// The folders that `run --shard` writes, and which of them make one run.
import { readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../support/errors.ts";
import { type Manifest, unionOf } from "./manifest.ts";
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

/** A run's own folder, or its shards'. None if it has not begun. */
export function foldersOf(runDir: string | undefined): string[] {
  if (runDir === undefined) return [];
  return shardsIn(runDir) ?? [runDir].filter(isRunFolder);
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
    const fits = (run: Folder[]): boolean =>
      run.every((a) => group.every((b) => isSameGrid(a, b) && !objectionTo(a, b)));
    const isAlone = [...siblings.values()].some((other) => other !== group && isRival(group, other));
    if (isAlone || !runs.find(fits)?.push(...group)) runs.push([...group]);
  }
  return runs;
}

/**
 * Gives every shard all that any of them has been resumed with, and each task as its own shard has it, since `regrade`
 * changes a task's record only there.
 */
export function withWholeGrid(folders: [Folder, ...Folder[]]): Folder[] {
  const whole = folders.map(({ manifest }) => manifest).reduce(unionOf);
  const owned = folders.flatMap(({ manifest: { shard, tasks } }) =>
    (shard?.tasks ?? []).filter((name) => Object.hasOwn(tasks, name)).map((name) => [name, tasks[name]]),
  );
  const tasks = { ...whole.tasks, ...Object.fromEntries(owned) };
  return folders.map(({ dir, manifest }) => ({
    dir,
    manifest: manifest.shard ? { ...whole, tasks, shard: manifest.shard } : manifest,
  }));
}

function isRival(some: Folder[], others: Folder[]): boolean {
  return some.some((a) =>
    others.some((b) => isSameGrid(a, b) && differences(a, b).length === 0 && sharedTask(a, b) !== undefined),
  );
}

function objectionTo(a: Folder, b: Folder): string | undefined {
  if (!a.manifest.shard || !b.manifest.shard) return "one is a whole run";
  const [keys, task] = [differences(a, b), sharedTask(a, b)];
  if (keys.length > 0) return `they differ in their ${keys.join(", ")}. Resume each with the same grid`;
  return task && `both have the task ${task}`;
}

function sharedTask(a: Folder, b: Folder): string | undefined {
  const ofB = new Set(b.manifest.shard?.tasks);
  return a.manifest.shard?.tasks.find((task) => ofB.has(task));
}

/** One shard may have been resumed with more than another, so only what both have can differ. */
function differences(a: Folder, b: Folder): string[] {
  const [ofA, ofB] = [gridOf(a.manifest), gridOf(b.manifest)];
  const isContradicted = (part: string, name: string, value: unknown): boolean =>
    Boolean(ofB[part]?.has(name)) && !isDeepStrictEqual(value, ofB[part]?.get(name));
  return Object.entries(ofA).flatMap(([part, table]) => {
    const [name] = [...table].find(([name, value]) => isContradicted(part, name, value)) ?? [];
    return name === undefined ? [] : [name ? `${part} ("${name}")` : part];
  });
}

/**
 * All that the shards' results have in common. Paths, keys and concurrency differ from machine to machine, and a task
 * has results in one shard alone.
 */
function gridOf(manifest: Manifest): Record<string, Map<string, unknown>> {
  const { name, sandbox, caps, shard, judge } = manifest;
  const one = (value: unknown): Map<string, unknown> => new Map(value === undefined ? [] : [["", value]]);
  const each = <Value>(table: Record<string, Value>, pick: (value: Value) => unknown): Map<string, unknown> =>
    new Map(Object.entries(table).map(([key, value]) => [key, pick(value)]));
  const model = ({ concurrency: _, api_key_env: __, ...settings }: Record<string, unknown>): unknown => settings;
  return {
    name: one(name),
    sandbox: one(sandbox),
    caps: one(caps ?? {}),
    "number of shards": one(shard?.count),
    models: each(manifest.models, model),
    judge: one(judge && model(judge)),
    harnesses: each(manifest.harnesses, ({ version }) => version),
    profiles: each(manifest.profiles, ({ hash }) => hash),
  };
}

/** Folders that are not side by side have nothing else to show that they belong together. */
function isSameGrid(a: Folder, b: Folder): boolean {
  const planOf = ({ manifest: { cells, repeats, tasks } }: Folder): unknown => [
    cells,
    repeats,
    Object.fromEntries(Object.entries(tasks).map(([name, { work_hash }]) => [name, work_hash])),
  ];
  return isDeepStrictEqual(planOf(a), planOf(b));
}
