// A copy of each verifier that has graded. Tests are edited in place, and a regrade needs the old ones too.
// It is in the cache, because people publish their runs and not always their tests.
import { randomUUID } from "node:crypto";
import { constants, cpSync, existsSync, realpathSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isSystemError } from "../../support/errors.ts";
import { cachePath } from "../../support/package-path.ts";
import { IGNORE_FILE, TaskFolder } from "../../tasks/folder.ts";
import type { Task } from "../../tasks/types.ts";
import { PRE_ARTIFACTS } from "../../tasks/verifier.ts";

function pathOf(taskHash: string): string {
  return cachePath("verifiers", `sha256-${taskHash.replace(/\W/g, "")}`);
}

export function cacheVerifiers(tasks: Task[]): void {
  for (const task of tasks.filter(({ hash }) => !existsSync(pathOf(hash)))) {
    const draft = `${pathOf(task.hash)}.${randomUUID()}`;
    try {
      copyVerifier(task, draft);
      renameSync(draft, pathOf(task.hash));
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
