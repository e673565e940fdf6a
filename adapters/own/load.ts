import { realpathSync, statSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { isObject } from "../../gateway/protocols/json.ts";
import { InputError } from "../../support/errors.ts";
import { readYamlFile } from "../../support/yaml-file.ts";
import { ADAPTERS, findHarness, type Harness, isHarnessFile } from "../index.ts";
import { sha256 } from "../install/cache.ts";
import { type OwnHarness, ownAdapter } from "./adapter.ts";
import { definitionSchema } from "./definition.ts";
import { hashFolder } from "./folder.ts";

/** A shipped harness by name, or a harness file. */
export function loadHarness(spec: string, baseDir: string): Harness {
  if (!isHarnessFile(spec)) return findHarness(spec);
  const file = resolve(baseDir, spec);
  const { value, locate } = readYamlFile(file, definitionSchema);
  const { name = parse(file).name, description: _, ...definition } = value;
  if (ADAPTERS.some((adapter) => adapter.name === name.toLowerCase().split("@")[0])) {
    throw new InputError(
      `${locate(["name"])}: "${name}" is the name of a shipped harness. Give this one its own name.`,
    );
  }
  if (!definition.folder) return ownHarness(name, { definition, folder_hash: null });

  const written = resolve(dirname(file), definition.folder);
  if (!statSync(written, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${locate(["folder"])}: there is no folder at ${written}.`);
  }
  const folder = realpathSync(written);
  return ownHarness(name, { definition: { ...definition, folder }, folder_hash: hashFolder(folder) });
}

/** Its version is a hash of what it does: not of where its files are, nor of their comments, layout or key order. */
function ownHarness(name: string, own: OwnHarness): Harness {
  const content = { ...own.definition, folder: own.folder_hash };
  const version = sha256(JSON.stringify(content, inKeyOrder)).slice(0, 12);
  return { id: name, adapter: ownAdapter(name, version, own, ADAPTERS), version, own };
}

function inKeyOrder(key: string, value: unknown): unknown {
  const isMap = ["", "env", "files"].includes(key) && isObject(value);
  return isMap ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
