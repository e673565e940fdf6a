import { createHash } from "node:crypto";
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
  return readdirSync(dir)
    .filter((name) => keeps(name))
    .sort()
    .flatMap((name): TreeEntry[] => {
      const place = { source: join(dir, name), path: prefix + name };
      const stats = lstatSync(place.source);
      if (stats.isDirectory())
        return [{ ...place, type: "directory" }, ...listTree(place.source, keeps, `${place.path}/`)];
      if (stats.isSymbolicLink()) return [{ ...place, type: "link", target: readlinkSync(place.source) }];
      if (stats.isFile()) return [{ ...place, type: "file", executable: (stats.mode & 0o100) !== 0 }];
      throw new InputError(`${place.source}: only files, folders and links can go into a sandbox.`);
    });
}

/** Covers names, contents, link targets and execute bits; not owners, times or other permissions. */
export function hashTree(entries: TreeEntry[]): string {
  const hash = createHash("sha256");
  for (const { source, ...entry } of entries) {
    hash.update(JSON.stringify([entry, entry.type === "file" && hashFile(source)]));
  }
  return hash.digest("hex");
}

const chunk = Buffer.allocUnsafe(2 ** 20);

function hashFile(path: string): string {
  const hash = createHash("sha256");
  const file = openSync(path, "r");
  try {
    for (let size = readSync(file, chunk); size > 0; size = readSync(file, chunk)) hash.update(chunk.subarray(0, size));
    return hash.digest("hex");
  } finally {
    closeSync(file);
  }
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
