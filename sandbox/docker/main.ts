// The container that the agent works in, whether it stands alone or among sidecars.
import { posix } from "node:path";
import type Docker from "dockerode";
import { capsOf, MB } from "../caps.ts";
import { type ComposeService, DEFAULT_NETWORK } from "../compose/model.ts";
import { withContent } from "../context.ts";
import { modesOf } from "../network/policy.ts";
import { quote } from "../quote.ts";
import { booted, type Machine, SupervisedSandbox } from "../supervised.ts";
import { SUPERVISOR_COMMAND } from "../supervisor.ts";
import type { Environment, Sandbox } from "../types.ts";
import { createHeld, type Engine, type Held } from "./engine.ts";
import { fateOf } from "./fate.ts";
import { Fence } from "./fence.ts";
import { Resources } from "./resources.ts";
import { outgrows, type Room } from "./room.ts";
import { Sidecar } from "./sidecar.ts";
import type { OpenNetwork } from "./tenancy.ts";

export const CPU_PERIOD_US = 100_000;

/** All that is settled before a sandbox starts. */
export interface Launch {
  engine: Engine;
  environment: Environment;
  image: Docker.ImageInspectInfo;
  mounts: Docker.MountSettings[];
  gpuIds: string[];
  /** Set if the network policy needs a gate. */
  gateImage: string | undefined;
  /** Set if it needs one. No other sandbox is on it. */
  openNetwork: OpenNetwork | undefined;
  room: Room;
}

/** What the engine can tell of a sandbox from outside. */
export function watchersOf(
  { engine, environment, room }: Launch,
  main: Docker.Container,
  all = [main],
): Pick<Machine, "fate" | "disk"> {
  const capMb = capsOf(environment, room.spare).diskMb;
  return {
    fate: (hasEnded) => fateOf(engine.docker, main.id, hasEnded),
    disk: { capMb, isOutgrown: (until) => outgrows(all, capMb, room, until) },
  };
}

/** A sandbox of one container, and a gate if its policy needs one. */
export async function startAlone(launch: Launch): Promise<Sandbox> {
  const { engine, environment, gateImage } = launch;
  const fence = new Fence(engine.docker, environment, launch.openNetwork?.name);
  const resources = gateImage ? new Resources(engine) : undefined;
  let main: Held | undefined;
  const destroy = async (): Promise<void> => {
    await (resources ?? main)?.remove();
    launch.openNetwork?.release();
  };
  const isSwitched = modesOf(environment).size > 1;
  try {
    if (resources) {
      await fence.build(resources, { [DEFAULT_NETWORK]: {} }, gateImage);
      const { dns, env } = fence.directions([DEFAULT_NETWORK]);
      const options = containerOptions(launch, env, {
        NetworkMode: fence.networks.get(DEFAULT_NETWORK)?.name,
        Dns: dns,
      });
      main = await resources.addHeld(options);
    } else {
      const NetworkMode = launch.openNetwork?.name ?? "none";
      main = await createHeld(engine.docker, containerOptions(launch, {}, { NetworkMode }));
    }
    if (isSwitched) await fence.enclose([main.container.id], !resources);
    await main.container.start();
    if (resources) await fence.addFunnel(resources, main.container.id, [DEFAULT_NETWORK]);
  } catch (error) {
    await destroy();
    throw error;
  }
  return bootMain(launch, { networks: { [DEFAULT_NETWORK]: null } }, fence, {
    ...watchersOf(launch, main.container),
    transport: main.transport,
    outside: new Sidecar(main.container),
    network: isSwitched || resources ? fence : undefined,
    destroy,
  });
}

/** Takes over a container that has started. `service` is what a compose file says of it. */
export function bootMain(
  { environment, image: { Config: image } }: Pick<Launch, "environment" | "image">,
  service: ComposeService,
  fence: Fence | undefined,
  machine: Omit<Machine, "workdir" | "user" | "env">,
): Promise<Sandbox> {
  const workdir = environment.workdir ?? service.working_dir ?? (image.WorkingDir || "/");
  const imageEnv = (image.Env ?? []).map((pair) => pair.split(/=(.*)/s, 2));
  const env = { ...Object.fromEntries(imageEnv), ...definedIn(service.environment), ...environment.env };
  const sandbox = new SupervisedSandbox({ ...machine, workdir, user: service.user ?? image.User ?? "", env });
  fence?.guard(sandbox);

  // Harbor gives a prebuilt image the files of `environment/` when they are no build context.
  const looseFiles = environment.hasDockerfile || environment.composeFile ? [] : environment.context;
  // It keeps the entrypoint, and gives it this command.
  const idle = ["sh", "-c", "sleep infinity"];
  const command = [...(service.entrypoint ?? [image.Entrypoint ?? []].flat()), ...(service.command ?? idle)];
  return booted(sandbox, async () => {
    const files = looseFiles.map((entry) => withContent({ ...entry, path: posix.join(workdir, entry.path) }));
    await sandbox.boot(environment.users, files);
    const script = fence?.directions(Object.keys(service.networks ?? {})).script;
    if (script) await sandbox.exec(script, { user: "0" });
    if (command.length > 0 && quote(...command) !== quote(...idle)) {
      await sandbox.startService(`exec ${quote(...command)}`, service.working_dir ?? (image.WorkingDir || "/"));
    }
  });
}

/** A variable with no value is one that the task would take from the host. */
export function definedIn(variables: ComposeService["environment"] = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter((pair): pair is [string, string] => pair[1] !== null));
}

function containerOptions(
  { environment, image, mounts, gpuIds, room }: Launch,
  proxyEnv: Record<string, string>,
  network: Docker.HostConfig,
): Docker.ContainerCreateOptions {
  const { cpus } = environment;
  const { processes, memoryMb } = capsOf(environment, room.spare);
  const memory = Math.round(memoryMb * MB);
  return {
    Image: image.Id,
    Entrypoint: SUPERVISOR_COMMAND,
    Env: Object.entries({ ...proxyEnv, ...environment.env }).map(([name, value]) => `${name}=${value}`),
    HostConfig: {
      ...network,
      PidsLimit: processes,
      // Unlike NanoCpus, a quota may exceed the engine's cores.
      ...(cpus ? { CpuPeriod: CPU_PERIOD_US, CpuQuota: Math.round(cpus * CPU_PERIOD_US) } : {}),
      Memory: memory,
      MemorySwap: memory,
      ...(gpuIds.length > 0
        ? { DeviceRequests: [{ Driver: "nvidia", DeviceIDs: gpuIds, Capabilities: [["gpu"]] }] }
        : {}),
      Mounts: mounts,
    },
  };
}
