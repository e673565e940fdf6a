// Recorded attempts as trials that can run again, from what run.json says that their names stood for.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { ADAPTERS, findHarness, type Harness } from "../../adapters/index.ts";
import { type OwnHarness, ownAdapter } from "../../adapters/own/adapter.ts";
import { hashFolder } from "../../adapters/own/folder.ts";
import type { Model } from "../../gateway/models.ts";
import { restoreProfile } from "../../profiles/record.ts";
import type { Profile } from "../../profiles/types.ts";
import type { Manifest } from "../../results/manifest.ts";
import type { AttemptRecord } from "../../results/record.ts";
import { attemptPath, readManifest } from "../../results/run-folder.ts";
import { readSteps } from "../../results/steps.ts";
import { openSandboxProvider } from "../../sandbox/index.ts";
import { type Grants, HOST_ACCESS, SANDBOX_NAMES, type SandboxProvider } from "../../sandbox/types.ts";
import { InputError } from "../../support/errors.ts";
import { packagePath } from "../../support/package-path.ts";
import { checked, keyword } from "../../support/schema.ts";
import { findTasks } from "../../tasks/find.ts";
import { withGrants } from "../../tasks/grants.ts";
import type { Task } from "../../tasks/types.ts";
import { type Arm, crossAxes } from "../cells.ts";
import { grantsOf } from "../grants.ts";
import type { Trial } from "../order.ts";
import { refuseRevealingFolders } from "../own-harnesses.ts";
import { refuseUnfitTasks } from "../unfit.ts";
import type { Selection } from "./recordings.ts";

export interface Rebuilt {
  recorded: AttemptRecord;
  trial: Trial;
  /** The run's. Only its name and protocol are used, since its replies come from the record. */
  judge: Model | undefined;
  /** What is not as it was in the recording, a sentence each. */
  changes: string[];
}

export interface Whereabouts {
  /** Where to find tasks by name, before the folders that run.json names. */
  tasks: string[];
  sandbox: string | undefined;
  /** A recorded profile may run the user's own plugins, and read the host's variables. */
  trust?: boolean | undefined;
  /** As in a grid. They come from the command line, since a run may be someone else's. */
  allow?: string[] | undefined;
  passEnv?: string[] | undefined;
}

export async function rebuild(
  { runDir, attempts }: Selection,
  where: Whereabouts,
): Promise<{ provider: SandboxProvider; trials: Rebuilt[] }> {
  const manifest = readManifest(runDir);
  const file = join(runDir, "run.json");
  const sandboxName = keyword(SANDBOX_NAMES);
  const sandbox = checked(sandboxName, where.sandbox ?? manifest.sandbox, () =>
    where.sandbox ? "-e" : `${file}: sandbox`,
  );
  const { tasks, taskNamed } = locateTasks(manifest, where);

  const harnesses = new Map<string, Harness>();
  const profiles = new Map<string, Profile | undefined>();
  const trials = attempts.map((recorded): Rebuilt => {
    const task = taskNamed(recorded.task);
    refuseTimedSteps(runDir, recorded);
    const harness = harnesses.get(recorded.harness) ?? harnessOf(manifest, recorded.harness);
    harnesses.set(recorded.harness, harness);
    const record = manifest.profiles[recorded.profile];
    const profile =
      profiles.get(recorded.profile) ??
      (record?.hash ? restoreProfile(runDir, record, where.trust === true) : undefined);
    profiles.set(recorded.profile, profile);
    const arm = armOf(manifest, recorded, harness, profile, file);
    const { version } = manifest.harnesses[recorded.harness] ?? {};
    const changes = [
      task.hash !== manifest.tasks[recorded.task]?.hash && `The task ${recorded.task} (${task.dir}) has changed.`,
      arm.harness.version !== version && `${recorded.harness} was version ${version}, and is ${arm.harness.version}.`,
      recorded.sandbox !== sandbox && `The sandbox was ${recorded.sandbox}, and is ${sandbox}.`,
    ].filter((it) => it !== false);
    const judge = manifest.judge as unknown as Model | undefined;
    return { recorded, changes, judge, trial: { id: recorded.trial, arm, task, repeat: recorded.repeat_index } };
  });

  const taskDirs = [...Object.values(manifest.tasks), ...tasks.values()].flatMap(({ dir }) => dir ?? []);
  refuseRevealingFolders([...harnesses.values()], [runDir, ...taskDirs]);
  const provider = await openSandboxProvider(
    [sandbox],
    [packagePath(), runDir, ...new Set(taskDirs.filter(existsSync))],
  );
  const distinct = <Part>(partOf: (trial: Trial) => Part): Part[] => [
    ...new Set(trials.map(({ trial }) => partOf(trial))),
  ];
  await refuseUnfitTasks(
    distinct(({ task }) => task),
    distinct(({ arm }) => arm),
    provider,
  );
  return { provider, trials };
}

