// The compose file of one trial: the task's checked project, with every name, path and image replaced by ours.

import { capsOf, MB } from "../caps.ts";
import {
  type ComposeMount,
  type ComposeService,
  DEFAULT_NETWORK,
  gpuRequestsOf,
  ownerOf,
  type Project,
} from "../compose/model.ts";
import { isAlways } from "../network/policy.ts";
import { SUPERVISOR_COMMAND } from "../supervisor.ts";
import { type Environment, MAIN } from "../types.ts";
import type { Fence } from "./fence.ts";
import { CPU_PERIOD_US, definedIn, type Launch } from "./main.ts";

/** Done with by now, or a name or a destination that would be shared with other trials or with the host. */
const DROPPED_KEYS = "build configs container_name cpus env_file label_file profiles secrets".split(" ");
/** These belong to whichever container owns the network namespace. */
const NAMESPACE_KEYS = "dns dns_opt dns_search domainname expose extra_hosts hostname links networks".split(" ");
const SIDECAR_LOGGING = { driver: "json-file", options: { "max-size": "1m" } };

export interface Names {
  labels: Record<string, string>;
  images: Map<string, string>;
  /** The engine's volumes, by the names that mounts use. */
  volumes: Map<string, string>;
  mounts: Map<string, ComposeMount[]>;
  /** The container whose network namespace the `podMembers` share. */
  pod: string | undefined;
}

/** Under any policy but public, Harbor gives one network namespace to all services that choose no network themselves. */
export function podMembers(project: Project, { environment }: Launch): string[] {
  if (isAlways("public", environment)) return [];
  return Object.entries(project.services)
    .filter(
      ([name, { networks = {} }]) =>
        Object.keys(networks).join() === DEFAULT_NETWORK && !project.exempt?.includes(name),
    )
    .map(([name]) => name);
}

/** Every name by which other services may call these. */
export function hostNames({ services }: Project, names = Object.keys(services)): string[] {
  const links = Object.values(services).flatMap(({ links = [] }) => links.map((link) => link.split(":")));
  return names.flatMap((name) => {
    const { hostname, container_name, networks = {} } = services[name] ?? {};
    const aliases = Object.values(networks).flatMap((use) => use?.aliases ?? []);
    const linked = links.filter(([target]) => target === name).map(([, alias]) => alias);
    return [...new Set([name, hostname, container_name, ...aliases, ...linked])].filter((it) => it !== undefined);
  });
}

export function trialFile(project: Project, launch: Launch, fence: Fence, names: Names): string {
  const { environment } = launch;
  const isPublic = isAlways("public", environment);
  const members = podMembers(project, launch);
  const volumes = new Map(names.volumes);

  const services = Object.entries(project.services).map(([name, given]) => {
    const service: ComposeService = {
      ...withLimits(given, name === MAIN ? environment : { grants: environment.grants }, launch),
      image: names.images.get(name) ?? "",
      pull_policy: "never",
      labels: names.labels,
      logging: SIDECAR_LOGGING,
      volumes: names.mounts.get(name) ?? [],
      environment: definedIn(given.environment),
    };
    for (const key of DROPPED_KEYS) delete service[key];
    // Nothing in a trial calls them, and two trials could not both have them.
    if (!isPublic || !environment.grants?.access.includes("host-ports")) delete service.ports;
    for (const [network, use] of Object.entries(given.networks ?? {})) {
      const aliases = [...(use?.aliases ?? []), ...(given.container_name ? [given.container_name] : [])];
      service.networks = { ...service.networks, [network]: { ...use, aliases } };
    }
    const owner = ownerOf(project, name);
    const networks = Object.keys(project.services[owner]?.networks ?? {});
    if (!isPublic && !(project.exempt?.includes(owner) && fence.hasWayOut(networks))) {
      const { dns, env } = fence.directions(networks, hostNames(project));
      service.environment = { ...env, ...service.environment };
      if (given.networks) service.dns = dns;
    }
    if (members.includes(name)) {
      for (const key of NAMESPACE_KEYS) delete service[key];
      service.network_mode = `container:${names.pod}`;
    }
    return [name, name === MAIN ? asMain(service, launch, volumes) : service];
  });

  const external = (name: string): object => ({ name, external: true });
  const file = {
    services: Object.fromEntries(services),
    networks: Object.fromEntries([...fence.networks].map(([key, { name }]) => [key, external(name)])),
    volumes: Object.fromEntries([...volumes].map(([key, name]) => [key, external(name)])),
  };
  // Every variable is filled in by now.
  return JSON.stringify(file, (_, value: unknown) => (typeof value === "string" ? value.split("$").join("$$") : value));
}

/** Compose has two spellings for each limit, and refuses a service that uses both. The compose file's own value wins. */
function withLimits(service: ComposeService, task: Partial<Environment>, { room }: Launch): ComposeService {
  const { limits, reservations } = service.deploy?.resources ?? {};
  const cpus = Number(service.cpus ?? limits?.cpus ?? task.cpus);
  const caps = capsOf(task, room.spare);
  const memory = service.mem_limit ?? limits?.memory ?? Math.round(caps.memoryMb * MB);
  const resources = { reservations: { devices: reservations?.devices ?? [] } };
  return {
    ...(cpus ? { cpu_period: CPU_PERIOD_US, cpu_quota: Math.round(cpus * CPU_PERIOD_US) } : {}),
    mem_limit: memory,
    memswap_limit: memory,
    pids_limit: limits?.pids ?? caps.processes,
    ...service,
    deploy: { ...service.deploy, resources },
  };
}

function asMain(
  service: ComposeService,
  { environment, mounts, gpuIds }: Launch,
  volumes: Map<string, string>,
): ComposeService {
  const shown = mounts.map(({ Type, Source, Target }): ComposeMount => {
    if (Type === "volume") volumes.set(Source, Source);
    return {
      type: Type,
      source: Source,
      target: Target,
      read_only: true,
      ...(Type === "volume" && { volume: { nocopy: true } }),
    };
  });
  // As in Harbor, a compose file that picks GPUs itself is not given more.
  const gpus = { driver: "nvidia", device_ids: gpuIds, capabilities: ["gpu"] };
  const devices =
    gpuIds.length > 0 && gpuRequestsOf(service).length === 0
      ? [gpus]
      : service.deploy?.resources?.reservations?.devices;
  return {
    ...service,
    entrypoint: SUPERVISOR_COMMAND,
    command: [],
    user: "0:0",
    environment: { ...service.environment, ...environment.env },
    volumes: [...(service.volumes ?? []), ...shown],
    deploy: { resources: { reservations: { devices: devices ?? [] } } },
    ...{ stdin_open: true, tty: false, init: false, restart: "no", logging: { driver: "none" } },
  };
}
