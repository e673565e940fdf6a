// A trial's pod. Its containers only wait: what runs in them, and with which variables, comes later from the runner.
import type { V1Container, V1PodSpec, V1VolumeMount } from "@kubernetes/client-node";
import { KILLED } from "../channel.ts";
import type { Project } from "../compose/model.ts";
import { quote } from "../quote.ts";
import { PLAIN_BASH } from "../supervisor.ts";
import { type Environment, MAIN } from "../types.ts";
import { cacheEntry, fillCache, NODE_CACHE } from "./harness-files.ts";
import { type PodNetwork, podNetwork } from "./network.ts";
import type { KeeperImage } from "./registry.ts";
import { GATE_RESOURCES, HELPER_RESOURCES, resourcesOf } from "./resources.ts";
import type { Settings } from "./settings.ts";
import { type Compose, diskVolumes, isInMemory, keeperPath, Volumes } from "./volumes.ts";

/** Holds the far end of the channel, out of the agent's reach, and sets the pod up. */
export const KEEPER = "keeper";
/** Carries the proxy's connections to the runner. */
export const GATE = "gate";
/** Under /dev, which is no part of an image or of an agent's work. */
export const PIPES = "/dev/.harnessgrid-pipes";
const TOOLS = "/dev/.harnessgrid-tools";
/** In every container of a task with sidecars, whose images may have no shell. */
export const BUSYBOX = `${TOOLS}/busybox`;
/** Where the keeper leaves one for `main`, which saves most pods a container to start. */
export const MAIN_BUSYBOX = `${PIPES}/busybox`;
/** Where the keeper has the folders that `main` is shown. */
export const SHOWN = "/shown";
export const ARCH_LABEL = "kubernetes.io/arch";

/** As process 1 it ignores SIGTERM, so an evicted pod's containers all end at once, and no verifier sees half a task. */
const idle = (busybox: string): string => `while :; do ${busybox} sleep 86400 & wait; done`;
const AWAIT_CHANNEL = `until [[ -p ${PIPES}/err ]]; do sleep 0.01; done; exec <${PIPES}/in >${PIPES}/out 2>${PIPES}/err
  IFS= read -r -d "" hg_boot; eval "$hg_boot"`;
/** It ends after the relay, since only a container that has ended is said to have run out of memory. */
const AWAIT_RELAY = `process.on("SIGTERM", () => {}); let has;
  setInterval(() => { const had = has; has = fs.readdirSync("/proc").some((pid) => pid > 1); if (had && !has) process.exit(${KILLED}); }, 500)`;

export interface Blueprint {
  settings: Settings;
  arch: string;
  environment: Environment;
  compose?: Compose | undefined;
  /** By service. */
  images: Map<string, string>;
  keeper: KeeperImage;
  gate?: string | undefined;
}

/** A task with no compose file has one service. */
export function projectOf({ compose }: Pick<Blueprint, "compose">): Project {
  return compose?.project ?? { services: { [MAIN]: {} } };
}

/** A service's name may be longer than a container's, and hold more kinds of character. */
export function containerName(project: Project, service: string): string {
  if (service === MAIN) return MAIN;
  const plain = service.toLowerCase().replace(/[^a-z0-9]/g, "");
  return `${plain.slice(0, 40)}sidecar${Object.keys(project.services).indexOf(service)}`;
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
  const project = projectOf(blueprint);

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
      command: ["sh", "-c", `cd ${PIPES} && cp /bin/busybox . && mkfifo in out err && ${idle("busybox")}`],
      volumeMounts: onePerPath([
        volumes.mount("/pipes", PIPES),
        ...(cache ? [] : shown.map(({ name, mountPath }) => ({ name, mountPath: SHOWN + mountPath }))),
        ...(compose ? diskVolumes(compose) : []).map((name) => volumes.mount(name, keeperPath(name))),
      ]),
    },
  ];
  if (gate) helpers.push({ name: GATE, image: gate, command: ["node", "-e", AWAIT_RELAY], resources: GATE_RESOURCES });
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
function initContainers({ keeper, images }: Blueprint, { project, storage }: Compose, volumes: Volumes): V1Container[] {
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
