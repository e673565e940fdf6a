// What a task's compose file may do. A key that is not listed here is refused: new versions of Compose add ways out.
import { posix } from "node:path";
import { entryIn } from "../context.ts";
import { isAlways } from "../network/policy.ts";
import { type Environment, type HostAccess, MAIN } from "../types.ts";
import {
  below,
  CONTEXT_DIR,
  type ComposeBuild,
  type ComposeService,
  LOGS_DIR,
  ownerOf,
  type Project,
  placeIn,
  TASK_DIR,
} from "./model.ts";

/** Each trial's networks have room for this many, and for ours. */
const MAX_CONTAINERS = 50;

const words = (text: string): string[] => text.trim().split(/\s+/);

const SERVICE_KEYS = words(`
  attach build cap_add cap_drop cgroup command configs container_name cpu_count cpu_percent cpu_period cpu_quota
  cpu_shares cpus cpuset depends_on deploy dns dns_opt dns_search domainname entrypoint env_file environment expose
  extra_hosts gpus group_add healthcheck hostname image init ipc label_file labels links logging mem_limit
  mem_reservation mem_swappiness memswap_limit network_mode networks pid pids_limit platform ports profiles pull_policy
  read_only restart scale secrets security_opt shm_size stdin_open stop_grace_period stop_signal sysctls tmpfs tty
  ulimits user userns_mode uts volumes volumes_from working_dir`);
const GUARDED_KEYS: Record<string, HostAccess> = {
  cgroup_parent: "host-namespaces",
  device_cgroup_rules: "privileged",
  devices: "privileged",
  oom_kill_disable: "privileged",
  oom_score_adj: "privileged",
  privileged: "privileged",
  runtime: "privileged",
};
const BUILD_KEYS = words(
  "args cache_from context dockerfile dockerfile_inline labels network no_cache pull tags target",
);
/** Those that every container has, and the one that debuggers need. */
const SAFE_CAPABILITIES = words(`
  AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID
  SYS_CHROOT SYS_PTRACE`);

/** All that the project may not do, each with its place in the file. */
export function faultsOf(project: Project, environment: Environment): string[] {
  const check = new Check(environment);
  check.keys("", project, words("name services networks volumes secrets configs exempt"));
  for (const [name, service] of Object.entries(project.services)) check.service(name, service, project);
  // The agent can call a sidecar, and many will fetch or run what they are told to.
  for (const name of isAlways("public", environment) ? [] : openSidecars(project)) {
    if (ownerOf(project, MAIN) === name) {
      check.refuse(`services.${MAIN}.network_mode would escape the task's network policy, through ${name}`);
    } else check.needs("open-sidecars", `services.${name}.networks (a way around the task's network policy)`);
  }
  for (const [name, network] of Object.entries(project.networks ?? {})) {
    check.keys(`networks.${name}.`, network, words("name driver internal ipam attachable labels"));
    if ((network.driver ?? "bridge") !== "bridge") check.refuse(`networks.${name}.driver is not bridge`);
    if (Object.hasOwn(network.ipam ?? {}, "config")) {
      check.refuse(`networks.${name}.ipam fixes addresses, which two trials cannot share`);
    }
  }
  for (const [name, volume] of Object.entries(project.volumes ?? {})) {
    check.keys(`volumes.${name}.`, volume, words("name external driver driver_opts labels"));
    if (volume.external) check.needs("host-mounts", `volumes.${name}.external`);
    if ((volume.driver ?? "local") !== "local") check.needs("host-mounts", `volumes.${name}.driver`);
    const { type, o = "" } = volume.driver_opts ?? { type: "tmpfs" };
    if (type !== "tmpfs" || /bind/.test(o)) check.needs("host-mounts", `volumes.${name}.driver_opts`);
  }
  for (const kind of ["secrets", "configs"] as const) {
    for (const [name, source] of Object.entries(project[kind] ?? {})) {
      check.keys(`${kind}.${name}.`, source, words("name file content environment labels"));
      if (source.file !== undefined) check.inTask(`${kind}.${name}.file`, source.file, "file");
      else if (source.environment !== undefined && source.content === undefined) {
        check.refuse(
          `${kind}.${name} reads ${source.environment} from the host, and the grid's pass_env does not pass that`,
        );
      }
    }
  }
  const containers = Object.values(project.services).reduce((sum, service) => sum + replicasOf(service), 0);
  if (containers > MAX_CONTAINERS) check.refuse(`it has ${containers} containers, and the limit is ${MAX_CONTAINERS}`);
  return check.faults;
}

function openSidecars({ exempt = [], services, networks = {} }: Project): string[] {
  return exempt.filter((name) => Object.keys(services[name]?.networks ?? {}).some((it) => !networks[it]?.internal));
}

function replicasOf({ scale, deploy }: ComposeService): number {
  return scale ?? deploy?.replicas ?? 1;
}

