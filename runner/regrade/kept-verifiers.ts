// A copy of each verifier that has graded in a run. Tests are edited in place, and a regrade needs the old ones too.
import { constants, cpSync, existsSync, realpathSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { IGNORE_FILE, TaskFolder } from "../../tasks/folder.ts";
import type { Task } from "../../tasks/types.ts";
import { PRE_ARTIFACTS } from "../../tasks/verifier.ts";

function verifierPath(runDir: string, taskHash: string): string {
  return join(runDir, "verifiers", taskHash.replace(/\W/g, "").slice(0, 12));
}

export function keepVerifiers(runDir: string, tasks: Task[]): void {
  for (const { dir, hash, steps } of tasks) {
    const kept = verifierPath(runDir, hash);
    if (existsSync(kept)) continue;
    const folder = new TaskFolder(dir);
    const prefixes = ["", ...steps.flatMap(({ stepName }) => (stepName ? `steps/${stepName}/` : []))];
    const files = ["task.toml", PRE_ARTIFACTS, `steps/${IGNORE_FILE}`, ...prefixes.map((it) => it + IGNORE_FILE)];
    const draft = `${kept}.draft`;
    rmSync(draft, { recursive: true, force: true });
    for (const part of [...files, ...prefixes.map((it) => `${it}tests`)]) {
      const source = folder.find(part, files.includes(part) ? "file" : "folder");
      if (source)
        cpSync(source, join(draft, part), {
          recursive: true,
          verbatimSymlinks: true,
          mode: constants.COPYFILE_FICLONE,
        });
    }
    renameSync(draft, kept);
  }
}

/** Its real path, if the run has it. */
export function keptVerifier(runDir: string, taskHash: string): string | undefined {
  const path = verifierPath(runDir, taskHash);
  return existsSync(path) ? realpathSync(path) : undefined;
}
