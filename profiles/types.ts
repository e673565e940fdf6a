import type { McpServer } from "../tasks/types.ts";
import type { TrialLimits } from "./schema.ts";

export interface Profile {
  /** The name in results. */
  name: string;
  /** The shipped profile that this one is, or extends. It decides the harness's prompt and tools. */
  base: string;
  /** Where it was read from, unless it is shipped. */
  file?: string | undefined;
  effort?: string | undefined;
  temperature?: number | undefined;
  top_p?: number | undefined;
  limits: TrialLimits;
  /** The plugins that are on, in the order in which they are loaded. */
  plugins: PluginEntry[];
  /** Added to the harness's system prompt. */
  instructions?: string | undefined;
  skills?: Skill[] | undefined;
  /** As written, with each `${VARIABLE}` still in place: `mcpServersOf` gives the ones to start. */
  mcp_servers?: McpServer[] | undefined;
  /** By harness. When set, a harness that is not among them is left out. */
  harnesses?: Record<string, NativeOptions> | undefined;
  /** Set when `ablate` made it: the profile that it is compared with, and the one plugin in which they differ. */
  ablation?: { base: string; plugin: string; change: "add" | "remove" } | undefined;
  /** Set when a sweep made it: the profile that was swept, and the values that this one has. */
  sweep?: { profile: string; values: Record<string, string | number> } | undefined;
}

/** The keys of a recorded profile that say what it is called and where it came from, and nothing of what it does. */
export const LABELS = ["name", "hash", "file", "ablation", "sweep"];

export interface PluginEntry {
  id: string;
  /** Checked against the plugin's schema, with its defaults filled in. */
  config: Record<string, unknown>;
  /** For a user's own plugin: its file and all that it imports, as one JavaScript module. */
  source?: string;
  /** Where that was read from. */
  file?: string;
}

/** What one harness is told in its own terms. */
export interface NativeOptions {
  /** Added to its command line. */
  args?: string[] | undefined;
  env?: Record<string, string> | undefined;
  /** Merged into its settings file. */
  config?: Record<string, unknown> | undefined;
  /** Changes to dsh's composition, in order. */
  patches?: Patch[] | undefined;
}

export interface Skill {
  name: string;
  /** `SKILL.md` and what lies beside it, by relative path. */
  files: { path: string; mode: number; base64: string }[];
}

export interface Patch {
  /** The file's name, without its folder. */
  name: string;
  /** Of its changes and plugins. Comments and layout do not count. */
  sha256: string;
  changes: object[];
  /** The source of each local plugin, by the relative path that `changes` gives it. */
  plugins: Record<string, string>;
}