class Check {
  readonly faults: string[] = [];
  readonly #environment: Environment;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  refuse(fault: string): void {
    this.faults.push(fault);
  }

  needs(access: HostAccess, what: string): void {
    if (!this.#environment.grants?.access.includes(access))
      this.refuse(`${what} needs "allow: [${access}]" in the grid`);
  }

  keys(place: string, fields: object, known: string[]): void {
    for (const key of Object.keys(fields)) {
      if (!known.includes(key) && !key.startsWith("x-")) this.refuse(`${place}${key} is not supported`);
    }
  }

  inTask(place: string, path: string, type: "file" | "directory"): void {
    const inside = placeIn(this.#environment.context, path);
    if (inside === undefined) this.refuse(`${place} (${asWritten(path)}) is outside the environment's folder`);
    else if (entryIn(this.#environment.context, inside)?.type !== type) {
      this.refuse(`${place}: there is no ${type === "file" ? "file" : "folder"} ${asWritten(path)}`);
    }
  }

  service(name: string, service: ComposeService, project: Project): void {
    const at = `services.${name}.`;
    this.keys(at, service, [...SERVICE_KEYS, ...Object.keys(GUARDED_KEYS)]);
    this.keys(`${at}deploy.`, service.deploy ?? {}, words("mode placement replicas resources restart_policy labels"));
    for (const [network, use] of Object.entries(service.networks ?? {})) {
      this.keys(`${at}networks.${network}.`, use ?? {}, words("aliases priority"));
    }
    for (const [key, access] of Object.entries(GUARDED_KEYS)) if (service[key]) this.needs(access, at + key);
    for (const capability of service.cap_add ?? []) {
      const isSafe = SAFE_CAPABILITIES.includes(capability.toUpperCase().replace(/^CAP_/, ""));
      if (!isSafe) this.needs("privileged", `${at}cap_add ${capability}`);
    }
    for (const option of service.security_opt ?? []) {
      if (!/^no-new-privileges([:=]true)?$/.test(option)) this.needs("privileged", `${at}security_opt ${option}`);
    }
    this.#namespaces(at, service);
    this.#mounts(at, service, project);
    if (service.build) this.#build(`${at}build`, service.build);
    if (name !== MAIN) return;
    if (service.pid) this.refuse(`${at}pid is not supported: the agent's processes must be told from all others`);
    if (replicasOf(service) !== 1) this.refuse(`${MAIN} must be one container`);
  }

  #namespaces(at: string, service: ComposeService): void {
    for (const key of ["cgroup", "ipc", "network_mode", "pid", "userns_mode", "uts"]) {
      const mode = String(service[key] ?? "none");
      // For a network, any other word is the name of one of the user's.
      if (/^(none$|service:)/.test(mode) || (key !== "network_mode" && /^(private|shareable)$/.test(mode))) continue;
      if (key === "network_mode" && !isAlways("public", this.#environment)) {
        this.refuse(`${at}network_mode ${mode} would escape the task's network policy`);
      } else if (key !== "network_mode" || mode !== "bridge") this.needs("host-namespaces", `${at}${key} ${mode}`);
    }
  }

  #mounts(at: string, service: ComposeService, project: Project): void {
    const { context } = this.#environment;
    let getsFile = Boolean(service.secrets?.length || service.configs?.length);
    for (const { type, source = "" } of service.volumes ?? []) {
      if (type === "tmpfs" || (type === "volume" && (!source || Object.hasOwn(project.volumes ?? {}, source))))
        continue;
      if (type !== "bind") this.refuse(`${at}volumes: the ${type} mount ${source} is not supported`);
      else if (below(TASK_DIR, source) !== undefined) {
        const inside = placeIn(context, source);
        if (inside === undefined) this.inTask(`${at}volumes`, source, "directory");
        else getsFile ||= entryIn(context, inside)?.type === "file";
      } else if (!below(LOGS_DIR, source)) this.needs("host-mounts", `${at}volumes ${source}`);
    }
    for (const source of service.volumes_from ?? []) {
      if (source.startsWith("container:")) this.needs("host-mounts", `${at}volumes_from ${source}`);
    }
    if (getsFile && service.read_only)
      this.refuse(`${at}read_only is not supported beside a single file from the task`);
  }

  #build(at: string, build: ComposeBuild): void {
    this.keys(`${at}.`, build, BUILD_KEYS);
    this.inTask(`${at}.context`, build.context, "directory");
    if (build.dockerfile_inline === undefined && below(CONTEXT_DIR, build.context) !== undefined) {
      this.inTask(`${at}.dockerfile`, posix.resolve(build.context, build.dockerfile ?? "Dockerfile"), "file");
    }
    if (!/^(default|none)$/.test(build.network ?? "default")) {
      this.needs("host-namespaces", `${at}.network ${build.network}`);
    }
  }
}

function asWritten(path: string): string {
  return below(TASK_DIR, path) === undefined ? path : posix.relative(CONTEXT_DIR, path) || ".";
}
