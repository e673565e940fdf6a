// A profile's plugins as dsh's own rows. The rows come from the installed presets, so only their ids are written here.
import { isDeepStrictEqual } from "node:util";
import { type PluginChange, pluginChanges } from "../profiles/changes.ts";
import { PLUGINS, type PluginId } from "../profiles/plugins/index.ts";
import type { Profile } from "../profiles/types.ts";

/** One step of `assets/dsh-compose.mjs`. */
export type Edit =
  | { drop: string }
  /** From a shipped preset, or from the host that `standard` runs on. */
  | { take: string; from: string }
  | { set: string; config: object };

interface Counterpart {
  /** The shipped preset that has `rows`. Default: `standard`. */
  preset?: string;
  rows?: string[];
  /** Rows of the host that come and go with it. */
  host?: string[];
  /** Rows of the host that it needs, and `minimal` lacks. They show the model nothing by themselves. */
  services?: string[];
  tools?: string[];
  /** The other plugin that has a `bash`, and the row of it that this one's takes the place of. */
  replaces?: [plugin: PluginId, row: string];
  settings?: Record<string, (value: never) => Edit[]>;
}

const sets =
  (row: string, key: string, scale?: number) =>
  (value: number): Edit[] => [{ set: row, config: { [key]: scale ? Math.round(value * scale) : value } }];

const COUNTERPARTS: Partial<Record<PluginId, Counterpart>> = {
  "persistent-bash": {
    preset: "minimal",
    rows: ["persistent-shell"],
    tools: ["bash"],
    replaces: ["shell", "tool-bash"],
    settings: {
      timeout_sec: (value) =>
        ["terminal-bash", "persistent-bash"].flatMap((row) => sets(row, "timeoutMs", 1000)(value)),
    },
  },
  "str-replace-editor": { preset: "minimal", rows: ["filesystem"], tools: ["str_replace_editor"] },
  // See `promptEdits`.
  guidance: {},
  files: {
    rows: ["tool-fs"],
    host: ["fs-observation-policy"],
    services: ["fs-sandbox", "attachment-local"],
    tools: ["read", "read_image", "write", "edit"],
    settings: { read_before_change: () => [{ drop: "fs-observation-policy" }] },
  },
  search: { rows: ["tool-fs-search"], tools: ["glob", "grep"] },
  shell: {
    rows: ["tool-bash", "tool-jobs"],
    services: ["sandbox", "bash-sandbox", "shell-env", "jobs"],
    tools: ["bash", "job_output", "job_list", "job_kill"],
    replaces: ["persistent-bash", "persistent-shell"],
    settings: {
      timeout_sec: sets("bash-sandbox", "timeoutMs", 1000),
      max_timeout_sec: sets("bash-sandbox", "maxTimeoutMs", 1000),
    },
  },
  web: { rows: ["tool-web"], services: ["web", "web-search-deepseek"], tools: ["web_search"] },
  "instruction-files": {
    rows: ["agent-instructions"],
    services: ["fs-sandbox"],
    settings: { max_bytes: sets("agent-instructions", "maxBytes") },
  },
  skills: { rows: ["skill-filesystem", "tool-skill"], services: ["skill"], tools: ["skill"] },
  plan: { rows: ["planning"], services: ["user-questions"], tools: ["exit_plan_mode"] },
  todo: { rows: ["tool-todo"], tools: ["todo_write"] },
  spill: {
    host: ["spill-policy"],
    services: ["spill-local"],
    settings: { max_bytes: sets("spill-policy", "maxInlineBytes") },
  },
  "repeat-reminder": { host: ["repeat-tool-reminder"], settings: { at: sets("repeat-tool-reminder", "thresholds") } },
  compaction: {
    rows: ["compaction"],
    services: ["token-meter", "commands"],
    settings: {
      // A model in its list would keep its own.
      context_tokens: (value) => [{ set: "llm-deepseek", config: { models: [], defaultContextWindow: value } }],
      start_at: sets("compaction-basic", "thresholdRatio"),
      keep: sets("compaction-basic", "retainRatio"),
    },
  },
  subagent: {
    rows: ["tool-subagent-control", "tool-subagent-list-agents", "tool-subagent", "tool-subagent-fork"],
    services: [
      "session-projection",
      "subagent",
      "subagent-spawn-in-process",
      "subagent-fork-in-process",
      "tool-subagent-report",
    ],
    tools: ["subagent", "subagent_fork", "send_message", "list_agents", "interrupt_agent"],
    settings: {
      max_depth: (value) => ["tool-subagent", "tool-subagent-fork"].flatMap((row) => sets(row, "maxDepth")(value)),
    },
  },
  "code-mode": {
    preset: "code",
    rows: ["tool-presentation"],
    services: ["code-runtime"],
    settings: {
      timeout_sec: sets("code-runtime", "maxWallMs", 1000),
      compute_sec: sets("code-runtime", "computeMs", 1000),
      memory_mb: sets("code-runtime", "maxOldGenerationSizeMb"),
    },
  },
};

