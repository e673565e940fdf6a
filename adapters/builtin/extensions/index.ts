// Each is imported when a profile first uses it, so that `minimal` pays for none.
import type { EXTENSION_PLUGINS } from "../../../profiles/plugins/extensions.ts";
import type { Hooks, Plugin } from "../types.ts";

export const EXTENSIONS: Record<keyof typeof EXTENSION_PLUGINS, Plugin> = {
  subagent: lazily(async () => (await import("./subagent.ts")).subagent),
  "code-mode": lazily(async () => (await import("./code-mode/index.ts")).codeMode),
  mcp: lazily(async () => (await import("./mcp/index.ts")).mcp),
  hooks: lazily(async () => (await import("./hooks/index.ts")).hooks),
  permissions: lazily(async () => (await import("./permissions.ts")).permissions),
  ralph: lazily(async () => (await import("./ralph.ts")).ralph),
};

/** The profile checked the config against the plugin's schema. */
function lazily<Config>(load: () => Promise<Plugin<Config>>): Plugin {
  return async (agent, config): Promise<Hooks> => (await load())(agent, config as Config);
}
