// A sandbox with sidecars. Compose creates the containers and starts them in order; all else is done through the engine.
import { devNull } from "node:os";
import { posix } from "node:path";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { execa } from "execa";
import { DEFAULT_NETWORK, type Project } from "../compose/model.ts";
import { complaintIn, composeProgram } from "../compose/program.ts";
import { type Storage, storageOf } from "../compose/storage.ts";
import { withContent } from "../context.ts";
import { PLAIN_BASH } from "../supervisor.ts";
import { tarOf } from "../tar.ts";
import { type ContextEntry, type FileEntry, MAIN, type Sandbox, SandboxError } from "../types.ts";
import { hold } from "./engine.ts";
import { Fence } from "./fence.ts";
import { bootMain, type Launch, watchersOf } from "./main.ts";
import { Resources } from "./resources.ts";
import { Sidecar } from "./sidecar.ts";
import { hostNames, podMembers, trialFile } from "./trial-file.ts";

const SERVICE_LABEL = "com.docker.compose.service";
const POLL_MS = 50;
/** What Compose needs to reach the engine. */
const ENGINE_VARIABLES = /^(PATH|HOME|SSH_AUTH_SOCK|DOCKER_(HOST|TLS.*|CERT_PATH|API_VERSION))$/;

/** `images` are the names of the services' images, which the engine has. */
export async function startProject(launch: Launch, project: Project, images: Map<string, string>): Promise<Sandbox> {
  const { engine, environment } = launch;
  const { docker } = engine;
  const resources = new Resources(engine);
  const abort = new AbortController();
  let sandbox: Sandbox | undefined;
  try {
    const fence = new Fence(docker, environment, launch.openNetwork?.name);
    await fence.build(resources, project.networks ?? {}, launch.gateImage);
    const storage = storageOf(project, environment.context);
    const volumes = await createVolumes(launch, resources, project, storage);
    const pod = await createPod(launch, resources, project, fence);
    const file = trialFile(project, launch, fence, {
      labels: resources.labels,
      images,
      volumes,
      mounts: storage.mounts,
      pod: pod?.id,
    });
    const compose = (...args: string[]): Promise<void> => runCompose(launch, resources.name, file, args, abort.signal);

    await Promise.all([pod?.start(), compose("create")]);
    const containers = (await resources.containers()).flatMap(({ Id, Labels }) => {
      const name = Labels[SERVICE_LABEL];
      return name === undefined || Labels["com.docker.compose.project"] !== resources.name
        ? []
        : [{ name, container: docker.getContainer(Id) }];
    });
    await Promise.all(containers.map(({ name, container }) => putFiles(container, storage.files.get(name) ?? [])));
    const members = podMembers(project, launch);
    const owners = containers.filter(
      ({ name }) => !members.includes(name) && fence.hasWayOut(Object.keys(project.services[name]?.networks ?? {})),
    );
    const podIds = pod && fence.hasWayOut([DEFAULT_NETWORK]) ? [pod.id] : [];
    const idsOf = (isExempt: boolean): string[] =>
      owners.flatMap(({ name, container }) =>
        Boolean(project.exempt?.includes(name)) === isExempt ? container.id : [],
      );
    await fence.enclose([...podIds, ...idsOf(false)], false);
    await fence.exempt(resources, idsOf(true));

    if (pod) await fence.addFunnel(resources, pod.id, [DEFAULT_NETWORK]);

    const main = containers.find(({ name }) => name === MAIN)?.container;
    if (!main) throw new SandboxError(`Compose made no service ${MAIN}`);
    const { transport } = resources.keep(await hold(main));
    // Main waits for its dependencies, and others may wait for main's own command, which the supervisor starts.
    const up = compose("up", "--no-recreate", "--detach", "--wait").catch(async (error: Error) => {
      throw new SandboxError(error.message + (await lastWords(launch, containers)));
    });
    await Promise.race([up, untilStarted(main, abort.signal)]);
    if (!members.includes(MAIN)) {
      await fence.addFunnel(resources, main.id, Object.keys(project.services[MAIN]?.networks ?? {}));
    }
    const booting = bootMain(launch, project.services[MAIN] ?? {}, fence, {
      ...watchersOf(
        launch,
        main,
        containers.map(({ container }) => container),
      ),
      transport,
      outside: new Sidecar(main),
      network: fence,
      sidecars: new Map(containers.map(({ name, container }) => [name, new Sidecar(container)])),
      stop: () => main.kill().catch(() => {}),
      destroy: () => resources.remove().then(launch.openNetwork?.release),
    });
    up.catch(() => {});
    sandbox = await booting;
    await up;
    return sandbox;
  } catch (error) {
    abort.abort();
    await (sandbox ? sandbox.close() : resources.remove());
    throw error;
  } finally {
    abort.abort();
  }
}

