// Which attempts of a run need a new grade, task by task.
import { existsSync } from "node:fs";
import type { Manifest } from "../../results/manifest.ts";
import type { AttemptRecord } from "../../results/record.ts";
import { keyOf, type RegradeRecord, regradesUnder, withRegrade } from "../../results/regrades.ts";
import { readAttemptsAsRun, readRegrades } from "../../results/run-folder.ts";
import { openSandboxProvider } from "../../sandbox/index.ts";
import { SANDBOX_NAMES, type SandboxProvider } from "../../sandbox/types.ts";
import { InputError } from "../../support/errors.ts";
import { packagePath } from "../../support/package-path.ts";
import { checked, keyword } from "../../support/schema.ts";
import { suggest } from "../../support/suggest.ts";
import { type FoundTask, findTasks } from "../../tasks/find.ts";
import { withGrants } from "../../tasks/grants.ts";
import { locateTasks, type Whereabouts } from "../replay/rebuild.ts";
import { refuseUnfitTasks } from "../unfit.ts";
import type { Previous } from "./attempt.ts";
import { cachedVerifier } from "./kept-verifiers.ts";

export interface Candidate {
  /** With the grade that the scores use now. */
  attempt: AttemptRecord;
  previous: Previous;
  /** Its grade under the new verifier, from a regrade that did not finish. */
  done: RegradeRecord | undefined;
}

export interface TaskPlan {
  task: FoundTask;
  /** Otherwise only the attempts that the verifier gave no grade are tried again. */
  hasChanged: boolean;
  candidates: Candidate[];
}

/** `names` narrows it to some tasks. Without any, it takes all. */
export function planRegrade(
  runDir: string,
  manifest: Manifest,
  names: string[],
  where: Whereabouts & { old: string[] },
): TaskPlan[] {
  if (manifest.imported) throw new InputError(`${runDir}: imported trials left nothing to regrade.`);
  const known = Object.keys(manifest.tasks);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new InputError(`${runDir} has no task "${unknown}". ${suggest(unknown, known)}`);

  const { grants, taskNamed } = locateTasks(manifest, where);
  const oldTasks = where.old.flatMap((source) => findTasks(source, ".")).map((task) => withGrants(task, grants));
  const oldDirs = new Map(oldTasks.map(({ hash, dir }) => [hash, dir]));
  const standing = new Map<string, AttemptRecord>();
  for (const it of readAttemptsAsRun(runDir)) if (it.label !== "interrupted") standing.set(it.trial, it);
  const byTask = new Map([...new Set(names.length > 0 ? names : known)].map((name) => [name, [] as AttemptRecord[]]));
  for (const it of standing.values())
    if (it.status !== "error" || it.label === "verifier") byTask.get(it.task)?.push(it);
  const tasks = new Map([...byTask].flatMap(([name, { length }]) => (length > 0 ? [[name, taskNamed(name)]] : [])));
  const rows = [...readRegrades(runDir)];
  const [inForce, upcoming] = [regradesUnder(rows, manifest.tasks), regradesUnder(rows, Object.fromEntries(tasks))];

  const plans = [...tasks].map(([name, found]): TaskPlan => {
    const task = { ...found, name };
    const hash = String(manifest.tasks[name]?.hash);
    const hasChanged = task.hash !== hash;
    const candidates = (byTask.get(name) ?? []).map((asRun): Candidate => {
      const [regrade, done] = [inForce.get(keyOf(asRun)), upcoming.get(keyOf(asRun))];
      const attempt = withRegrade(asRun, regrade);
      const { previous_status, previous_reward, previous_hash } =
        regrade?.status === "error"
          ? regrade
          : { previous_status: attempt.status, previous_reward: attempt.reward, previous_hash: hash };
      const old = (): FoundTask | undefined => {
        const dir = cachedVerifier(previous_hash) ?? oldDirs.get(previous_hash);
        return dir === undefined ? undefined : withGrants(task, grants, dir);
      };
      return {
        attempt,
        previous: { previous_status, previous_reward, previous_hash, task: old },
        done: done?.status === "error" ? undefined : done,
      };
    });
    // A second try at a trial that has a grade would let a flaky verifier be asked until it says yes.
    const due = candidates.filter(({ attempt }) => hasChanged || attempt.label === "verifier");
    return { task, hasChanged, candidates: due };
  });
  return refuseOtherChanges(
    manifest,
    plans.filter(({ candidates }) => candidates.length > 0),
  );
}

function refuseOtherChanges(manifest: Manifest, plans: TaskPlan[]): TaskPlan[] {
  const refusals = plans.flatMap(({ task }) => {
    if (task.workHash !== manifest.tasks[task.name]?.work_hash) {
      return `  ${task.name} (${task.dir}): what its agent is given has changed, not only its verifier.`;
    }
    const isUnasked = task.judge && !manifest.judge;
    return isUnasked ? `  ${task.name} (${task.dir}): it needs a judge model, and the run asked none.` : [];
  });
  if (refusals.length === 0) return plans;
  const advice = "Start a new run for these, or name only the others.";
  throw new InputError(["Some tasks cannot be regraded:", ...refusals.slice(0, 20), advice].join("\n"));
}

/** The run's own kind of sandbox, since another's files are not the same. */
export async function providerFor(runDir: string, manifest: Manifest, plans: TaskPlan[]): Promise<SandboxProvider> {
  const name = checked(keyword(SANDBOX_NAMES), manifest.sandbox, () => `${runDir}/run.json: sandbox`);
  const tasks = plans.map(({ task }) => task);
  const dirs = [...Object.values(manifest.tasks), ...tasks].flatMap(({ dir }) => (dir && existsSync(dir) ? dir : []));
  const provider = await openSandboxProvider([name], [packagePath(), runDir, ...new Set(dirs)]);
  await refuseUnfitTasks(tasks, [], provider);
  return provider;
}
