// Turns a tar from a sandbox into entries. Every name in it is the sandbox's word, and will become a path on the host.
import { posix } from "node:path";
import { PassThrough, type Readable } from "node:stream";
import picomatch from "picomatch";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { followLinks } from "./links.ts";
import { quote } from "./quote.ts";
import {
  CommandError,
  type Download,
  type FileEntry,
  type Sandbox,
  SandboxError,
  type Service,
  SetupError,
  TooLargeError,
} from "./types.ts";

const MAX_ENTRIES = 200_000;
const MAX_BYTES = 2 ** 30;
const QUICK_BYTES = 2 ** 20;
const TIMEOUT_MS = 600_000;
/** Stands for a slash, which picomatch would not let a wildcard match. */
const SLASH = "\ue000";
const CHANGED_WHILE_READ = 1;
const NOT_FOUND = 127;

/** The channel starts sooner, and `outside` is ten times as fast once it runs and needs no tar in the image. */
export async function downloadPath(
  sandbox: Sandbox,
  outside: Pick<Service, "downloadPath"> | undefined,
  path: string,
  exclude: string[],
): Promise<Download> {
  const small = outside && (await downloadWithTar(sandbox, path, exclude, QUICK_BYTES));
  if (small) return small;
  const large = await outside?.downloadPath(path, exclude);
  // From outside, a folder in memory looks empty.
  if (large?.entries.some(({ type }) => type === "file")) return large;
  const download = (await downloadWithTar(sandbox, path, exclude, Infinity)) ?? large;
  if (!download) throw new SetupError("the image has no tar");
  return download;
}

/** Undefined if the image has no tar, or if the archive is longer than `maxBytes`. */
async function downloadWithTar(
  sandbox: Sandbox,
  path: string,
  exclude: string[],
  maxBytes: number,
): Promise<Download | undefined> {
  const { dir, base } = posix.parse(posix.resolve(path));
  const name = quote(`./${base}`);
  const script = `exec 2>/dev/null; cd -- ${quote(dir)} && [[ -e ${name} || -L ${name} ]] || exit 0; tar -cf - ${name}`;
  const archive = new PassThrough();
  let bytes = 0;
  const tar = sandbox.spawn(script, { user: "0", env: { TAR_OPTIONS: "" } }, (chunk) => {
    bytes += chunk.length;
    if (bytes > maxBytes) archive.destroy(new Error("too long"));
    else archive.write(chunk);
  });
  const timer = setTimeout(tar.kill, TIMEOUT_MS);
  try {
    const [status, download] = await Promise.all([
      tar.exited.finally(() => archive.end()),
      readArchive(archive, path, exclude),
    ]);
    if (status === NOT_FOUND) return undefined;
    if (status > CHANGED_WHILE_READ) throw new CommandError(`cannot read ${path}: tar ended with status ${status}`);
    return download;
  } catch (error) {
    if (bytes > maxBytes) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
    tar.kill();
  }
}

/** `archive` holds the file or the folder at `path` under its own name. */
export function readArchive(archive: Readable, path: string, exclude: string[]): Promise<Download> {
  const root = posix.resolve(path);
  const placeOf = (name: string): string => posix.resolve(posix.dirname(root), `./${name}`);
  const isExcluded = tarPatterns(exclude);
  const found = new Map<string, FileEntry>();
  const skipped: string[] = [];
  let bytes = 0;

  const take = (entry: ReadEntry): void => {
    const path = placeOf(entry.path);
    const mode = (entry.mode ?? 0) & 0o777;
    // Nothing may lie behind a link, or outside the folder.
    if (found.has(path) || (path !== root && found.get(posix.dirname(path))?.type !== "directory")) return;
    if (path !== root && isExcluded(`./${posix.relative(root, path)}`)) return;
    const original = entry.type === "Link" ? found.get(placeOf(entry.linkpath ?? "")) : undefined;
    bytes += original?.type === "file" ? original.content.length : entry.size;
    if (bytes > MAX_BYTES || found.size + skipped.length >= MAX_ENTRIES) {
      throw new TooLargeError(`${root} holds more than ${MAX_BYTES / 2 ** 30} GiB or ${MAX_ENTRIES} files`);
    }
    if (original) found.set(path, { ...original, path });
    else if (entry.type === "Directory") found.set(path, { type: "directory", path, mode });
    else if (entry.type === "SymbolicLink") found.set(path, { type: "link", path, target: entry.linkpath ?? "" });
    else if (entry.type !== "File") skipped.push(path);
    else {
      const content = Buffer.alloc(entry.size);
      let filled = 0;
      entry.on("data", (chunk: Buffer) => {
        filled += chunk.copy(content, filled);
      });
      found.set(path, { type: "file", path, mode, content });
    }
  };

  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      reject(error);
      archive.destroy();
    };
    const onReadEntry = (entry: ReadEntry): void => {
      try {
        take(entry);
        entry.resume();
      } catch (error) {
        fail(error);
      }
    };
    const finish = (): void => resolve(withoutStrayLinks(found, root, skipped));
    const parser = new Parser({ strict: true, onReadEntry })
      .on("error", (error: Error) => fail(new SandboxError(`cannot read ${root}: ${error.message}`)))
      .on("end", finish);
    let isEmpty = true;
    archive.on("error", fail).on("end", () => (isEmpty ? finish() : parser.end()));
    archive.on("data", (chunk: Buffer) => {
      isEmpty = false;
      parser.write(chunk);
    });
  });
}

/** A link that stays inside is made relative, so that it does so wherever the folder is put. */
function withoutStrayLinks(found: Map<string, FileEntry>, root: string, skipped: string[]): Download {
  const entries: FileEntry[] = [];
  for (const entry of found.values()) {
    if (entry.type !== "link") {
      entries.push(entry);
      continue;
    }
    const end = entry.path === root ? undefined : followLinks(entry.path, (path) => found.get(path));
    if (end === undefined || !`${end}/`.startsWith(posix.join(root, "/"))) skipped.push(entry.path);
    else entries.push({ ...entry, target: posix.relative(posix.dirname(entry.path), end) || "." });
  }
  return { entries, skipped };
}

/** As in GNU tar, a pattern may start after any slash, and its wildcards match slashes too. */
function tarPatterns(patterns: string[]): (name: string) => boolean {
  const flat = (text: string): string => text.replaceAll("/", SLASH);
  const globs = patterns
    .filter(Boolean)
    .map((pattern) => flat(pattern).replace(/[()|+"]/g, "\\$&"))
    .flatMap((glob) => [glob, `*${SLASH}${glob}`]);
  const matches = picomatch(globs, {
    dot: true,
    nobrace: true,
    noextglob: true,
    nonegate: true,
    noglobstar: true,
    posix: true,
  });
  return (name) => matches(flat(name));
}
