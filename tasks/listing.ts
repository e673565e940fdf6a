import { dirname } from "node:path";
import { InputError } from "../support/errors.ts";
import { networkOf, taskConfig } from "./config.ts";
import { loadTask, type TaskEntry } from "./find.ts";
import type { SuitePin } from "./suites/fetch.ts";

/** What `tasks list` says of a task. A setting that the task leaves open is null. */
export interface Listing extends Pick<TaskEntry, "name" | "dir" | "tags" | "metadata"> {
  difficulty: string | null;
  image: string | null;
  network: string;
  cpus: number | null;
  memory_mb: number | null;
  agent_timeout_sec: number | null;
  verifier_timeout_sec: number | null;
  steps: number;
  /** Null when its files are not all there. */
  hash: string | null;
  suite: SuitePin | null;
  /** Why a run would refuse it, whatever the sandbox. */
  problems: string[];
}

/** A task.toml that cannot be read is an error. A task that lacks other files is listed, with what it lacks. */
export function listingOf(entry: TaskEntry): Listing {
  const { name, dir, folder, tags, metadata, difficulty = null, fetched, isNested } = entry;
  const config = folder.find("task.toml") ? folder.toml(taskConfig) : taskConfig.parse({});
  const { environment, agent, verifier, steps } = config;
  const problems: string[] = [];
  let hash: string | null = null;
  try {
    const task = loadTask(entry);
    hash = task.hash;
    const variables = task.missingVariables.map((name) => `the host variable ${name}`);
    problems.push(...[...task.unsupported, ...variables].map((need) => `it needs ${need}`));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(error.message.replace(`${dir}: `, "").replace(/\.$/, ""));
  }
  if (isNested) problems.push(`it runs only if ${dirname(dir)} is named`);
  return {
    ...{ name, dir, difficulty, tags, metadata },
    image: environment.docker_image || null,
    network: networkOf(config),
    cpus: environment.cpus ?? null,
    memory_mb: environment.memory_mb ?? environment.memory ?? null,
    agent_timeout_sec: agent.timeout_sec ?? null,
    verifier_timeout_sec: verifier.timeout_sec ?? null,
    steps: Math.max(1, steps.length),
    ...{ hash, suite: fetched?.pin ?? null, problems },
  };
}
