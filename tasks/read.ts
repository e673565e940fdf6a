import { hash } from "node:crypto";
import { basename } from "node:path";
import { MAIN } from "../sandbox/types.ts";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { type EnvironmentConfig, type StepConfig, taskConfig, toTimerMs } from "./config.ts";
import { baselineOf, environmentOf, healthcheckOf, policyOf, readBuild, type Source, usedBy } from "./environment.ts";
import { contextOf, ENTRY_SCRIPTS, portableFiles } from "./files.ts";
import { TaskFolder } from "./folder.ts";
import { installsPackages } from "./installers.ts";
import { readJudgeUse } from "./judged.ts";
import { hashTree } from "./tree.ts";
import type { McpServer, Step, Task } from "./types.ts";
import { unsupportedIn } from "./unsupported.ts";
import { Variables } from "./variables.ts";
import { readVerifier } from "./verifier.ts";

export interface ReadOptions {
  /** The host variables that the task may have. */
  passed?: Record<string, string>;
  /** The real path of an earlier copy of `task.toml` and the tests, to read in their place. */
  verifierDir?: string;
}

/** Reads a task in Harbor's format, from its real path or from its folder if that is open already. */
export function readTask(place: string | TaskFolder, options: ReadOptions = {}): Task {
  const folder = typeof place === "string" ? new TaskFolder(place) : place;
  const { dir } = folder;
  const { passed = {}, verifierDir = dir } = options;
  const verifierFolder = verifierDir === dir ? folder : new TaskFolder(verifierDir);
  const config = verifierFolder.toml(taskConfig);
  const variables = new Variables(passed);
  const source = { folder, config, variables };
  const build = readBuild(source, "environment", config.environment.docker_image);
  const parts = (config.steps.length > 0 ? config.steps : [undefined]).map((step) => ({
    ...readVerifier({ ...source, folder: verifierFolder }, step, build),
    work: readWork(source, step),
    solving: readSolution(source, step),
  }));
  if (!build.image && !folder.find("environment", "folder")) {
    throw new InputError(`${dir}: the task has no environment/Dockerfile, and task.toml names no docker_image.`);
  }

  const steps = parts.map(
    ({ work, verifier, solving }): Step => ({ ...work.step, verifier, solution: solving.solution }),
  );
  const phases = steps.flatMap(({ agent, verifier }) => [
    agent,
    ...(verifier.environment ? [] : [verifier]),
    ...verifier.collect.filter(({ service }) => service === MAIN),
  ]);
  const machine = environmentOf(build, config.environment, variables);
  const environment = {
    ...usedBy(machine, phases),
    packageInstaller: parts.flatMap((it) => [it.installer, it.work.installer, it.solving.installer]).find(Boolean),
  };
  const mcpServers = config.environment.mcp_servers.map((server) => mcpServerOf(server, variables));
  const given = {
    healthcheck: healthcheckOf(config.environment.healthcheck),
    mcpServers,
    skillsDir: config.environment.skills_dir,
    unsupported: unsupportedIn(source, build, steps),
  };
  const rewardStrategy = config.multi_step_reward_strategy;
  const workHash = hashOf([machine, given, parts.map(({ work }) => work)]);
  const names = Object.keys(variables.used).sort();
  // A hash covers which variables were passed, and never a value.
  const bare = names.length > 0 ? readTask(folder, { verifierDir }) : undefined;
  return {
    ...(steps[0] as Step),
    ...given,
    name: config.task?.name ?? basename(dir),
    dir,
    hash: hashOf(bare ? [bare.hash, names] : [workHash, parts, rewardStrategy]),
    workHash: bare?.workHash ?? workHash,
    metadata: config.metadata,
    environment: { ...environment, grants: { access: [], variables: variables.used } },
    steps,
    rewardStrategy,
    judge: readJudgeUse(verifierFolder),
    missingVariables: [...variables.missing],
  };
}

function hashOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value));
}

/** A part of a step, with a hash of its files and the script in it that installs packages, if one does. */
type Part<Fields> = Fields & { filesHash: string; installer: string | undefined };

function readWork(
  { folder, config }: Source,
  step: StepConfig | undefined,
): Part<{ step: Omit<Step, "verifier" | "solution"> }> {
  const prefix = step ? `steps/${step.name}/` : "";
  const tree = step ? folder.uploads(`${prefix}workdir`, ENTRY_SCRIPTS.workdir) : [];
  const timeout = step?.agent.timeout_sec ?? config.agent.timeout_sec;
  return {
    step: {
      stepName: step?.name,
      instruction: readInstruction(folder.require(`${prefix}instruction.md`)),
      workdirFiles: contextOf(tree, ENTRY_SCRIPTS.workdir),
      stepHealthcheck: healthcheckOf(step?.healthcheck),
      agent: {
        user: step?.agent.user ?? config.agent.user,
        timeoutMs: timeout && toTimerMs(timeout),
        policy: policyOf(step?.agent, config.agent) ?? baselineOf(config.environment),
      },
    },
    filesHash: hashTree(tree),
    installer: step && installerAt(folder, `${prefix}workdir/${ENTRY_SCRIPTS.workdir}`),
  };
}

/** A step's solution takes the place of the task's. */
function readSolution(
  { folder, config, variables }: Source,
  step: StepConfig | undefined,
): Part<Pick<Step, "solution">> {
  const own = step && `steps/${step.name}/solution`;
  const part = own && folder.find(own, "folder") ? own : "solution";
  const script = `${part}/${ENTRY_SCRIPTS.solution}`;
  const tree = folder.uploads(part, ENTRY_SCRIPTS.solution);
  return {
    solution: folder.find(script) ? { env: variables.env(config.solution.env), files: portableFiles(tree) } : undefined,
    filesHash: hashTree(tree),
    installer: installerAt(folder, script),
  };
}

function installerAt(folder: TaskFolder, script: string): string | undefined {
  return installsPackages(folder.text(script)) ? script : undefined;
}

function mcpServerOf(server: EnvironmentConfig["mcp_servers"][number], variables: Variables): McpServer {
  const { name, transport, command, args, url } = server;
  return transport === "stdio"
    ? { name, transport, command, args, env: variables.env(server.env) }
    : { name, transport, url, headers: variables.headers(server.headers) };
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