async function runCompose(
  { engine, environment }: Launch,
  name: string,
  file: string,
  args: string[],
  cancelSignal: AbortSignal,
): Promise<void> {
  const own = Object.entries(process.env).filter(([name]) => ENGINE_VARIABLES.test(name));
  // The user's Docker settings name proxies, with their passwords, which Compose would hand to every container.
  const certificates = process.env.DOCKER_CONFIG ?? `${process.env.HOME}/.docker`;
  const env = {
    DOCKER_CERT_PATH: certificates,
    ...Object.fromEntries(own),
    ...engine.variables,
    DOCKER_CONFIG: "/harnessgrid-no-config",
  };
  const flags = ["--ansi", "never", "--project-name", name, "--env-file", devNull, "--file", "-"];
  const timeout = environment.buildTimeoutMs;
  const options = {
    input: file,
    cwd: "/",
    env,
    extendEnv: false,
    cancelSignal,
    timeout,
    killSignal: "SIGKILL",
    reject: false,
  } as const;
  const { failed, timedOut, stderr } = await execa(await composeProgram(), [...flags, ...args], options);
  if (!failed) return;
  const reason = timedOut ? `build_timeout_sec (${timeout / 1000}) ran out` : complaintIn(stderr);
  throw new SandboxError(`the task's services did not start: ${reason.replaceAll(`${name}-`, "")}`);
}

/** The task's own volumes and those that stand in for its folders, by the names that mounts use. */
async function createVolumes(
  { engine, image }: Launch,
  resources: Resources,
  project: Project,
  { folders }: Storage,
): Promise<Map<string, string>> {
  const volumes = new Map<string, string>();
  for (const [key, { name, external, driver, driver_opts }] of Object.entries(project.volumes ?? {})) {
    volumes.set(key, external ? name : await resources.addVolume({ Driver: driver, DriverOpts: driver_opts }));
  }
  if (folders.size === 0) return volumes;
  for (const key of folders.keys()) volumes.set(key, await resources.addVolume());
  // A volume can be filled only through a container. This one never runs.
  const Mounts = [...folders.keys()].map((key) => ({
    Type: "volume" as const,
    Source: volumes.get(key) ?? "",
    Target: `/${key}`,
  }));
  const options = {
    Image: image.Id,
    Entrypoint: ["true"],
    Labels: resources.labels,
    HostConfig: { NetworkMode: "none", Mounts },
  };
  const entries = [...folders].flatMap(([key, content]) =>
    content.map((entry) => ({ ...entry, path: posix.join("/", key, entry.path) })),
  );
  await putFiles(await engine.docker.createContainer(options), entries);
  return volumes;
}

/** A container that only holds a network namespace. Main cannot: it may have to wait for the others, or stop before. */
async function createPod(
  launch: Launch,
  resources: Resources,
  project: Project,
  fence: Fence,
): Promise<Docker.Container | undefined> {
  const members = podMembers(project, launch);
  const network = fence.networks.get(DEFAULT_NETWORK)?.name;
  if (members.length === 0 || !network) return undefined;
  const { dns, script } = fence.directions([DEFAULT_NETWORK]);
  const extraHosts = members.flatMap((name) => project.services[name]?.extra_hosts ?? []);
  const { container } = await resources.addHeld({
    Image: launch.image.Id,
    Entrypoint: [...PLAIN_BASH, `${script}\nread`],
    Hostname: project.services[MAIN]?.hostname,
    NetworkingConfig: { EndpointsConfig: { [network]: { Aliases: hostNames(project, members) } } },
    HostConfig: {
      NetworkMode: network,
      Dns: dns,
      ExtraHosts: extraHosts.map((entry) => entry.replace("=", ":")),
    },
  });
  return container;
}

async function putFiles(container: Docker.Container, entries: ContextEntry[]): Promise<void> {
  function* read(): Generator<FileEntry> {
    for (const entry of entries) yield withContent({ ...entry, path: entry.path.slice(1) });
  }
  if (entries.length > 0) await container.putArchive(Readable.from(tarOf(read())), { path: "/" });
}

async function untilStarted(container: Docker.Container, signal: AbortSignal): Promise<void> {
  for (let wait = POLL_MS; !signal.aborted && (await container.inspect()).State.Status === "created"; wait *= 1.05) {
    await sleep(Math.min(wait, 10 * POLL_MS));
  }
}

/** What the services that failed printed last, and their health checks too. */
async function lastWords(
  { engine }: Launch,
  containers: { name: string; container: Docker.Container }[],
): Promise<string> {
  const reports = containers.map(async ({ name, container }) => {
    const { ExitCode, Health } = (await container.inspect()).State;
    if (ExitCode === 0 && (Health?.Status ?? "healthy") === "healthy") return "";
    const options = { env: engine.variables, all: true, stripFinalNewline: false } as const;
    const log = name === MAIN ? "" : (await execa("docker", ["logs", "--tail=5", container.id], options)).all;
    const words = `${log}${Health?.Log?.at(-1)?.Output ?? ""}`.trim();
    return words && `\n${name}: ${words.slice(-500)}`;
  });
  return (await Promise.all(reports.map((report) => report.catch(() => "")))).join("");
}