const counterpartOf = (id: string): Counterpart | undefined => new Map(Object.entries(COUNTERPARTS)).get(id);
const has = ({ plugins }: Profile, id: PluginId): boolean => plugins.some((it) => it.id === id);

/** A plugin's defaults are dsh's, so only what differs from them has to be said. */
function changedSettings({ id, change, config }: PluginChange): [string, unknown][] {
  const defaults: Record<string, unknown> = PLUGINS[id as PluginId].config.parse({});
  return change === "remove"
    ? []
    : Object.entries(config).filter(([key, value]) => !isDeepStrictEqual(value, defaults[key]));
}

export function pluginObjection(profile: Profile): string | undefined {
  for (const change of pluginChanges(profile)) {
    const counterpart = counterpartOf(change.id);
    if (!counterpart) return `dsh has no counterpart of the plugin "${change.id}"`;
    const [unknown] = changedSettings(change).find(([key]) => !counterpart.settings?.[key]) ?? [];
    if (unknown) return `dsh has no counterpart of the setting ${change.id}.${unknown}`;
  }
  return undefined;
}

/** `hasSkills` brings the plugin that offers them. */
export function editsFor(profile: Profile, hasSkills: boolean): Edit[] {
  const changes = pluginChanges(profile);
  if (hasSkills && !has(profile, "skills")) changes.push({ id: "skills", change: "add", config: {} });
  const ids = profile.plugins.map(({ id }) => id);
  const isBefore = (first: string, second: string): boolean => ids.slice(0, ids.indexOf(second)).includes(first);
  const edits = changes.flatMap((change): Edit[] => {
    const {
      preset = "standard",
      rows = [],
      host = [],
      services = [],
      replaces,
      settings,
    } = counterpartOf(change.id) ?? {};
    if (change.change === "remove") return [...rows, ...host].map((drop) => ({ drop }));
    const added = [
      ...(replaces && isBefore(replaces[0], change.id) ? [{ drop: replaces[1] }] : []),
      ...[...services, ...host].map((take) => ({ take, from: "host" })),
      ...rows.map((take) => ({ take, from: preset })),
    ];
    const patched = changedSettings(change).flatMap(([key, value]) => settings?.[key]?.(value as never) ?? []);
    return [...(change.change === "add" ? added : []), ...patched];
  });
  return changes.length > 0 || profile.instructions ? [...edits, ...promptEdits(profile)] : [];
}

/**
 * `guidance` is the persona of `standard`, dsh's line about itself and its runtime context. Minimal's persona also
 * silences every other section, which would keep out what an added plugin has to say, so that is lifted.
 */
function promptEdits(profile: Profile): Edit[] {
  const persona = (from: string): Edit[] => [{ drop: "persona" }, { take: "persona", from }];
  if (has(profile, "guidance")) return profile.base === "minimal" ? persona("standard") : [];
  return [
    ...persona("minimal"),
    { set: "persona", config: { complete: false } },
    { set: "system-prompt", config: { includeHarnessIdentity: false } },
  ];
}

/** `standard` has tools that are no plugin's, and that change between versions. */
export function toolsWith(profile: Profile): string[] | undefined {
  if (has(profile, "code-mode")) return ["run_code"];
  if (profile.base !== "minimal") return undefined;
  return [...new Set(profile.plugins.flatMap(({ id }) => counterpartOf(id)?.tools ?? []))];
}
