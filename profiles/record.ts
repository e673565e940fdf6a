// A profile in a run folder: in brief in run.json, and whole in profiles/HASH.json. Neither holds a secret.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { type PluginChange, pluginChanges, withChanges } from "./changes.ts";
import { at } from "./layers.ts";
import { loadProfile } from "./load.ts";
import { hostVariablesOf } from "./mcp.ts";
import { bundlePlugin } from "./own-plugin.ts";
import type { Profile } from "./types.ts";
import { digest, inKeyOrder } from "./values.ts";

const MAX_BRIEF_CHARS = 200;
const MAX_STORED_MEBIBYTES = 500;

export type ProfileRecord = Record<string, unknown> & { name: string; hash: string };

/** Plugins are kept as changes, so that a new default of `builtin`'s does not make `standard` new to other harnesses. */
type Content = Omit<Profile, "name" | "file" | "ablation" | "sweep" | "plugins"> & { plugins?: PluginChange[] };

function contentOf(profile: Profile): Content {
  const { name: _, file: _file, ablation: _ablation, sweep: _sweep, plugins: _plugins, ...settings } = profile;
  const plugins = pluginChanges(profile);
  return { ...settings, ...(plugins.length > 0 && { plugins }) };
}

const records = new WeakMap<Profile, ProfileRecord>();

/** What is long or may be secret is there as its SHA-256. `hash` covers all of the content, and no name or path. */
export function recordOf(profile: Profile): ProfileRecord {
  const known = records.get(profile);
  if (known) return known;
  const { skills, ...rest } = contentOf(profile);
  const { instructions, mcp_servers, harnesses, plugins, ...plain } = inKeyOrder(rest);
  const sealed = (value: unknown): object => ({ sha256: digest(value) });
  const brief = (value: unknown): unknown => (JSON.stringify(value).length > MAX_BRIEF_CHARS ? sealed(value) : value);
  const content = {
    ...plain,
    plugins: plugins?.map(({ id, change, config, source }) => ({
      ...{ id, change, config: mapValues(config, brief) },
      source: source && sealed(source),
    })),
    instructions: instructions && brief(instructions),
    skills: skills?.map(({ name, files }) => ({ name, sha256: digestOnce(files) })),
    mcp_servers: mcp_servers?.map((server) => ({ name: server.name, transport: server.transport, ...sealed(server) })),
    harnesses: harnesses && mapValues(harnesses, (options) => mapValues({ ...options }, sealed)),
  };
  const { name, file, ablation, sweep } = profile;
  const record = JSON.parse(JSON.stringify({ name, hash: digest(content), ...content, file, ablation, sweep }));
  records.set(profile, record);
  return record;
}

const digests = new WeakMap<object, string>();

/** Many profiles may share one large skill. */
function digestOnce(files: object): string {
  const sha256 = digests.get(files) ?? digest(files);
  digests.set(files, sha256);
  return sha256;
}

function mapValues<Value>(table: Record<string, Value>, change: (value: Value) => unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value)]));
}

/** Servers and a harness's own settings are where people put keys, so these parts stay in the user's own file. */
function privateParts({ mcp_servers, harnesses }: Pick<Profile, "mcp_servers" | "harnesses">): (keyof Profile)[] {
  const hasOptions = Object.values(harnesses ?? {}).some(({ env, config, args }) => env ?? config ?? args);
  return [...(mcp_servers ? (["mcp_servers"] as const) : []), ...(hasOptions ? (["harnesses"] as const) : [])];
}

export function storeProfiles(runDir: string, profiles: Profile[]): void {
  mkdirSync(join(runDir, "profiles"), { recursive: true });
  for (const [hash, profile] of new Map(profiles.map((it) => [recordOf(it).hash, it]))) {
    const withheld = Object.fromEntries(privateParts(profile).map((key) => [key, undefined]));
    const content = contentOf(profile);
    const plugins = content.plugins?.map(({ source: _, ...rest }) => rest);
    writeFileSync(join(runDir, "profiles", `${hash}.json`), JSON.stringify({ ...content, plugins, ...withheld }));
  }
}

/**
 * The profile that a record stands for. A run folder may be someone else's, so a plugin comes only from the user's own
 * file, and a profile that would run one or read this machine's variables is restored only when `isTrusted`.
 */
export function restoreProfile(runDir: string, record: Record<string, unknown>, isTrusted: boolean): Profile {
  const { name, hash, file, ablation, sweep } = record as ProfileRecord & Profile;
  const path = join(runDir, "profiles", `${String(hash).replace(/\W/g, "")}.json`);
  const profile = at(`The profile "${name}" cannot be rebuilt`, () => {
    const { plugins = [], ...settings } = readStored(path);
    const changes = plugins.map(({ source: _, ...it }) => (it.file ? { ...it, source: bundlePlugin(it.file) } : it));
    const withheld = privateParts(record);
    const current = withheld.length > 0 ? loadProfile(String(file), "/") : undefined;
    const restored: Profile = {
      ...settings,
      ...Object.fromEntries(withheld.map((key) => [key, current?.[key]])),
      ...{ name, file, ablation, sweep, plugins: withChanges(settings.base, changes) },
    };
    if (recordOf(restored).hash === hash) return restored;
    const sources = [...plugins.flatMap((it) => it.file ?? []), ...(current ? [file] : [])];
    throw new InputError(`${sources.join(" or ") || path} is not as it was in the run.`);
  });
  const risks = [
    ...profile.plugins.flatMap((it) => (it.source ? [`runs ${it.file} on this machine`] : [])),
    ...hostVariablesOf(profile).map((variable) => `reads the variable ${variable}`),
  ];
  if (risks.length === 0 || isTrusted) return profile;
  throw new InputError(`The profile "${name}" ${risks.join(", and ")}. If you trust the run, pass --trust.`);
}

function readStored(path: string): Content {
  const text = readTextFile(path, MAX_STORED_MEBIBYTES);
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(`${path}: is damaged.`);
  }
}
