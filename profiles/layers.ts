// The files that make up a profile, from the bottom up: what it extends, its bundles, then itself.
import { readdirSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { packagePath } from "../support/package-path.ts";
import type { Locate } from "../support/schema.ts";
import { suggest } from "../support/suggest.ts";
import { readYamlFile } from "../support/yaml-file.ts";
import { bundleSchema, profileSchema, type Written } from "./schema.ts";

const MAX_DEPTH = 100;
const FOLDERS = { profile: "shipped", bundle: "bundles" };

type Kind = keyof typeof FOLDERS;

export interface Layer {
  /** `profile NAME` or `bundle NAME` if it is shipped, and otherwise where it was written. */
  label: string;
  /** Set for a shipped profile. What it means is each adapter's to say. */
  base?: string;
  /** What its paths are relative to. */
  dir: string;
  written: Written;
  locate: Locate;
}

export interface Stack {
  name: string;
  /** Unset for a shipped profile. */
  file?: string | undefined;
  layers: Layer[];
}

export function shippedNames(kind: Kind): string[] {
  return readdirSync(packagePath("profiles", FOLDERS[kind]))
    .map((file) => parse(file).name)
    .sort();
}

const shippedStacks = new Map<string, Stack>();

/** A shipped profile by name, or a file. */
export function readStack(spec: string, baseDir: string, extendedBy: string[] = []): Stack {
  const { file, shipped } = find("profile", spec, baseDir);
  const known = shipped && shippedStacks.get(shipped);
  if (known) return known;
  if (extendedBy.includes(file)) throw new InputError(`${file} extends itself.`);
  if (extendedBy.length > MAX_DEPTH) throw new InputError(`profiles extend one another more than ${MAX_DEPTH} deep.`);
  const { value: written, locate } = readYamlFile(file, profileSchema);
  if (Object.keys(written).length === 0) throw new InputError(`${file}: the profile is empty.`);
  const { name = parse(file).name, extends: parent = shipped ? undefined : "standard", bundles = [] } = written;
  if (!shipped && extendedBy.length === 0 && shippedNames("profile").includes(name.toLowerCase())) {
    const advice = "Give this one its own name.";
    throw new InputError(`${locate(["name"])}: "${name}" is the name of a shipped profile. ${advice}`);
  }

  const dir = dirname(file);
  const layers = [
    ...(parent ? at(locate(["extends"]), () => readStack(parent, dir, [...extendedBy, file]).layers) : []),
    ...bundles.map((bundle, index) => at(locate(["bundles", index]), () => readBundle(bundle, dir))),
    { label: shipped ? `profile ${shipped}` : file, base: shipped, dir, written, locate },
  ];
  const stack = { name, file: shipped ? undefined : file, layers };
  if (shipped) shippedStacks.set(shipped, stack);
  return stack;
}

export function readBundle(spec: string, baseDir: string): Layer {
  const { file, shipped } = find("bundle", spec, baseDir);
  const { value: written, locate } = readYamlFile(file, bundleSchema);
  return { label: shipped ? `bundle ${shipped}` : file, dir: dirname(file), written, locate };
}

function find(kind: Kind, spec: string, baseDir: string): { file: string; shipped?: string } {
  if (/[/\\]|\.(ya?ml|json)$/i.test(spec)) return { file: resolve(baseDir, spec) };
  const [name, known] = [spec.toLowerCase(), shippedNames(kind)];
  if (known.includes(name)) return { file: packagePath("profiles", FOLDERS[kind], `${name}.yaml`), shipped: name };
  throw new InputError(`Unknown ${kind} "${spec}". ${suggest(spec, known)} A file is named like ./lean.yaml.`);
}

/** Reports a fault in what is being read at the place that named it. */
export function at<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${place}: ${error.message}`) : error;
  }
}

const reads = new WeakMap<Layer, Map<string, unknown>>();

/** The profiles of a sweep share their layers, and so share one reading of each file that a layer names. */
export function readOnce<Value>(layer: Layer, path: string, read: (file: string) => Value): Value {
  const known = reads.get(layer) ?? new Map<string, unknown>();
  const key = `${read.name} ${path}`;
  reads.set(layer, known);
  if (!known.has(key)) known.set(key, read(resolve(layer.dir, path)));
  return known.get(key) as Value;
}
