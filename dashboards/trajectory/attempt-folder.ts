// The one way to an attempt's files. A run may come from anyone, so no link in it leads anywhere.
import { type Dirent, existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { attemptPath } from "../../results/run-folder.ts";
import { namesIn } from "../../results/stored/open.ts";

/** The harness's and the agent's own files, which can be any number. */
const NOT_SHOWN = /^(regrades\/\w+\/)?(steps\/[^/]+\/)?(agent|artifacts)$/;
/** The folders whose files the runner names, and so may have compressed. A verifier may use any name. */
const OURS = /^(steps\/[^/]+\/)?$/;
const MOST_DEPTH = 8;

/** A task of several steps has one for each. */
export const AGENT_LOG = /^(steps\/[^/]+\/)?agent\.log$/;

/** Paths by their names within the attempt's folder, both as they were before any compression. */
export type AttemptFiles = Map<string, string>;

/** `root` is the run folder's real path. */
export function attemptFiles(root: string, trial: string, attempt: number): AttemptFiles {
  const dir = attemptPath(root, trial, attempt);
  const files: AttemptFiles = new Map();
  const walk = (prefix: string, depth: number): void => {
    const entries = readdirSync(join(dir, prefix), { withFileTypes: true });
    const namesOf = OURS.test(prefix) ? namesIn : (name: string): string[] => [name];
    const notPlain = new Set(entries.flatMap((entry) => (entry.isFile() ? [] : namesOf(entry.name))));
    for (const entry of entries) {
      for (const name of namesOf(entry.name))
        if (!notPlain.has(name)) files.set(prefix + name, join(dir, prefix, name));
      const folder = prefix + entry.name;
      if (entry.isDirectory() && depth < MOST_DEPTH && !NOT_SHOWN.test(folder)) walk(`${folder}/`, depth + 1);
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
