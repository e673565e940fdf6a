// A copy of each verifier that has graded. Tests are edited in place, and a regrade needs the old ones too.
// It is in the cache, because people publish their runs and not always their tests.
import { randomUUID } from "node:crypto";
import {
  constants,
  cpSync,
  existsSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { isSystemError } from "../../support/errors.ts";
import type { Leftover } from "../../support/leftover.ts";
import { LASTING_OWNER } from "../../support/owner.ts";
import { cachePath } from "../../support/package-path.ts";
import { IGNORE_FILE, TaskFolder } from "../../tasks/folder.ts";
import type { Task } from "../../tasks/types.ts";
import { PRE_ARTIFACTS } from "../../tasks/verifier.ts";

const STALE_AFTER_MS = 30 * 86_400_000;

function pathOf(taskHash: string): string {
  return cachePath("verifiers", `sha256-${taskHash.replace(/\W/g, "")}`);
}

export function cacheVerifiers(tasks: Task[]): void {
  for (const task of tasks) {
    const draft = `${pathOf(task.hash)}.${randomUUID()}`;
    try {
      if (!existsSync(pathOf(task.hash))) {
        copyVerifier(task, draft);
        renameSync(draft, pathOf(task.hash));
      }
      utimesSync(pathOf(task.hash), new Date(), new Date());
    } catch (error) {
      // Another run was first, or the cache cannot be written. A run needs none, and `regrade` says what it lacks.
      if (!isSystemError(error)) throw error;
      if (existsSync(draft)) rmSync(draft, { recursive: true });
    }
  }
}

function copyVerifier({ dir, steps }: Task, target: string): void {
  const folder = new TaskFolder(dir);
  const prefixes = ["", ...steps.flatMap(({ stepName }) => (stepName ? `steps/${stepName}/` : []))];
  const files = ["task.toml", PRE_ARTIFACTS, `steps/${IGNORE_FILE}`, ...prefixes.map((it) => it + IGNORE_FILE)];
  const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
  for (const part of [...files, ...prefixes.map((it) => `${it}tests`)]) {
    const source = folder.find(part, files.includes(part) ? "file" : "folder");
    if (source) cpSync(source, join(target, part), options);
  }
}

/** Its real path, if the cache has it. */
export function cachedVerifier(taskHash: string): string | undefined {
  return existsSync(pathOf(taskHash)) ? realpathSync(pathOf(taskHash)) : undefined;
}

/** Those that no run has used for 30 days. One may be the last copy of a test, so they go only when the user asks. */
export function staleVerifiers(): Leftover[] {
  const folder = cachePath("verifiers");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .map((name) => join(folder, name))
    .filter((path) => Date.now() - statSync(path).mtimeMs > STALE_AFTER_MS)
    .map((path) => ({
      kind: "verifier",
      name: path,
      owner: LASTING_OWNER,
      remove: async () => rmSync(path, { recursive: true }),
    }));
}
