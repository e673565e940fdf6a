import { existsSync, lstatSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { InputError } from "../../support/errors.ts";
import { groupBy } from "../../support/group.ts";
import { atifModel, isAtif, readAtif } from "./atif.ts";
import type { Found, Haul, Trajectory } from "./found.ts";
import { harborOutcome } from "./harbor-outcome.ts";
import { harborProfile } from "./harbor-profile.ts";
import { readJson } from "./json-files.ts";
import { instantOf, type Loose, msBetween, objectOf, objectsOf, textOf } from "./loose.ts";
import { reportedUsage, totalUsage } from "./usage.ts";

export interface HarborTrial {
  file: string;
  result: Loose;
  /** Absent for a trial that is known only from its job's file. */
  dir?: string;
}

const TRAJECTORY_FOLDERS = ["agent", "artifacts", "artifacts/logs/artifacts", "artifacts/app"];

export function isHarborTrial(value: Loose): boolean {
  return textOf(value.task_name) !== undefined && "trial_name" in value && "agent_info" in value;
}

export function isHarborJob(value: Loose): boolean {
  return "n_total_trials" in value && "stats" in value;
}

/** The trials of one job, which `jobDir` holds. */
export function readHarborTrials(trials: HarborTrial[], jobDir: string, jobConfig: Loose): Found[] {
  const byAgent = groupBy(trials, ({ result }) => [harnessOf(result), modelOf(result), agentConfig(result).kwargs]);
  return byAgent.flatMap((alike) => {
    // An agent that is installed for each trial can change its version in the middle of a job.
    const versions = new Set(alike.flatMap(({ result }) => textOf(objectOf(result.agent_info).version) ?? []));
    versions.delete("unknown");
    const version = [...versions].sort().join("+") || undefined;
    // Two jobs that name no model must not be taken for repeats of one.
    const model =
      modelOf(alike[0]?.result ?? {}) ?? modelInTrajectories(alike) ?? `unknown (${basename(resolve(jobDir))})`;
    return alike.map((trial) => ({
      ...foundOf(trial, model, version),
      batch: resolve(jobDir),
      dataset: datasetOf(trial.result, jobConfig),
    }));
  });
}

/** A trial names its dataset, and only its job says which version. */
function datasetOf(result: Loose, jobConfig: Loose): string | undefined {
  const source = textOf(result.source);
  const [named, another] = objectsOf(jobConfig.datasets).filter(({ name }) => name === source);
  const version = another ? undefined : textOf(named?.version);
  return source && version ? `${source}@${version}` : source;
}

/** A job that was stopped holds fewer trials than it planned. That is missing data, so the run must know of it. */
export function notePlan(job: Loose, config: Loose, jobDir: string, trials: HarborTrial[], haul: Haul): void {
  const planned = Number(job.n_total_trials);
  if (!(planned > trials.length)) return;
  for (const name of lockedTasks(jobDir, trials)) haul.plannedTasks.add(name);
  const names = objectsOf(config.datasets).flatMap(({ task_names }) => (Array.isArray(task_names) ? task_names : []));
  const perTask = Number(config.n_attempts ?? 1) * Math.max(1, objectsOf(config.agents).length);
  // The names are filters, and are the tasks themselves only when each matched one.
  if (names.length * perTask === planned && !names.some((name) => /[*?[]/.test(name))) {
    for (const name of names) haul.plannedTasks.add(String(name));
  }
  haul.notes.push(`${jobDir}: this job planned ${planned} trials, and holds the results of ${trials.length}.`);
}

/** The tasks in a job's lock file, if it spells them as its results do. */
function lockedTasks(jobDir: string, trials: HarborTrial[]): Set<string> {
  const file = join(jobDir, "lock.json");
  const locked = existsSync(file) ? objectsOf(objectOf(readJson(file)).trials) : [];
  const names = new Set(locked.flatMap(({ task }) => textOf(objectOf(task).name) ?? []));
  return trials.every(({ result }) => names.has(String(result.task_name))) ? names : new Set();
}

function foundOf({ file, result, dir }: HarborTrial, model: string, harnessVersion: string | undefined): Found {
  const config = objectOf(result.config);
  const { profile, options } = harborProfile(config);
  const steps = objectsOf(result.step_results);
  const reports = (result.agent_result ? [result] : steps).map((it) => objectOf(it.agent_result));
  const duration = (phase: string): number | null => {
    const parts = (result[phase] ? [result] : steps).map((it) => objectOf(it[phase]));
    const known = parts.flatMap((it) => msBetween(it.started_at, it.finished_at) ?? []);
    return known.length > 0 ? known.reduce((sum, ms) => sum + ms) : null;
  };
  const checksum = textOf(result.task_checksum);
  return {
    format: "harbor",
    id: textOf(result.id) ?? `${result.trial_name} ${result.started_at}`,
    place: file,
    fields: {
      ...{ model, harness: harnessOf(result), profile, task: String(result.task_name) },
      ...harborOutcome(result),
      ...totalUsage(
        reports.map((it) => reportedUsage(it.n_input_tokens, it.n_cache_tokens, it.n_output_tokens, it.cost_usd)),
      ),
      sandbox: textOf(objectOf(config.environment).type),
      started_at: instantOf(result.started_at),
      wall_ms: msBetween(result.started_at, result.finished_at),
      agent_ms: duration("agent_execution"),
      verifier_ms: duration("verifier"),
    },
    harnessVersion,
    options,
    taskHash: checksum && `harbor:${checksum}`,
    ...(dir && { verifierDir: join(dir, "verifier"), trajectory: () => trajectoryOf(dir, result) }),
  };
}

/** A trial of several steps has one in each step's folder. */
function trajectoryFiles(dir: string | undefined, result: Loose): string[] {
  if (dir === undefined) return [];
  const stepDirs = objectsOf(result.step_results).map(({ step_name }) =>
    join(dir, "steps", basename(String(step_name))),
  );
  return [dir, ...stepDirs].flatMap((base) => {
    const candidates = TRAJECTORY_FOLDERS.map((folder) => join(base, folder, "trajectory.json"));
    return candidates.find((file) => existsSync(file) && lstatSync(file).isFile()) ?? [];
  });
}

function trajectoryOf(dir: string, result: Loose): Trajectory | undefined {
  const parts = trajectoryFiles(dir, result).flatMap((file) => {
    const root = objectOf(readJson(file));
    if (!isAtif(root)) throw new InputError(`${file}: this is not ATIF.`);
    return readAtif(root, file);
  });
  if (parts.length === 0) return undefined;
  // A step that resumes the conversation starts with all that the step before it held.
  const own = parts.filter((part, index) => !isPrefix(part, parts[index + 1]));
  return { steps: own.flatMap(({ steps }) => steps), usage: totalUsage(own.map(({ usage }) => usage)) };
}

function isPrefix({ steps }: Trajectory, next: Trajectory | undefined): boolean {
  return steps.every(({ text, at }, index) => text === next?.steps[index]?.text && at === next.steps[index]?.at);
}

/** The model that they all name, if they do. */
function modelInTrajectories(trials: HarborTrial[]): string | undefined {
  const names = trials
    .flatMap(({ dir, result }) => trajectoryFiles(dir, result))
    .flatMap((file) => {
      try {
        return atifModel(objectOf(readJson(file))) ?? [];
      } catch {
        // It is reported when its trial is saved.
        return [];
      }
    });
  return new Set(names).size === 1 ? names[0] : undefined;
}

function agentConfig(result: Loose): Loose {
  return objectOf(objectOf(result.config).agent);
}

function harnessOf(result: Loose): string | undefined {
  const { name, import_path } = agentConfig(result);
  return textOf(objectOf(result.agent_info).name) ?? textOf(name) ?? textOf(import_path);
}

function modelOf(result: Loose): string | undefined {
  const { provider, name } = objectOf(objectOf(result.agent_info).model_info);
  const reported = textOf(name) && [provider, name].filter(textOf).join("/");
  const callsNone = ["oracle", "nop"].includes(harnessOf(result) ?? "");
  return callsNone ? "none" : (textOf(agentConfig(result).model_name) ?? reported);
}
