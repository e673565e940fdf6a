// What each shipped plugin is for and what can be set on it. `adapters/builtin/plugins/` has what it does.
import type { z } from "zod";
import { EXTENSION_PLUGINS } from "./extensions.ts";
import { STANDARD_PLUGINS } from "./standard.ts";

export const PLUGINS = { ...STANDARD_PLUGINS, ...EXTENSION_PLUGINS } satisfies Record<
  string,
  { description: string; config: z.ZodObject }
>;

export type PluginId = keyof typeof PLUGINS;
export type ConfigOf<Id extends PluginId> = z.output<(typeof PLUGINS)[Id]["config"]>;
