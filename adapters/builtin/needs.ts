// What a profile and a task ask of the built-in harness. A plan reads this, so it imports no plugin.
import { at } from "../../profiles/layers.ts";
import { PLUGINS, type PluginId } from "../../profiles/plugins/index.ts";
import type { PluginEntry, Profile } from "../../profiles/types.ts";
import { InputError } from "../../support/errors.ts";
import { hasNetwork } from "../../tasks/steps.ts";
import type { Task } from "../../tasks/types.ts";
import { findHarness, type Harness } from "../index.ts";
import { installing, nodePart } from "../install/parts.ts";
import type { Installable } from "../types.ts";

export const NODE: Installable = {
  id: "node",
  version: "",
  adapter: installing((_, platform) => [nodePart(platform)]),
};

export function extrasFor(profile: Profile, task: Task): Installable[] {
  const harness = subagentHarness(profile);
  // Every harness brings Node.
  if (harness) return [harness];
  const isOn = (id: PluginId): boolean => profile.plugins.some((it) => it.id === id);
  const servers = [...(profile.mcp_servers ?? []), ...task.mcpServers];
  // A bare image has neither curl nor certificates, so HTTP goes through a Node of ours.
  const speaksHttp =
    (task.steps.some(hasNetwork) && isOn("web")) || servers.some(({ transport }) => transport !== "stdio");
  return speaksHttp || isOn("code-mode") ? [NODE] : [];
}

/** The profile's plugins, and those that its skills and servers, or the task's, cannot do without. */
export function pluginsFor({ plugins, skills = [], mcp_servers = [] }: Profile, task: Task): PluginEntry[] {
  const implied: PluginId[] = [];
  if (skills.length > 0 || task.skillsDir) implied.push("skills");
  if (mcp_servers.length > 0 || task.mcpServers.length > 0) implied.push("mcp");
  const missing = implied.filter((id) => !plugins.some((it) => it.id === id));
  return [...plugins, ...missing.map((id) => ({ id, config: PLUGINS[id].config.parse({}) }))];
}

/** The id of a plugin that must see everything that the agent does, if the profile has one. */
export function guardOf({ plugins }: Profile): string | undefined {
  return plugins.find(({ id }) => id === "permissions" || id === "hooks")?.id;
}

/** The harness that the profile's subagents are, unless they are this one. */
export function subagentHarness(profile: Profile): Harness | undefined {
  const spec = profile.plugins.find(({ id }) => id === "subagent")?.config.harness;
  if (typeof spec !== "string") return undefined;
  return at(`${profile.file ?? profile.name}: plugins.subagent.harness`, () => {
    const harness = findHarness(spec);
    const { name, install, protocols } = harness.adapter;
    if (!install || protocols.length === 0) throw new InputError(`${name} cannot be a subagent's harness.`);
    const guard = guardOf(profile);
    if (guard)
      throw new InputError(`${name} runs its own tools, out of the reach of \`${guard}\`. Drop one of the two.`);
    return harness;
  });
}
