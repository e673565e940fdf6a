import { readManifest } from "../results/run-folder.ts";
import { foldersOf } from "../results/shards.ts";
import type { SuitePin } from "../tasks/suites/fetch.ts";

/** The commits that a run's suites were fetched at. It resumes on those, wherever their branches have gone since. */
export function pinsOf(runDir: string): SuitePin[] {
  const tasks = foldersOf(runDir).flatMap((dir) => Object.values(readManifest(dir).tasks));
  return tasks.flatMap((task) => ("suite" in task ? [task.suite as SuitePin] : []));
}
