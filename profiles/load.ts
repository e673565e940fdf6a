import { dirname, parse, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { suggest } from "../support/suggest.ts";
import { readYamlFile } from "../support/yaml-file.ts";
import { loadPatch } from "./patches.ts";
import { PLUGINS, type PluginId } from "./plugins/index.ts";
import { profileSchema } from "./schema.ts";
import type { Profile } from "./types.ts";

/** What these mean is each adapter's to say: `standard` is the harness as it ships, `minimal` a shell and an editor. */
const SHIPPED = ["minimal", "standard", "code", "creator"];

const MINIMAL: PluginId[] = ["persistent-bash", "str-replace-editor"];
const STANDARD: PluginId[] = [
  ...(["guidance", "files", "search", "shell", "web", "instruction-files", "skills", "plan", "todo"] as const),
  ...(["spill", "repeat-reminder", "compaction"] as const),
];

function pluginsOf(name: string): Profile["plugins"] {
  return (name === "minimal" ? MINIMAL : STANDARD).map((id) => ({ id, config: PLUGINS[id].config.parse({}) }));
}

/** A shipped profile by name, or a file, with everything that it extends applied. */
export function loadProfile(spec: string, baseDir: string, extendedBy: string[] = []): Profile {
  if (!/[/\\]|\.(ya?ml|json)$/i.test(spec)) {
    const name = spec.toLowerCase();
    if (SHIPPED.includes(name)) return { name, base: name, limits: {}, plugins: pluginsOf(name) };
    throw new InputError(`Unknown profile "${spec}". ${suggest(spec, SHIPPED)} A file is named like ./lean.yaml.`);
  }

  const file = resolve(baseDir, spec);
  if (extendedBy.includes(file)) throw new InputError(`${file} extends itself.`);
  const { value, locate } = readYamlFile(file, profileSchema);
  if (Object.keys(value).length === 0) throw new InputError(`${file}: the profile is empty.`);
  const {
    name = parse(file).name,
    description: _,
    extends: parentSpec = "standard",
    limits,
    patches = [],
    ...settings
  } = value;
  if (extendedBy.length === 0 && SHIPPED.includes(name.toLowerCase())) {
    throw new InputError(
      `${locate(["name"])}: "${name}" is the name of a shipped profile. Give this one its own name.`,
    );
  }
  const within = <T>(path: (string | number)[], load: () => T): T => {
    try {
      return load();
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${locate(path)}: ${error.message}`) : error;
    }
  };
  const parent = within(["extends"], () => loadProfile(parentSpec, dirname(file), [...extendedBy, file]));
  const own = patches.map((path, index) => within(["patches", index], () => loadPatch(resolve(dirname(file), path))));
  return {
    ...parent,
    ...settings,
    ...(own.length > 0 && { patches: [...(parent.patches ?? []), ...own] }),
    name,
    limits: { ...parent.limits, ...limits },
  };
}
