import type { Duplex } from "node:stream";
import type { Endpoint } from "../gateway/models.ts";
import type { ProtocolName } from "../gateway/protocols/types.ts";
import type { NativeOptions, Profile } from "../profiles/types.ts";
import type { Mount, Platform, Sandbox } from "../sandbox/types.ts";
import type { Task } from "../tasks/types.ts";

/** A trial's way to its model: the gateway, with a token good for this trial alone. */
export interface ModelAccess {
  /** The model name to send. */
  name: string;
  /** Its vendor in the catalogue, for a harness that has its own settings for that vendor's models. */
  vendor: string | null;
  /** The protocol that the harness is to speak, with the model's compatibility settings. */
  endpoint: Pick<Endpoint, "protocol" | "compat">;
  /** The model speaks another protocol than `endpoint`. */
  translated: boolean;
  token: string;
  /** The gateway's origin on the host, for a harness that runs there. */
  origin: string;
  /** Serves a connection that came out of the sandbox. */
  accept(connection: Duplex): void;
  /** The same access, for a subagent whose harness speaks these protocols, best first. */
  speaking(protocols: readonly ProtocolName[]): ModelAccess;
}

export interface AgentContext {
  sandbox: Sandbox;
  task: Task;
  profile: Profile;
  model: ModelAccess;
  /** Aborts on a timeout, a limit or an interrupt. `run` then returns promptly, with the log so far. */
  signal: AbortSignal;
}

/** What the harness says of itself. It explains a failure and never decides a pass. */
export interface AgentOutcome {
  /** Set when the harness ended abnormally: one sentence on how. */
  crash?: string | undefined;
  /** Set when the attempt says nothing of the model: why it is a `setup` error. Unlike a throw, this keeps the logs. */
  setupFault?: string;
  /** The harness's own output, kept as `agent.log`. */
  log?: Buffer | undefined;
}

/** The system prompt of `minimal`, for every harness that brings none of its own. */
export const MINIMAL_PROMPT = "You are a capable software engineer working in a shell.";

/** What the gateway pins in every request, whatever the harness. */
export const PINNED_SETTINGS = ["effort", "temperature", "top_p"] as const;
/** What is written once, and put to each harness in its own terms. */
export const COMMON_SETTINGS = [...PINNED_SETTINGS, "instructions", "skills", "mcp_servers"] as const;
/** What a profile can set beside its base and its limits. */
export const PROFILE_SETTINGS = [...COMMON_SETTINGS, "plugins"] as const;
export type ProfileSetting = (typeof PROFILE_SETTINGS)[number];

/** A harness, or anything else that is installed and mounted like one. */
export interface Installable {
  id: string;
  version: string;
  adapter: Pick<Adapter, "install">;
}

export interface Adapter {
  name: string;
  /** The tested version, used when the grid names none. */
  version: string;
  /** The protocols that it can speak, best first. Empty for a harness that calls no model through the gateway. */
  protocols: readonly ProtocolName[];
  /** The shipped profiles that it honours, its default first. */
  profiles: readonly string[];
  /** The settings that it honours. A profile with any other is left out. Default: `PINNED_SETTINGS`. */
  settings?: readonly ProfileSetting[];
  /** Those of `settings` that its `minimal` has no way to offer. */
  notInMinimal?: readonly ProfileSetting[];
  /** It cannot reach an MCP server over the older transport, SSE. */
  lacksSse?: boolean;
  /** What it takes in its own section of a profile. */
  nativeOptions?: readonly (keyof NativeOptions)[];
  /** Why it cannot honour a profile that has only settings which it takes, or undefined when it can. */
  objection?(profile: Profile): string | undefined;
  /**
   * By shipped profile, the only tools that it may offer the model, as named on the wire. Any other makes the trial a
   * `setup` error, and so does a first request that lacks one. Required for `minimal`; empty if commands are text.
   */
  tools?: Readonly<Record<string, readonly string[]>>;
  /** Set when it reaches a model by itself, past the gateway: that model's name, and the host's variables that it gets. */
  unmetered?: { model: string; variables: readonly string[] };
  /** Replaces `tools` for a model that the harness gives others. */
  toolsFor?(model: string): Adapter["tools"];
  /** The same for a profile with other plugins than its base, where the adapter knows what each brings. */
  toolsWith?(profile: Profile): readonly string[] | undefined;
  /** Why it cannot run the task, or undefined when it can. */
  refusal?(task: Task): string | undefined;
  /** Fills the cache, once per version and platform, and says what each trial mounts. */
  install?(version: string, platform: Platform, report: (line: string) => void): Promise<Mount[]>;
  /** What this profile and task need mounted beside the harness itself. */
  extras?(profile: Profile, task: Task): Installable[];
  /** Whether `install` would have nothing to do. */
  isInstalled?(version: string, platform: Platform): boolean;
  /** Throws a `SetupError` when the image cannot run the harness. */
  run(context: AgentContext): Promise<AgentOutcome>;
}

export function settingsOf({ protocols, settings }: Adapter): readonly ProfileSetting[] {
  return settings ?? (protocols.length > 0 ? PINNED_SETTINGS : []);
}
