import { addAbortListener } from "node:events";
import Docker from "dockerode";
import { InputError, messageOf } from "../../support/errors.ts";
import { runningNow } from "../../support/running-time.ts";
import { imageSources, MAIN_BUILD } from "../builds.ts";
import {
  type Environment,
  MAIN,
  type Mount,
  type Platform,
  type Sandbox,
  SandboxError,
  type SandboxProvider,
} from "../types.ts";
import { type Engine, rethrow } from "./engine.ts";
import { Images, imageName } from "./images.ts";
import type { Launch } from "./main.ts";
import { Mounts } from "./mounts.ts";
import { needsGate, needsOpenNetwork } from "./network-needs.ts";
import { Outage } from "./outage.ts";
import { type Room, roomOn } from "./room.ts";
import { Survey } from "./survey.ts";
import { type OpenNetwork, tenancyOn } from "./tenancy.ts";

const PING_TIMEOUT_MS = 5_000;

export async function openDocker(): Promise<SandboxProvider> {
  const { engine, platform } = await openEngine();
  return new DockerProvider(engine, platform);
}

export async function openEngine(): Promise<{ engine: Engine; platform: Platform }> {
  try {
    const { Arch, Version } = await new Docker({ timeout: PING_TIMEOUT_MS }).version();
    const docker = new Docker();
    const socket = await (docker.modem as unknown as { getSocketPath(): Promise<string> | undefined }).getSocketPath();
    const variables = { DOCKER_HOST: process.env.DOCKER_HOST || `unix://${socket}`, DOCKER_CONTEXT: "" };
    return { engine: { docker, version: Version, variables }, platform: platformOf(Arch) };
  } catch (error) {
    const address = process.env.DOCKER_HOST || "the default socket";
    throw new InputError(
      `No Docker engine answers at ${address} (${messageOf(error)}). Start one, or set DOCKER_HOST.`,
    );
  }
}

export function platformOf(arch: string): Platform {
  return { arch: arch === "arm64" ? "arm64" : "x64" };
}

class DockerProvider implements SandboxProvider {
  readonly name = "docker";
  readonly platform: Platform;
  readonly #engine: Engine;
  readonly #mounts: Mounts;
  readonly #images: Images;
  readonly #survey: Survey;
  readonly #outage = new Outage();
  #room: Promise<Room> | undefined;
  #ownNodeImage: Promise<string | undefined> | undefined;

  constructor(engine: Engine, platform: Platform) {
    this.#engine = engine;
    this.#mounts = new Mounts(engine.docker);
    this.#images = new Images(engine);
    this.#survey = new Survey(engine, this.#images);
    this.platform = platform;
  }

  survey(environments: Environment[]): Promise<void> {
    return this.#survey.cover(environments);
  }

  refusal(environment: Environment): string | undefined {
    return this.#survey.refusal(environment);
  }

  async prepare(environment: Environment, signal: AbortSignal): Promise<Platform> {
    await this.#outage.waitOut(signal);
    return platformOf((await this.#prepare(environment, signal).catch(rethrow)).image.Architecture);
  }

  async share(environment: Environment, mounts: Mount[]): Promise<void> {
    const { image } = await this.#prepare(environment).catch(rethrow);
    await this.#mounts.settingsFor(mounts, image.Id).catch((error: unknown) => {
      throw new SandboxError(`Docker: cannot copy the harness to the engine: ${messageOf(error)}`);
    });
  }

  start(environment: Environment, mounts: Mount[]): Promise<Sandbox> {
    return this.#start(environment, mounts).catch(rethrow);
  }

  rest(): void {
    void this.#room?.then(
      ({ startInTurn }) => tenancyOn(this.#engine).removeIdleNetworks(startInTurn.pendingCount),
      () => {},
    );
  }

  async discard(environment: Environment): Promise<void> {
    // It only frees space, so an image that was never built or is in use is no fault.
    await this.#engine.docker
      .getImage(imageName(MAIN_BUILD, environment))
      .remove()
      .catch(() => {});
  }

  async #prepare(environment: Environment, signal?: AbortSignal): Promise<Pick<Launch, "image" | "gateImage">> {
    await tenancyOn(this.#engine).swept;
    const sources = imageSources(environment, await this.#survey.project(environment));
    for (const source of sources.values()) await this.#images.ensure(source, environment, signal);
    const image = await this.#images.ensure(sources.get(MAIN) ?? MAIN_BUILD, environment);
    return { image, gateImage: needsGate(environment) ? await this.#gateImage(environment, signal) : undefined };
  }

  async #gateImage(environment: Environment, signal: AbortSignal | undefined): Promise<string> {
    const { ownNodeImage, PUBLIC_NODE_IMAGE } = await import("./gate-image.ts");
    this.#ownNodeImage ??= ownNodeImage(this.#engine).catch((error: unknown) => {
      this.#ownNodeImage = undefined;
      throw error;
    });
    return (
      (await this.#ownNodeImage) ?? (await this.#images.ensure({ image: PUBLIC_NODE_IMAGE }, environment, signal)).Id
    );
  }

  async #start(environment: Environment, shown: Mount[]): Promise<Sandbox> {
    const prepared = await this.#prepare(environment);
    const mounts = await this.#mounts.settingsFor(shown, prepared.image.Id);
    const project = await this.#survey.project(environment);
    this.#room ??= roomOn(this.#engine.docker).catch((error: unknown) => {
      this.#room = undefined;
      throw error;
    });
    const room = await this.#room;
    const images = [...imageSources(environment, project)].map(
      ([name, source]) => [name, imageName(source, environment)] as const,
    );
    const gpus = await this.#survey.leaseGpus(environment);
    let openNetwork: OpenNetwork | undefined;
    const queuedAt = runningNow();
    let waitedMs = 0;
    const begin = async (): Promise<Sandbox> => {
      waitedMs = runningNow() - queuedAt;
      if (needsOpenNetwork(environment)) openNetwork = await tenancyOn(this.#engine).leaseNetwork();
      const launch = { ...prepared, engine: this.#engine, environment, mounts, gpuIds: gpus.ids, openNetwork, room };
      return project
        ? (await import("./project.ts")).startProject(launch, project, new Map(images))
        : (await import("./main.ts")).startAlone(launch);
    };
    try {
      // Sidecars may take minutes to be healthy, which is no work of the engine's.
      const sandbox = await (project ? begin() : room.startInTurn(begin));
      // Unlike a plain listener, this also hears of a loss during the start.
      addAbortListener(sandbox.lost, gpus.release);
      return Object.assign(sandbox, { waitedMs });
    } catch (error) {
      gpus.release();
      openNetwork?.release();
      throw error;
    }
  }
}
