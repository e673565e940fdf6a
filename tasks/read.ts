import { createHash } from "node:crypto";
import { lstatSync, readFileSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { hasSeparateVerifier, networkOf, taskConfig } from "./config.ts";
import { contextOf, ENTRY_SCRIPTS } from "./files.ts";
import { installsPackages } from "./installers.ts";
import { readTomlFile } from "./toml-file.ts";
import { hashTree, isStrayLink, listTree, resolveInTask, type TreeEntry } from "./tree.ts";
import type { Task } from "./types.ts";
import { unsupportedSettings } from "./unsupported.ts";
import { withDefaults } from "./variables.ts";

const TEST_SCRIPT = `tests/${ENTRY_SCRIPTS.tests}`;
const SOLVE_SCRIPT = `solution/${ENTRY_SCRIPTS.solution}`;

/** Reads the Harbor task whose real path is `dir`. */
export function readTask(dir: string): Task {
  const config = readTomlFile(requireFile(dir, "task.toml"), taskConfig);
  const { agent, verifier, environment } = config;
  const hasSteps = config.steps.length > 0;
  if (!hasSteps && !hasSeparateVerifier(config) && environment.os === "linux") requireFile(dir, TEST_SCRIPT);

  const context = listPart(dir, "environment");
  const image = environment.docker_image || undefined;
  const hasDockerfile = findPart(dir, "environment/Dockerfile", "file") !== undefined;
  const hasCompose = findPart(dir, "environment/docker-compose.yaml", "file") !== undefined;
  const contextDir = findPart(dir, "environment", "folder");
  if (!image && !contextDir) {
    throw new InputError(`${dir}: the task has no environment/Dockerfile, and task.toml names no docker_image.`);
  }

  const tests = listPart(dir, "tests");
  const solution = listPart(dir, "solution");
  const settings = {
    instruction: hasSteps ? "" : readInstruction(requireFile(dir, "instruction.md")),
    environment: {
      contextHash: hashTree(context),
      hasDockerfile,
      image,
      workdir: environment.workdir,
      env: withDefaults(environment.env),
      cpus: environment.cpus,
      memoryMb: environment.memory_mb ?? environment.memory,
      network: networkOf(config) === "public" ? ("public" as const) : ("no-network" as const),
      buildTimeoutMs: toTimerMs(environment.build_timeout_sec),
      users: [...new Set([agent.user, verifier.user])].filter((user) => user !== undefined),
      packageInstaller: [TEST_SCRIPT, SOLVE_SCRIPT].find((script) => runsInstaller(dir, script)),
    },
    agent: { user: agent.user, timeoutMs: agent.timeout_sec && toTimerMs(agent.timeout_sec) },
    verifier: { user: verifier.user, timeoutMs: toTimerMs(verifier.timeout_sec), env: withDefaults(verifier.env) },
    solution: findPart(dir, SOLVE_SCRIPT, "file") ? { env: withDefaults(config.solution.env) } : undefined,
    mcpServers: [],
    skillsDir: environment.skills_dir,
    unsupported: [
      ...unsupportedSettings(config),
      ...(hasCompose ? ["a compose file"] : []),
      // Harbor's tasks for hosted desktops look like this.
      ...(image || hasDockerfile || hasCompose ? [] : ["an environment with no Dockerfile and no docker_image"]),
      ...[...tests, ...solution]
        .filter(isStrayLink)
        .map(({ source }) => `a link out of its folder (${relative(dir, source)})`),
    ],
  };
  return {
    ...settings,
    name: config.task?.name ?? basename(dir),
    dir,
    hash: createHash("sha256")
      .update(JSON.stringify([settings, hashTree(tests), hashTree(solution)]))
      .digest("hex"),
    metadata: config.metadata,
    environment: { ...settings.environment, context: contextOf(context) },
  };
}

function findPart(dir: string, part: string, kind: "file" | "folder"): string | undefined {
  if (!lstatSync(join(dir, part), { throwIfNoEntry: false })) return undefined;
  const path = resolveInTask(dir, part);
  const stats = statSync(path);
  if (kind === "file" ? stats.isFile() : stats.isDirectory()) return path;
  throw new InputError(`${join(dir, part)}: must be a ${kind}.`);
}

function listPart(dir: string, part: string): TreeEntry[] {
  const path = findPart(dir, part, "folder");
  return path === undefined ? [] : listTree(path);
}

function requireFile(dir: string, part: string): string {
  const path = findPart(dir, part, "file");
  if (path === undefined) throw new InputError(`${dir}: the task has no ${part}.`);
  return path;
}

/** Canary lines mark benchmark data for training filters. As in Harbor, those at the top are not shown to the agent. */
function readInstruction(file: string): string {
  const lines = readTextFile(file).split(/\r\n?|\n/);
  const isCanary = (line: string): boolean => /^(<!--.*-->$|#)/.test(line.trim()) && /canary/i.test(line);
  const afterCanary = lines.findIndex((line) => !isCanary(line));
  const start = lines.findIndex((line, index) => index >= afterCanary && line.trim() !== "");
  if (afterCanary === -1 || start === -1) throw new InputError(`${file}: the instruction is empty.`);
  return lines.slice(start).join("\n");
}

function runsInstaller(dir: string, script: string): boolean {
  const path = findPart(dir, script, "file");
  return path !== undefined && installsPackages(readFileSync(path, "utf8"));
}

/** A timer set beyond 24 days fires at once, and tasks do write such figures to mean "no limit". */
function toTimerMs(seconds: number): number {
  return Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1);
}
