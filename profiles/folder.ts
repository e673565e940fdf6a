// A folder of the user's, read whole, so that an edit during a run reaches no trial.

import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import type { FileEntry } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { listTree } from "../tasks/tree.ts";
import type { Skill } from "./types.ts";

const MAX_MEBIBYTES = 32;
const MAX_FILES = 10_000;

/** These change while what the folder is for does not, or hold keys. */
export function isIncidental(name: string): boolean {
  return /^(\.git|__pycache__|\.DS_Store|\.env(\..*)?)$/.test(name);
}

export function requireFolder(dir: string): void {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${dir} is not a folder.`);
}

export function readFolder(dir: string): Skill["files"] {
  requireFolder(dir);
  let [count, bytes] = [0, 0];
  const keeps = (name: string): boolean => {
    if (++count > MAX_FILES) throw new InputError(`${dir} holds more than ${MAX_FILES} files.`);
    return !isIncidental(name);
  };
  return listTree(dir, keeps).flatMap((entry) => {
    const { source, path } = entry;
    if (entry.type === "directory") return [];
    if (entry.type === "link") throw new InputError(`${source} is a link. Put what it points to in its place.`);
    bytes += statSync(source).size;
    if (bytes > MAX_MEBIBYTES * 2 ** 20) throw new InputError(`${dir} is larger than ${MAX_MEBIBYTES} MiB.`);
    return [{ path, mode: entry.executable ? 0o755 : 0o644, base64: readFileSync(source, "base64") }];
  });
}

/** What `readFolder` gave, to be uploaded under `folder`. */
export function entriesAt(folder: string, files: Skill["files"]): FileEntry[] {
  return files.map(({ path, mode, base64 }) => ({
    type: "file",
    path: posix.join(folder, path),
    mode,
    content: Buffer.from(base64, "base64"),
  }));
}
