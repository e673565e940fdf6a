import type { Environment, NetworkPolicy } from "../sandbox/types.ts";
import { type EnvironmentConfig, networkOf, type TaskConfig, toTimerMs } from "./config.ts";
import { contextOf } from "./files.ts";
import type { TaskFolder } from "./folder.ts";
import { hashTree } from "./tree.ts";
import type { Healthcheck } from "./types.ts";
import type { Variables } from "./variables.ts";

const COMPOSE_FILE = "docker-compose.yaml";

/** What reading any part of a task needs. */
export interface Source {
  folder: TaskFolder;
  config: TaskConfig;
  variables: Variables;
}

/** What a machine is made from. */
export type Build = Pick<Environment, "context" | "contextHash" | "hasDockerfile" | "composeFile" | "image">;

export function readBuild({ folder, variables }: Source, part: string, image: string | undefined): Build {
  const tree = folder.list(part);
  const compose = `${part}/${COMPOSE_FILE}`;
  variables.namedIn(folder.text(compose));
  return {
    context: contextOf(tree),
    contextHash: hashTree(tree),
    hasDockerfile: folder.find(`${part}/Dockerfile`) !== undefined,
    composeFile: folder.find(compose) && COMPOSE_FILE,
    image: image || undefined,
  };
}

export function isBuildable({ folder }: Source, part: string): boolean {
  return ["Dockerfile", COMPOSE_FILE].some((name) => folder.find(`${part}/${name}`));
}

/** A machine that nothing runs on yet. `usedBy` adds what its phases need. */
export function environmentOf(build: Build, settings: EnvironmentConfig, variables: Variables): Environment {
  return {
    ...build,
    ...baselineOf(settings),
    workdir: settings.workdir,
    env: variables.env(settings.env),
    cpus: settings.cpus,
    memoryMb: settings.memory_mb ?? settings.memory,
    storageMb: settings.storage_mb ?? settings.storage,
    gpus: settings.gpus > 0 ? { count: settings.gpus, types: settings.gpu_types } : undefined,
    buildTimeoutMs: toTimerMs(settings.build_timeout_sec),
    users: [],
    packageInstaller: undefined,
  };
}

export function usedBy(
  environment: Environment,
  phases: { user: string | undefined; policy?: NetworkPolicy }[],
): Environment {
  const policies = new Map(phases.flatMap(({ policy }) => (policy ? [[JSON.stringify(policy), policy]] : [])));
  const users = new Set(phases.flatMap(({ user }) => user ?? []));
  return { ...environment, users: [...users], phasePolicies: [...policies.values()] };
}

type NetworkConfig = Pick<EnvironmentConfig, "network_mode" | "allowed_hosts">;

/** The first of these tables that names a mode. */
export function policyOf(...tables: (NetworkConfig | undefined)[]): NetworkPolicy | undefined {
  const { network_mode: network, allowed_hosts } = tables.find((table) => table?.network_mode) ?? {};
  return network && { network, ...(network === "allowlist" && { allowedHosts: allowed_hosts }) };
}

export function baselineOf(settings: EnvironmentConfig): NetworkPolicy {
  return policyOf(settings) ?? { network: networkOf({ environment: settings }) };
}

export function healthcheckOf(check: EnvironmentConfig["healthcheck"]): Healthcheck | undefined {
  return (
    check && {
      command: check.command,
      intervalMs: toTimerMs(check.interval_sec),
      timeoutMs: toTimerMs(check.timeout_sec),
      startPeriodMs: toTimerMs(check.start_period_sec),
      startIntervalMs: toTimerMs(check.start_interval_sec),
      retries: check.retries,
    }
  );
}
