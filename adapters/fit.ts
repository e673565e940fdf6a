// Whether a harness can be given what a profile and a task ask for, and what must then cross the wire.
import { pluginChanges } from "../profiles/changes.ts";
import type { Profile } from "../profiles/types.ts";
import { InputError } from "../support/errors.ts";
import { suggest } from "../support/suggest.ts";
import type { McpServer, Task } from "../tasks/types.ts";
import { ADAPTERS, type Harness } from "./index.ts";
import { type Adapter, PROFILE_SETTINGS, type ProfileSetting, settingsOf } from "./types.ts";

const listed = (names: readonly string[], type: "conjunction" | "disjunction" = "conjunction"): string =>
  new Intl.ListFormat("en-GB", { type }).format(names);

function settingsIn(profile: Profile): ProfileSetting[] {
  return PROFILE_SETTINGS.filter((name) =>
    name === "plugins" ? pluginChanges(profile).length > 0 : profile[name] !== undefined,
  );
}

/** Why the harness would run under a label that is not true, or undefined when it would not. */
export function objection({ id, adapter }: Pick<Harness, "id" | "adapter">, profile: Profile): string | undefined {
  const { name, profiles } = adapter;
  if (!profiles.includes(profile.base)) return `${id} honours ${listed(profiles)}, not ${profile.base}`;
  if (profile.harnesses && !Object.hasOwn(profile.harnesses, name)) {
    const others = listed(Object.keys(profile.harnesses));
    return `the profile has options for ${others} alone; \`${name}: {}\` beside them runs ${id} with none`;
  }
  return lack({ id, adapter }, profile, settingsIn(profile), profile.mcp_servers) ?? adapter.objection?.(profile);
}

/** Why the harness cannot offer the task's own skills or servers. Without them it would be scored on another task. */
export function taskRefusal(harness: Harness, profile: Profile, task: Task): string | undefined {
  const { adapter } = harness;
  const isAgent = adapter.protocols.length > 0 || adapter.unmetered;
  if (!isAgent || (!task.skillsDir && task.mcpServers.length === 0)) return adapter.refusal?.(task);
  const clash = task.mcpServers.find(({ name }) => profile.mcp_servers?.some((it) => it.name === name));
  if (clash) return `it and the profile ${profile.name} both have an MCP server named "${clash.name}"`;
  const brought = [
    ...(task.skillsDir ? (["skills"] as const) : []),
    ...(task.mcpServers.length > 0 ? (["mcp_servers"] as const) : []),
  ];
  const reason = lack(harness, profile, brought, task.mcpServers);
  return reason ? `it brings its own ${listed(brought)}, and ${reason}` : adapter.refusal?.(task);
}

function lack(
  { id, adapter }: Pick<Harness, "id" | "adapter">,
  profile: Profile,
  wanted: ProfileSetting[],
  servers: McpServer[] = [],
): string | undefined {
  const ignored = wanted.filter((setting) => !settingsOf(adapter).includes(setting));
  if (ignored.length > 0) return `${id} does not honour ${listed(ignored, "disjunction")}`;
  const bare = wanted.filter((setting) => profile.base === "minimal" && adapter.notInMinimal?.includes(setting));
  if (bare.length > 0) return `${id} does not honour ${listed(bare, "disjunction")} in minimal`;
  // Offering them would bring the plugin back, and the profile would measure nothing.
  if (wanted.includes("skills") && pluginChanges(profile).some((it) => it.id === "skills" && it.change === "remove")) {
    return `${profile.name} has the plugin "skills" off`;
  }
  const older = adapter.lacksSse && servers.find(({ transport }) => transport === "sse");
  return older ? `${id} cannot reach the MCP server "${older.name}" over SSE` : undefined;
}

/** A slip in a harness's name or option would otherwise leave that harness out, or the option unheard. */
export function requireKnownHarnesses(profile: Profile, own: Harness[] = []): void {
  const adapters = new Map([...ADAPTERS, ...own.map(({ adapter }) => adapter)].map((it) => [it.name, it]));
  for (const [name, options] of Object.entries(profile.harnesses ?? {})) {
    const adapter = adapters.get(name);
    const place = `${profile.file ?? profile.name}: harnesses.${name}`;
    if (!adapter) throw new InputError(`${place}: unknown harness. ${suggest(name, [...adapters.keys()])}`);
    const taken: readonly string[] = adapter.nativeOptions ?? [];
    const option = Object.keys(options).find((key) => !taken.includes(key));
    if (option) throw new InputError(`${place}: ${name} takes ${listed(taken) || "no options"}, not ${option}.`);
  }
}

/** The only tools that the harness may offer the model, or undefined where they are not known ahead. */
export function expectedTools(
  adapter: Adapter,
  model: string,
  profile: Profile,
  task: Task,
): readonly string[] | undefined {
  const { skills, mcp_servers, harnesses, base } = profile;
  const isOpen = skills || mcp_servers || task.skillsDir || task.mcpServers.length > 0;
  const hasOptions = Object.keys(harnesses?.[adapter.name] ?? {}).length > 0;
  if (isOpen || hasOptions) return undefined;
  if (pluginChanges(profile).length > 0) return adapter.toolsWith?.(profile);
  return (adapter.toolsFor?.(model) ?? adapter.tools)?.[base];
}
