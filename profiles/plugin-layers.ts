// What the layers of a profile say of plugins, and what comes of it.

import { parse, resolve } from "node:path";
import type { z } from "zod";
import { InputError } from "../support/errors.ts";
import { checked } from "../support/schema.ts";
import { suggest } from "../support/suggest.ts";
import { at, type Layer, readOnce } from "./layers.ts";
import { bundlePlugin, isPluginFile } from "./own-plugin.ts";
import { PLUGINS } from "./plugins/index.ts";
import { hookFault } from "./plugins/matcher.ts";
import { ruleFault } from "./plugins/rule.ts";
import type { switchSchema, Written } from "./schema.ts";
import type { PluginEntry } from "./types.ts";

type Config = Record<string, unknown>;

/** Each of `readers` turns a setting that names a file into what the file holds. */
type Declared = { config: z.ZodObject; readers?: Record<string, (path: string) => unknown> };

const SHIPPED = new Map<string, Declared>(Object.entries(PLUGINS));

export interface Switch {
  /** An id, or the path of a user's own plugin. */
  key: string;
  id: string;
  /** Settings turn a plugin on, as `true` and nothing at all do. */
  value: z.output<typeof switchSchema>;
  /** Where it stands under `plugins`. */
  path: PropertyKey[];
}

export function switchesOf(plugins: Written["plugins"] = []): Switch[] {
  const items = Array.isArray(plugins)
    ? plugins.map((item, index) => ({ item, path: [index] }))
    : [{ item: plugins, path: [] }];
  return items
    .flatMap(({ item, path }): Omit<Switch, "id">[] =>
      typeof item === "string"
        ? [{ key: item, value: true, path }]
        : Object.entries(item).map(([key, value]) => ({ key, value, path: [...path, key] })),
    )
    .map((it) => ({ ...it, id: (isPluginFile(it.key) ? parse(it.key).name : it.key).toLowerCase() }));
}

/** A plugin keeps the place at which it was first named, and its settings while it is off. */
export function resolvePlugins(layers: Layer[], origins: Map<string, string>): PluginEntry[] {
  const states = new Map<string, { entry: PluginEntry; written: Config; read: Config; isOn: boolean }>();
  const places = new Map<string, string>();
  for (const layer of layers) {
    const { label, dir, locate } = layer;
    for (const { key, id, value, path } of switchesOf(layer.written.plugins)) {
      const place = (inner: readonly PropertyKey[] = []): string => locate(["plugins", ...path, ...inner]);
      const before = states.get(id);
      const shipped = SHIPPED.get(id);
      if (isPluginFile(key) && shipped) {
        throw new InputError(`${place()}: "${id}" is the id of a shipped plugin. Give the file another name.`);
      }
      if (!isPluginFile(key) && !shipped && !before) {
        const hint = suggest(id, [...new Set([...SHIPPED.keys(), ...states.keys()])]);
        throw new InputError(`${place()}: unknown plugin "${key}". ${hint} Your own is named like ./mine.ts.`);
      }
      const file = resolve(dir, key);
      const own = isPluginFile(key) && { file, source: at(place(), () => readOnce(layer, key, bundlePlugin)) };
      const settings: Config = typeof value === "object" && value !== null ? value : {};
      const written = { ...before?.written, ...settings };
      const isOn = value !== false;
      if (id === "mcp" && !isOn) {
        throw new InputError(`${place()}: "mcp" is on wherever there is a server. Remove one with \`NAME: null\`.`);
      }
      const config = shipped && isOn ? checked(shipped.config, written, place) : written;
      const read = { ...before?.read };
      for (const [name, reader] of Object.entries(shipped?.readers ?? {})) {
        if (name in settings) read[name] = at(place([name]), () => reader(resolve(dir, String(config[name]))));
      }
      states.set(id, { entry: { ...before?.entry, ...own, id, config: { ...config, ...read } }, written, read, isOn });
      places.set(id, place());

      if (isOn !== (before?.isOn ?? false) || own) origins.set(`plugins.${id}`, label);
      for (const name of Object.keys(settings)) origins.set(`plugins.${id}.${name}`, label);
    }
  }
  const plugins = [...states.values()].filter(({ isOn }) => isOn).map(({ entry }) => entry);
  // What tools a user's own plugin brings is known only once it runs.
  if (plugins.some(({ source }) => source !== undefined)) return plugins;
  for (const entry of plugins) {
    const fault = toolNameFault(entry);
    if (fault) throw new InputError(`${places.get(entry.id)}: ${fault}`);
  }
  return plugins;
}

function toolNameFault({ id, config }: PluginEntry): string | undefined {
  if (id === "hooks") return hookFault(config as Parameters<typeof hookFault>[0]);
  return id === "permissions" ? ruleFault([config.deny, config.allow ?? []].flat() as string[]) : undefined;
}
