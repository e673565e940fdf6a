import { createHash, hash } from "node:crypto";
import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { followLinks } from "../sandbox/links.ts";
import { InputError } from "../support/errors.ts";

export type TreeEntry = { source: string; path: string } & (
  | { type: "file"; executable: boolean }
  | { type: "directory" }
  | { type: "link"; target: string }
);

/** What a folder holds, parents first and in a fixed order. Links are not followed and no file is opened. */
export function listTree(dir: string, keeps = (_name: string) => true, prefix = ""): TreeEntry[] {
  const parent = join(dir, sep);
  return readdirSync(dir)
    .filter((name) => keeps(name))
    .sort()
    .flatMap((name): TreeEntry[] => {
      const [source, path] = [parent + name, prefix + name];
      const stats = lstatSync(source);
      if (stats.isDirectory()) return [{ source, path, type: "directory" }, ...listTree(source, keeps, `${path}/`)];
      if (stats.isSymbolicLink()) return [{ source, path, type: "link", target: readlinkSync(source) }];
      if (stats.isFile()) return [{ source, path, type: "file", executable: (stats.mode & 0o100) !== 0 }];
      throw new InputError(`${source}: only files, folders and links can go into a sandbox.`);
    });
}

/** Covers names, contents, link targets and execute bits; not owners, times or other permissions. */
export function hashTree(entries: TreeEntry[]): string {
  const lines = entries.map(({ source, ...entry }) =>
    JSON.stringify([entry, entry.type === "file" && hashFile(source)]),
  );
  return hash("sha256", lines.join(""));
}

const chunk = Buffer.allocUnsafe(2 ** 20);

function hashFile(path: string): string {
  const file = openSync(path, "r");
  try {
    let part = nextChunk(file);
    if (part.length < chunk.length) return hash("sha256", part);
    const whole = createHash("sha256");
    for (; part.length > 0; part = nextChunk(file)) whole.update(part);
    return whole.digest("hex");
  } finally {
    closeSync(file);
  }
}

/** Shorter than `chunk` only at the end of the file. */
function nextChunk(file: number): Buffer {
  let filled = 0;
  for (let size = 1; size > 0 && filled < chunk.length; filled += size) {
    size = readSync(file, chunk, filled, chunk.length - filled, null);
  }
  return chunk.subarray(0, filled);
}

/** The relative links that lead out of the listed folder, also through others, as in `a -> .` and `b -> a/..`. */
export function strayLinks(entries: TreeEntry[]): TreeEntry[] {
  const root = "/\0/";
  const links = new Map(
    entries.flatMap((it) => (it.type === "link" && !isAbsolute(it.target) ? [[root + it.path, it]] : [])),
  );
  const staysInside = (path: string): boolean =>
    `${followLinks(path, (it) => links.get(it)) ?? root}/`.startsWith(root);
  return [...links].flatMap(([path, entry]) => (staysInside(path) ? [] : entry));
}

/** The real path of a part of a task, which a link may not take out of the task. `taskDir` is itself a real path. */
export function resolveInTask(taskDir: string, part: string): string {
  const path = join(taskDir, part);
  const real = realpathSync.native(path);
  const fromTask = relative(taskDir, real);
  if (fromTask.split(sep)[0] === ".." || isAbsolute(fromTask)) {
    throw new InputError(`${path}: is a link to ${real}, outside the task. Copy what it points to into the task.`);
  }
  return real;
}
