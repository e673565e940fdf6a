import { posix } from "node:path";
import type { ContextEntry, FileEntry } from "./types.ts";

/** As in Linux. */
const MAX_LINKS = 40;

/**
 * Where an absolute path leads once every link on the way is followed, or undefined for a loop.
 * Reading `..` from the text alone would miss that it leaves the target of the link before it.
 */
export function followLinks(
  path: string,
  entryAt: (path: string) => FileEntry | ContextEntry | undefined,
): string | undefined {
  const ahead = path.split("/");
  let place = "/";
  let links = 0;
  for (let part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    const next = posix.join(place, part);
    const entry = entryAt(next);
    if (entry?.type !== "link") {
      place = next;
      continue;
    }
    if (++links > MAX_LINKS) return undefined;
    if (posix.isAbsolute(entry.target)) place = "/";
    ahead.unshift(...entry.target.split("/"));
  }
  return place;
}
