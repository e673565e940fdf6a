// The one way to an attempt's files. A run may come from anyone, so no link in it leads anywhere.
import { closeSync, type Dirent, existsSync, fstatSync, readdirSync, readSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { attemptPath } from "../../results/run-folder.ts";
import { openPlain } from "./lines.ts";
import type { Evidence, KeptFile } from "./types.ts";

/** The harness's and the agent's own files, which can be any number. */
const NOT_SHOWN = ["agent", "artifacts"];
const MOST_FILES = 40;
const MOST_DEPTH = 4;

/** Paths of plain files, by their names within the attempt's folder. */
export type AttemptFiles = Map<string, string>;

/** `root` is the run folder's real path. */
export function attemptFiles(root: string, trial: string, attempt: number): AttemptFiles {
  const dir = attemptPath(root, trial, attempt);
  const files: AttemptFiles = new Map();
  const walk = (prefix: string, depth: number): void => {
    for (const entry of readdirSync(join(dir, prefix), { withFileTypes: true })) {
      const name = prefix + entry.name;
      if (entry.isFile()) files.set(name, join(dir, name));
      else if (entry.isDirectory() && depth < MOST_DEPTH && !NOT_SHOWN.includes(entry.name))
        walk(`${name}/`, depth + 1);
    }
  };
  if (isUnlinked(dir)) walk("", 0);
  return files;
}

/** The folders in a folder whose path holds no link. */
export function foldersIn(dir: string): string[] {
  const entries: Dirent[] = isUnlinked(dir) ? readdirSync(dir, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

function isUnlinked(path: string): boolean {
  return existsSync(path) && realpathSync.native(path) === path;
}

/** Of a file above `mostBytes`, the two ends. */
export function evidenceOf(files: AttemptFiles, mostBytes: number): Evidence {
  const isOutput = (name: string): number => Number(basename(name) === "test-stdout.txt");
  const kept = (pattern: RegExp): KeptFile[] =>
    [...files]
      .filter(([name]) => pattern.test(name))
      .sort(([a], [b]) => isOutput(b) - isOutput(a) || a.localeCompare(b))
      .slice(0, MOST_FILES)
      .map(([name, path]) => ({ name, ...readEnds(path, mostBytes) }));
  return { verifier: kept(/(^|\/)verifier\//), logs: kept(/(^|\/)agent\.log$/) };
}

export function readEnds(path: string, mostBytes: number): Omit<KeptFile, "name"> {
  const fd = openPlain(path);
  try {
    const { size } = fstatSync(fd);
    const read = (start: number, length: number): string => {
      const buffer = Buffer.allocUnsafe(length);
      return buffer.toString("utf8", 0, readSync(fd, buffer, 0, length, start));
    };
    const half = mostBytes / 2;
    const text =
      size <= mostBytes
        ? read(0, size)
        : `${read(0, half)}\n… ${(size - mostBytes).toLocaleString("en-US")} bytes left out …\n${read(size - half, half)}`;
    return { bytes: size, text: text.slice(0, 512).includes("\0") ? null : text };
  } finally {
    closeSync(fd);
  }
}
