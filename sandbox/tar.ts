import { Header, type HeaderData } from "tar/header";
import { Pax } from "tar/pax";
import type { FileEntry } from "./types.ts";

const BLOCK = 512;
/** Fixed, so that a build does not depend on when its task was checked out. Zip files cannot hold years before 1980. */
export const MODIFIED = new Date("2020-01-01T00:00:00Z");

/** A tar archive, an entry at a time. */
export function* tarOf(entries: Iterable<FileEntry>): Generator<Buffer> {
  for (const entry of entries) {
    const content = entry.type === "file" ? entry.content : Buffer.alloc(0);
    const fields: HeaderData =
      entry.type === "link"
        ? { type: "SymbolicLink", mode: 0o777, linkpath: entry.target }
        : { type: entry.type === "file" ? "File" : "Directory", mode: entry.mode };
    const header = new Header({ ...fields, path: entry.path, size: content.length, mtime: MODIFIED });
    const block = Buffer.alloc(BLOCK);
    if (header.encode(block)) yield new Pax({ path: entry.path, linkpath: fields.linkpath }).encode();
    yield Buffer.concat([block, content], BLOCK * (1 + Math.ceil(content.length / BLOCK)));
  }
  yield Buffer.alloc(2 * BLOCK);
}
