import { isRunFolder, readManifest } from "../results/run-folder.ts";
import type { SuitePin } from "../tasks/suites/fetch.ts";

/** The commits that a run's suites were fetched at. It resumes on those, wherever their branches have gone since. */
export function pinsOf(runDir: string | undefined): SuitePin[] {
  if (runDir === undefined || !isRunFolder(runDir)) return [];
  return Object.values(readManifest(runDir).tasks).flatMap((task) => ("suite" in task ? [task.suite as SuitePin] : []));
}
