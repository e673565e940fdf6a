import { cp } from "node:fs/promises";
import { basename } from "node:path";
import { isIncidental } from "../../profiles/folder.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { cachePath } from "../../support/package-path.ts";
import { hashTree, listTree, strayLinks } from "../../tasks/tree.ts";
import type { CacheEntry } from "../install/cache.ts";

const MAX_ENTRIES = 200_000;

/** Changes with anything that a sandbox would see of the folder. */
export function hashFolder(dir: string): string {
  let count = 0;
  const keeps = (path: string): boolean => {
    if (++count > MAX_ENTRIES) throw new InputError(`${dir} holds more than ${MAX_ENTRIES} files and folders.`);
    return !isIncidental(path);
  };
  try {
    const entries = listTree(dir, keeps);
    const [stray] = strayLinks(entries);
    if (stray) throw new InputError(`${stray.source} is a link out of the folder, which leads nowhere in a sandbox.`);
    return hashTree(entries);
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`${dir} cannot be read: ${messageOf(error)}`);
  }
}

/** Trials mount a copy, so an edit during a run reaches none of them. */
export function folderCopy(source: string, hash: string): CacheEntry {
  return {
    title: `a copy of ${source}`,
    dir: cachePath("folders", hash.slice(0, 32)),
    advice: "Put the folder back as it was, or start a new run.",
    async fill(dir) {
      const filter = (path: string): boolean => path === source || !isIncidental(basename(path));
      await cp(source, dir, { recursive: true, verbatimSymlinks: true, filter });
      if (hashFolder(dir) !== hash) throw new Error("the folder has changed.");
    },
  };
}
