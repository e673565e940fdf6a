import { chmod, mkdir, symlink, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { MODIFIED } from "../tar.ts";
import type { ContextEntry } from "../types.ts";

const PARALLEL_WRITES = 8;

/** Links come after files, so that nothing is written through one, and times last, since each new entry changes them. */
export async function writeTree(root: string, entries: ContextEntry[]): Promise<void> {
  // An ignored folder may hold a file that is let in again.
  const modes = new Map([[".", 0o755]]);
  for (const entry of entries) {
    for (let up = dirname(entry.path); !modes.has(up); up = dirname(up)) modes.set(up, 0o755);
    if (entry.type === "directory") modes.set(entry.path, entry.mode);
  }
  for (const folder of modes.keys()) await mkdir(join(root, folder), { recursive: true });
  const limit = pLimit(PARALLEL_WRITES);
  const each = <Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<unknown> =>
    Promise.all(items.map((item) => limit(work, item)));

  const files = entries.filter((entry) => entry.type === "file");
  await each(files, ({ path, read }) => writeFile(join(root, path), read()));
  await each(
    entries.filter((entry) => entry.type === "link"),
    ({ path, target }) => symlink(target, join(root, path)),
  );
  for (const { path, mode } of files) modes.set(path, mode);
  await each([...modes], ([path, mode]) =>
    Promise.all([chmod(join(root, path), mode), utimes(join(root, path), MODIFIED, MODIFIED)]),
  );
}
