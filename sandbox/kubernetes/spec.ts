// A trial's pod. Its containers only wait: what runs in them, and with which variables, comes later from the runner.
import type { V1Container, V1PodSpec, V1ResourceRequirements, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import { capsOf } from "../caps.ts";
import { PLAIN_BASH } from "../channel.ts";
import type { ComposeService, Project } from "../compose/model.ts";
import type { Storage } from "../compose/storage.ts";
import { quote } from "../quote.ts";
import { type Environment, MAIN } from "../types.ts";
import { cacheEntry, fillCache, NODE_CACHE } from "./harness-files.ts";
import { type PodNetwork, podNetwork } from "./network.ts";
import type { KeeperImage } from "./registry.ts";
import type { Settings } from "./settings.ts";

/** Holds the far end of the channel, out of the agent's reach, and sets the pod up. */
export const KEEPER = "keeper";
/** Carries the proxy's connections to the runner. */
export const GATE = "gate";
/** Under /dev, which is no part of an image or of an agent's work. */
export const PIPES = "/dev/.harnessgrid-pipes";
const TOOLS = "/dev/.harnessgrid-tools";
/** In every container of a task with sidecars, whose images may have no shell. */
export const BUSYBOX = `${TOOLS}/busybox`;
/** Where the keeper has the folders that `main` is shown. */
export const SHOWN = "/shown";
export const ARCH_LABEL = "kubernetes.io/arch";

/** As process 1 it ignores SIGTERM, so an evicted pod's containers all end at once, and no verifier sees half a task. */
const idle = (busybox: string): string => `while :; do ${busybox} sleep 86400 & wait; done`;
const AWAIT_CHANNEL = `until [[ -p ${PIPES}/err ]]; do sleep 0.01; done; exec <${PIPES}/in >${PIPES}/out 2>${PIPES}/err
  IFS= read -r -d "" hg_boot; eval "$hg_boot"`;
const UNSTATED_MB = 256;
const HELPER_RESOURCES = {
  requests: { cpu: "10m", memory: "32Mi", "ephemeral-storage": "16Mi" },
  limits: { cpu: "1", memory: "512Mi", "ephemeral-storage": "8Gi" },
};

export interface Blueprint {
  settings: Settings;
  arch: string;
  environment: Environment;
  compose?: { project: Project; storage: Storage } | undefined;
  /** By service. */
  images: Map<string, string>;
  keeper: KeeperImage;
  gate?: string | undefined;
}

/** Where the keeper has a volume, by its name in the compose file. */
export function keeperPath(volume: string): string {
  return `/volumes/${volume}`;
}

/** A service's name may be longer than a container's, and hold more kinds of character. */
export function containerName(project: Project, service: string): string {
  const index = Object.keys(project.services).indexOf(service);
  return service === MAIN
    ? MAIN
    : `${service
        .toLowerCase()
        .replace(/[^a-z0-9]/g, "")
        .slice(0, 40)}sidecar${index}`;
}

/** The nodes with a GPU that will do, or undefined if the settings name none. */
export function gpuNodes({ gpu_nodes }: Settings, { gpus }: Environment): Record<string, string> | undefined {
  const types = (gpus?.types ?? []).map((type) => type.toLowerCase());
  return types.length === 0 ? {} : Object.entries(gpu_nodes).find(([type]) => types.includes(type.toLowerCase()))?.[1];
}

export function podSpec(blueprint: Blueprint): V1PodSpec {
  const { settings, environment, compose, keeper, gate } = blueprint;
  const volumes = new Volumes();
  const network = podNetwork(settings, environment);
  const tools = compose ? [volumes.mount("/tools", TOOLS, true)] : [];
  const project = compose?.project ?? { services: { [MAIN]: {} } };

  const cache = settings.node_cache && keeper.copies.length > 0 && volumes.ofNode(settings.node_cache, NODE_CACHE);
  const shown = keeper.copies.map(({ folder }) =>
    cache
      ? { name: cache.name, mountPath: folder, subPath: cacheEntry(keeper) + folder, readOnly: true }
      : volumes.mount(`/shown${folder}`, folder, true),
  );

  const services = Object.entries(project.services).map(([name, service]): V1Container => {
    const isMain = name === MAIN;
    const added = (service.cap_add ?? []).map((it) => it.toUpperCase().replace(/^CAP_/, ""));
    return {
      name: containerName(project, name),
      image: blueprint.images.get(name) ?? "",
      command: isMain ? [...PLAIN_BASH, AWAIT_CHANNEL] : [BUSYBOX, "sh", "-c", idle(BUSYBOX)],
      // The kubelet sets this whatever `enableServiceLinks` says, and programs take it for a sign of a token.
      env: [{ name: "KUBERNETES_SERVICE_HOST", value: "" }],
      resources: resourcesOf(service, isMain ? environment : { grants: environment.grants }),
      // Raw sockets pass by the fence, and can draw a neighbour's traffic.
      securityContext: { capabilities: { add: added, drop: network === "fenced" ? ["NET_RAW"] : [] } },
      volumeMounts: onePerPath([
        ...volumes.ofService(name, service, compose),
        ...tools,
        ...(isMain ? [volumes.mount("/pipes", PIPES, true), ...shown] : []),
      ]),
    };
  });

  const helpers: V1Container[] = [
    {
      ...bareKeeper(keeper.reference, network),
      command: ["sh", "-c", `cd ${PIPES} && mkfifo in out err && ${idle("busybox")}`],
      volumeMounts: onePerPath([
        volumes.mount("/pipes", PIPES),
        ...(cache ? [] : shown.map(({ name, mountPath }) => ({ name, mountPath: SHOWN + mountPath }))),
        ...[...(compose?.storage.folders.keys() ?? [])].map((name) => volumes.mount(name, keeperPath(name))),
      ]),
    },
  ];
  if (gate) {
    const command = ["node", "-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1e9)"];
    helpers.push({ name: GATE, image: gate, command, resources: HELPER_RESOURCES });
  }
  const first = compose ? initContainers(blueprint, compose, volumes) : [];
  if (cache) {
    const command = ["sh", "-c", fillCache(keeper)];
    first.push({ name: "cache", image: keeper.reference, command, resources: HELPER_RESOURCES, volumeMounts: [cache] });
  }

  const spec = bareSpec(settings, blueprint.arch, [...helpers, ...services]);
  return {
    ...spec,
    nodeSelector: { ...spec.nodeSelector, ...gpuNodes(settings, environment) },
    initContainers: first.map(asWritten),
    volumes: volumes.all,
  };
}

export function bareKeeper(image: string, network: PodNetwork): V1Container {
  const securityContext = { capabilities: { add: network === "open" ? [] : ["NET_ADMIN"] } };
  return { name: KEEPER, image, resources: HELPER_RESOURCES, securityContext };
}

/** What every pod of ours has. */
export function bareSpec(settings: Settings, arch: string, containers: V1Container[]): V1PodSpec {
  return {
    restartPolicy: "Never",
    terminationGracePeriodSeconds: 1,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // The cluster's own names are nothing to a task, and its search list would slow every look-up.
    dnsPolicy: "Default",
    securityContext: { runAsUser: 0, runAsGroup: 0, seccompProfile: { type: "RuntimeDefault" } },
    nodeSelector: { [ARCH_LABEL]: arch, ...settings.node_selector },
    tolerations: settings.tolerations as NonNullable<V1PodSpec["tolerations"]>,
    ...(settings.runtime_class && { runtimeClassName: settings.runtime_class }),
    ...(settings.pull_secret && { imagePullSecrets: [{ name: settings.pull_secret }] }),
    containers: containers.map(asWritten),
  };
}

/** Kubernetes would fill in `$(NAME)`. */
function asWritten(container: V1Container): V1Container {
  const command = (container.command ?? []).map((word) => word.split("$").join("$$"));
  return { ...container, command, imagePullPolicy: "IfNotPresent", terminationMessagePolicy: "FallbackToLogsOnError" };
}

function onePerPath(mounts: V1VolumeMount[]): V1VolumeMount[] {
  return [...new Map(mounts.map((mount) => [mount.mountPath, mount])).values()];
}

/** They hand out BusyBox and, as Docker does, fill an empty volume with what an image has at its place. */
function initContainers(
  { keeper, images }: Blueprint,
  { project, storage }: NonNullable<Blueprint["compose"]>,
  volumes: Volumes,
): V1Container[] {
  const tools = volumes.mount("/tools", TOOLS);
  const seeds = [...storage.mounts].flatMap(([service, mounts]) =>
    mounts.flatMap(({ type, source, target, volume }) => {
      if (type !== "volume" || !source || volume?.nocopy) return [];
      const [from, to] = [quote(`${target}/.`), `${TOOLS}-volume`];
      const copy = `${BUSYBOX} cp -a ${from} ${to} && ${BUSYBOX} chown "$(${BUSYBOX} stat -c %u:%g ${from})" ${to}`;
      const script = `[ ! -d ${from} ] || [ -n "$(${BUSYBOX} ls -A ${to})" ] || { ${copy}; }`;
      const volumeMounts = [
        { ...tools, readOnly: true },
        volumes.mount(source, to, false, isInMemory(project, source)),
      ];
      return { image: images.get(service) ?? "", command: [BUSYBOX, "sh", "-c", script], volumeMounts };
    }),
  );
  return [{ image: keeper.reference, command: ["cp", "/bin/busybox", BUSYBOX], volumeMounts: [tools] }, ...seeds].map(
    (container, index) => ({ ...container, name: `setup${index}`, resources: HELPER_RESOURCES }),
  );
}

function isInMemory({ volumes }: Project, name: string): boolean {
  return volumes?.[name]?.driver_opts?.type === "tmpfs";
}

/**
 * What a task states is both asked for and its limit, so that a busy node does not change a score. The compose file's
 * own value wins. Where nothing is stated, the limit is the cap, and little is asked for.
 */
function resourcesOf(service: ComposeService, task: Partial<Environment>): V1ResourceRequirements {
  const { limits } = service.deploy?.resources ?? {};
  const caps = capsOf(task);
  const mebibytes = (amount: number): string => `${Math.ceil(amount)}Mi`;
  const cpus = Number(service.cpus ?? limits?.cpus ?? task.cpus);
  const memory = service.mem_limit ?? limits?.memory ?? (task.memoryMb && mebibytes(task.memoryMb));
  const stated = {
    ...(cpus ? { cpu: `${Math.ceil(cpus * 1000)}m` } : {}),
    ...(memory ? { memory: String(memory) } : {}),
    ...(task.gpus && { "nvidia.com/gpu": String(task.gpus.count) }),
  };
  const storage = task.storageMb ?? Math.min(caps.diskMb, UNSTATED_MB);
  const little = { cpu: "100m", memory: mebibytes(Math.min(caps.memoryMb, UNSTATED_MB)) };
  return {
    requests: { ...little, "ephemeral-storage": mebibytes(storage), ...stated },
    limits: { memory: mebibytes(caps.memoryMb), "ephemeral-storage": mebibytes(caps.diskMb), ...stated },
  };
}

/** The pod's volumes. Ours have keys with a slash, which a compose file's cannot have. */
class Volumes {
  readonly #byKey = new Map<string, V1Volume>();

  get all(): V1Volume[] {
    return [...this.#byKey.values()];
  }

  mount(key: string, mountPath: string, readOnly = false, inMemory = false): V1VolumeMount {
    const volume = this.#byKey.get(key) ?? {
      name: `v${this.#byKey.size}`,
      emptyDir: inMemory ? { medium: "Memory" } : {},
    };
    this.#byKey.set(key, volume);
    return { name: volume.name, mountPath, readOnly };
  }

  ofNode(path: string, mountPath: string): V1VolumeMount {
    this.#byKey.set("/node", { name: "node", hostPath: { path, type: "DirectoryOrCreate" } });
    return { name: "node", mountPath };
  }

  ofService(name: string, service: ComposeService, compose: Blueprint["compose"]): V1VolumeMount[] {
    const inMemory = (path: string): V1VolumeMount => this.mount(`/memory/${name}${path}`, path, false, true);
    const paths = [(service.tmpfs as string[] | string | undefined) ?? []].flat().map((it) => it.replace(/:.*/, ""));
    const mounts = (compose?.storage.mounts.get(name) ?? []).flatMap(({ type, source, target, read_only }) => {
      if (type === "tmpfs") return [inMemory(target)];
      // A volume with no name is one container's own, as its files are anyway.
      return source && compose ? [this.mount(source, target, read_only, isInMemory(compose.project, source))] : [];
    });
    return [...[...paths, ...(service.shm_size ? ["/dev/shm"] : [])].map(inMemory), ...mounts];
  }
}
