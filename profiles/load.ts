// Lays a profile's layers over one another.
import { resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { at, type Layer, readOnce, readStack, type Stack } from "./layers.ts";
import { mcpServer } from "./mcp.ts";
import { loadPatch } from "./patches.ts";
import { resolvePlugins } from "./plugin-layers.ts";
import { loadSkills } from "./skills.ts";
import type { NativeOptions, Profile } from "./types.ts";
import { merged } from "./values.ts";

/** Some harnesses take instructions as one argument, which Linux caps at 128 KiB. */
const MAX_INSTRUCTION_BYTES = 100_000;

/** By a setting's path, such as `limits.cost`, the label of the layer that set it. */
export type Origins = Map<string, string>;

/** A shipped profile by name, or a file, with everything that it extends applied. */
export function loadProfile(spec: string, baseDir: string): Profile {
  return resolveStack(readStack(spec, baseDir));
}

export function resolveStack({ name, file, layers }: Stack, origins: Origins = new Map()): Profile {
  const plugins = resolvePlugins(layers, origins);
  const profile: Profile = { name, base: "standard", ...(file && { file }), limits: {}, plugins };
  for (const layer of layers) {
    const note = (path: string): void => void origins.set(path, layer.label);
    // What each layer adds to has several origins.
    const add = (path: string): void =>
      void origins.set(path, [origins.get(path) ?? [], layer.label].flat().join(", "));
    for (const apply of [applyValues, applyInstructions, applySkills, applyServers, applyNative]) {
      apply(profile, layer, { note, add });
    }
  }
  return profile;
}

type Notes = Record<"note" | "add", (path: string) => void>;

function applyValues(profile: Profile, { base, written }: Layer, { note }: Notes): void {
  const { effort, temperature, top_p, limits = {} } = written;
  for (const [key, value] of Object.entries({ base, effort, temperature, top_p })) {
    if (value === undefined) continue;
    Object.assign(profile, { [key]: value });
    note(key);
  }
  Object.assign(profile.limits, limits);
  for (const key of Object.keys(limits)) note(`limits.${key}`);
}

function applyInstructions(profile: Profile, { written: { instructions }, dir, locate }: Layer, { add }: Notes): void {
  if (instructions === undefined) return;
  at(locate(["instructions"]), () => {
    const written = typeof instructions === "string" ? instructions : readTextFile(resolve(dir, instructions.file));
    const text = written.replace(/\r\n?/g, "\n").trim();
    if (!text || text.includes("\0")) throw new InputError("the instructions are empty, or are not text.");
    profile.instructions = profile.instructions ? `${profile.instructions}\n\n${text}` : text;
    if (Buffer.byteLength(profile.instructions) > MAX_INSTRUCTION_BYTES) {
      throw new InputError(`the instructions are longer than ${MAX_INSTRUCTION_BYTES} bytes.`);
    }
  });
  add("instructions");
}

function applySkills(profile: Profile, layer: Layer, { note }: Notes): void {
  const { written, locate } = layer;
  for (const [index, path] of (written.skills ?? []).entries()) {
    for (const skill of at(locate(["skills", index]), () => readOnce(layer, path, loadSkills))) {
      profile.skills = replacing(profile.skills, skill.name, skill);
      note(`skills.${skill.name}`);
    }
  }
}

function applyServers(profile: Profile, { written, locate }: Layer, { note }: Notes): void {
  for (const [name, settings] of Object.entries(written.mcp_servers ?? {})) {
    const server = at(locate(["mcp_servers", name]), () => {
      if (settings) return mcpServer(name, settings);
      if (profile.mcp_servers?.some((it) => it.name === name)) return undefined;
      throw new InputError(`"${name}" has no settings, and there is no such server to remove.`);
    });
    profile.mcp_servers = replacing(profile.mcp_servers, name, server);
    note(`mcp_servers.${name}`);
  }
}

function applyNative(profile: Profile, { written, dir, locate }: Layer, { note, add }: Notes): void {
  for (const [typed, section] of Object.entries(written.harnesses ?? {})) {
    const harness = typed.toLowerCase();
    const { args = [], env = {}, config = {}, patches: files = [] } = section ?? {};
    const patches = files.map((file, index) =>
      at(locate(["harnesses", typed, "patches", index]), () => loadPatch(resolve(dir, file))),
    );
    const before = profile.harnesses?.[harness];
    const options: NativeOptions = {
      args: [...(before?.args ?? []), ...args],
      env: { ...before?.env, ...env },
      config: merged(before?.config ?? {}, config),
      patches: [...(before?.patches ?? []), ...patches],
    };
    const set = Object.entries(options).filter(([, value]) => Object.keys(value).length > 0);
    profile.harnesses = { ...profile.harnesses, [harness]: Object.fromEntries(set) };
    note(`harnesses.${harness}`);
    for (const key of Object.keys(section ?? {})) add(`harnesses.${harness}.${key}`);
  }
}

/** In order of name, and undefined when none is left. */
function replacing<Item extends { name: string }>(items: Item[] = [], name: string, item?: Item): Item[] | undefined {
  const all = [...items.filter((it) => it.name !== name), ...(item ? [item] : [])];
  return all.length > 0 ? all.sort((a, b) => (a.name < b.name ? -1 : 1)) : undefined;
}