/** `tasks` gains each that `taskNamed` reads. */
export function locateTasks(
  manifest: Manifest,
  where: Whereabouts,
): { grants: Grants; tasks: Map<string, Task>; taskNamed(name: string): Task } {
  const allow = checked(z.array(keyword(HOST_ACCESS)), where.allow ?? [], () => "--allow");
  const grants = grantsOf(
    { allow, pass_env: where.passEnv, caps: manifest.caps },
    "--pass-env",
    Object.values(manifest.models) as unknown as Model[],
  );
  const found = where.tasks.flatMap((source) => findTasks(source, "."));
  const tasks = new Map<string, Task>(found.map((task) => [task.name, withGrants(task, grants)]));
  const taskNamed = (name: string): Task => {
    const task = tasks.get(name) ?? withGrants(taskAtItsPlace(manifest, name), grants);
    tasks.set(name, task);
    return task;
  };
  return { grants, tasks, taskNamed };
}

/** Recorded replies come at once, so a step that ran out of time would go on into the next one's. */
function refuseTimedSteps(runDir: string, { trial, attempt, requests }: AttemptRecord): void {
  const steps = requests ? readSteps(attemptPath(runDir, trial, attempt)) : [];
  const cut = steps.find(({ name, cause }) => name && (cause?.label === "timeout" || cause?.label === "limit"));
  if (cut)
    throw new InputError(`${trial} cannot be replayed: its step "${cut.name}" was stopped by a ${cut.cause?.label}.`);
}

function taskAtItsPlace(manifest: Manifest, name: string): Task {
  const dir = manifest.tasks[name]?.dir;
  const [task] = dir && existsSync(join(dir, "task.toml")) ? findTasks(dir, ".") : [];
  if (task) return task;
  throw new InputError(`The task ${name} is no longer in ${dir}. Say where it is with -p FOLDER, or -p starter.`);
}

function harnessOf(manifest: Manifest, id: string): Harness {
  const { version, own: stored } = manifest.harnesses[id] ?? {};
  if (!stored) {
    const latest = findHarness(id);
    // An installed harness can be had in the recorded version, whatever the default is now.
    return latest.adapter.install ? findHarness(`${latest.adapter.name}@${version}`) : latest;
  }
  const own = stored as OwnHarness;
  const { folder } = own.definition;
  if (folder && !existsSync(folder)) throw new InputError(`The folder of the harness ${id} is no longer at ${folder}.`);
  // Otherwise someone else's run.json could show any folder of this machine to a command of its choosing.
  if (folder && hashFolder(folder) !== own.folder_hash) {
    throw new InputError(`The folder of the harness ${id}, ${folder}, is not as recorded. Restore it to replay.`);
  }
  return { id, version: String(version), own, adapter: ownAdapter(id, String(version), own, ADAPTERS) };
}

function armOf(
  manifest: Manifest,
  recorded: AttemptRecord,
  harness: Harness,
  profile: Profile | undefined,
  file: string,
): Arm {
  const model = manifest.models[recorded.model] as Partial<Model> | undefined;
  const models = model?.endpoints ? [model as Model] : [];
  const profiles = profile ? [profile] : [];
  const axes = { models, harnesses: [harness], profiles };
  const [arm] = crossAxes(axes, profile?.limits ?? {}).arms;
  // An unmetered harness would call its own provider.
  if (arm && !harness.adapter.unmetered) return arm;
  throw new InputError(
    `${file}: it does not say how to run ${recorded.model} · ${recorded.harness} · ${recorded.profile}.`,
  );
}
