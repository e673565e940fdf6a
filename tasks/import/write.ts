import {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { stringify } from "smol-toml";
import { InputError, isSystemError } from "../../support/errors.ts";
import { shortHash, slugOf } from "./parts.ts";
import type { Content, Draft } from "./types.ts";

/** Writes every task or none, beside whatever `dir` holds. Gives the folders' names, in the drafts' order. */
export async function writeTasks(drafts: Draft[], dir: string, interrupt: AbortSignal): Promise<string[]> {
  const named = folderNames(drafts);
  const made: string[] = [];
  try {
    const taken = [...named.keys()].find((name) => lstatSync(join(dir, name), { throwIfNoEntry: false }));
    if (taken) throw new InputError(`${join(dir, taken)}: it exists, and nothing is overwritten. Choose another -o.`);
    const created = mkdirSync(dir, { recursive: true });
    const staging = mkdtempSync(join(dir, ".import-"));
    made.push(created ?? staging);
    for (const [name, draft] of named) {
      writeTask(draft, join(staging, name));
      await breathe();
      interrupt.throwIfAborted();
    }
    for (const name of named.keys()) {
      renameSync(join(staging, name), join(dir, name));
      made.push(join(dir, name));
    }
    rmSync(staging, { recursive: true });
    return [...named.keys()];
  } catch (error) {
    for (const path of made) rmSync(path, { recursive: true, force: true });
    throw isSystemError(error) ? new InputError(`${dir}: the tasks cannot be written: ${error.message}.`) : error;
  }
}

/** Names that would be alike, also where case is ignored, each get a hash, so that none depends on the order of rows. */
function folderNames(drafts: Draft[]): Map<string, Draft> {
  const places = new Map<string, string>();
  const uses = new Map<string, number>();
  for (const { id, place } of drafts) {
    if (places.has(id)) throw new InputError(`${place}: "${id}" is also the name of the task at ${places.get(id)}.`);
    places.set(id, place);
    const key = slugOf(id).toLowerCase();
    uses.set(key, (uses.get(key) ?? 0) + 1);
  }
  const named = new Map<string, Draft>();
  for (const draft of drafts) {
    const slug = slugOf(draft.id);
    let name = uses.get(slug.toLowerCase()) === 1 ? slug : `${slug}-${shortHash(draft.id)}`;
    while (name !== slug && uses.has(name.toLowerCase())) name += "-2";
    named.set(name, draft);
  }
  return named;
}

function writeTask({ id, instruction, config, files }: Draft, dir: string): void {
  const metadata = { source_id: id, ...config.metadata };
  const plain = JSON.stringify({ schema_version: "1.4", ...config, metadata }, (_, value) => forToml(value));
  const all: [string, Content][] = Object.entries({
    ...files,
    "task.toml": `${stringify(JSON.parse(plain))}\n`,
    "instruction.md": `${instruction.trimEnd()}\n`,
  });
  // Every folder is made first, so that none can turn out to be a link.
  for (const folder of new Set(all.map(([path]) => dirname(join(dir, path))))) mkdirSync(folder, { recursive: true });
  for (const [path, content] of all) put(join(dir, path), content);
}

/** TOML has no null, and no way to write half of a surrogate pair. */
function forToml(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null);
  return typeof value === "string" ? Buffer.from(value).toString() : (value ?? undefined);
}

function put(path: string, content: Content): void {
  if (typeof content === "string" || Buffer.isBuffer(content)) {
    writeFileSync(path, content, { mode: path.endsWith(".sh") ? 0o755 : 0o644 });
  } else if (content.type === "directory") mkdirSync(path, { recursive: true });
  else if (content.type === "link") symlinkSync(content.target, path);
  else {
    copyFileSync(content.source, path);
    chmodSync(path, content.executable ? 0o755 : 0o644);
  }
}
