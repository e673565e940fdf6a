// How a profile's plugins differ from those of the shipped profile that it is built on.
import { isDeepStrictEqual } from "node:util";
import { loadProfile } from "./load.ts";
import type { PluginEntry, Profile } from "./types.ts";

export interface PluginChange extends PluginEntry {
  change: "add" | "patch" | "remove";
}

const shippedPlugins = new Map<string, PluginEntry[]>();

function pluginsOf(base: string): PluginEntry[] {
  const plugins = shippedPlugins.get(base) ?? loadProfile(base, ".").plugins;
  shippedPlugins.set(base, plugins);
  return plugins;
}

export function pluginChanges({ base, plugins }: Profile): PluginChange[] {
  const shipped = pluginsOf(base);
  const removed = shipped.filter(({ id }) => !plugins.some((it) => it.id === id));
  return [
    ...removed.map(({ id }): PluginChange => ({ id, change: "remove", config: {} })),
    ...plugins.flatMap((entry): PluginChange[] => {
      const before = shipped.find(({ id }) => id === entry.id);
      return isDeepStrictEqual(before, entry) ? [] : [{ ...entry, change: before ? "patch" : "add" }];
    }),
  ];
}

/** The inverse of `pluginChanges`. */
export function withChanges(base: string, changes: PluginChange[]): PluginEntry[] {
  const plugins = new Map(pluginsOf(base).map((entry) => [entry.id, entry]));
  for (const { change, ...entry } of changes) {
    if (change === "remove") plugins.delete(entry.id);
    else plugins.set(entry.id, entry);
  }
  return [...plugins.values()];
}
