// What a profile and a task ask of the built-in harness. A plan reads this, so it imports no plugin.
import { PLUGINS, type PluginId } from "../../profiles/plugins/index.ts";
import type { PluginEntry, Profile } from "../../profiles/types.ts";
import type { Task } from "../../tasks/types.ts";
import { installing, nodePart } from "../cli-harness.ts";
import type { Installable } from "../types.ts";

export const NODE: Installable = {
  id: "node",
  version: "",
  adapter: installing((_, platform) => [nodePart(platform)]),
};

/** A bare image has neither curl nor certificates, so the web is reached through a Node of ours. */
export function extrasFor(profile: Profile, task: Task): Installable[] {
  return hasNetwork(task) && profile.plugins.some(({ id }) => id === "web") ? [NODE] : [];
}

/** The profile's plugins, and those that its skills and servers, or the task's, cannot do without. */
export function pluginsFor({ plugins, skills = [], mcp_servers = [] }: Profile, task: Task): PluginEntry[] {
  const implied: PluginId[] = [];
  if (skills.length > 0 || task.skillsDir) implied.push("skills");
  if (mcp_servers.length > 0 || task.mcpServers.length > 0) implied.push("mcp");
  const missing = implied.filter((id) => !plugins.some((it) => it.id === id));
  return [...plugins, ...missing.map((id) => ({ id, config: PLUGINS[id].config.parse({}) }))];
}

export function hasNetwork(task: Task): boolean {
  return task.environment.network !== "no-network";
}
