import type Docker from "dockerode";
import { InputError } from "../../support/errors.ts";
import { removeAbandoned } from "../../support/temporary.ts";
import { imageSources } from "../builds.ts";
import { storageOf } from "../compose/storage.ts";
import { rethrow } from "../docker/engine.ts";
import { Images } from "../docker/images.ts";
import { openEngine, platformOf } from "../docker/provider.ts";
import { Survey } from "../docker/survey.ts";
import { isAlways, proxyOnlyRefusal } from "../network/policy.ts";
import { Once } from "../once.ts";
import type { Environment, Mount, Platform, Sandbox, SandboxProvider } from "../types.ts";
import { type Cluster, openCluster } from "./cluster.ts";
import { clusterLeftovers } from "./leftovers.ts";
import { podNetwork } from "./network.ts";
import { Pod } from "./pod.ts";
import { ProcessLimits } from "./process-limit.ts";
import { unmappable } from "./refusals.ts";
import { Registry } from "./registry.ts";
import { ARCH_LABEL, type Blueprint, gpuNodes, podSpec, projectOf } from "./spec.ts";
import { startPod } from "./start.ts";

export async function openKubernetes(): Promise<SandboxProvider> {
  const cluster = await openCluster();
  const { arch, registry, survey } = await openBuilder(cluster);
  return new KubernetesProvider(cluster, arch, registry, survey);
}

/** `arch` is the nodes', which are taken to be like the API server's machine unless the settings choose. */
export async function openBuilder(cluster: Cluster): Promise<{ arch: string; registry: Registry; survey: Survey }> {
  const { engine, platform } = await openEngine().catch((error: Error) => {
    throw new InputError(`The kubernetes sandbox builds and pushes its images with Docker. ${error.message}`);
  });
  const images = new Images(engine);
  const arch = cluster.settings.node_selector[ARCH_LABEL] ?? cluster.arch;
  const own = platform.arch === "x64" ? "amd64" : platform.arch;
  const registry = new Registry(engine, images, cluster.settings, { nodes: arch, engine: own });
  return { arch, registry, survey: new Survey(engine, images) };
}

class KubernetesProvider implements SandboxProvider {
  readonly name = "kubernetes";
  readonly platform: Platform;
  readonly #cluster: Cluster;
  readonly #arch: string;
  readonly #registry: Registry;
  readonly #survey: Survey;
  readonly #limits: ProcessLimits;
  readonly #refusals = new Map<string, string | undefined>();
  readonly #rehearsals = new Once<string | undefined>();
  /** The run's, from `prepare`. A pod can wait for a node for longer than anyone who has pressed Ctrl-C. */
  #interrupt: AbortSignal | undefined;
  #sweep: Promise<void> | undefined;

  constructor(cluster: Cluster, arch: string, registry: Registry, survey: Survey) {
    this.#cluster = cluster;
    this.#arch = arch;
    this.#registry = registry;
    this.#survey = survey;
    this.#limits = new ProcessLimits(cluster.settings);
    this.platform = platformOf(arch);
  }

  async survey(environments: Environment[]): Promise<void> {
    await this.#survey.cover(environments.map(forEngine));
    for (const environment of environments) {
      this.#refusals.set(
        keyOf(environment),
        this.#survey.refusal(forEngine(environment)) ?? (await this.#examine(environment)),
      );
    }
  }

  refusal(environment: Environment): string | undefined {
    return this.#refusals.get(keyOf(environment));
  }

  async prepare(environment: Environment, signal: AbortSignal): Promise<Platform> {
    this.#interrupt = signal;
    this.#sweep ??= clusterLeftovers(this.#cluster).then(removeAbandoned, () => {});
    await this.#sweep;
    await this.#publish(environment, []);
    return this.platform;
  }

  async share(environment: Environment, mounts: Mount[]): Promise<void> {
    await this.#publish(environment, mounts);
  }

  async start(environment: Environment, mounts: Mount[]): Promise<Sandbox> {
    const { blueprint, images } = await this.#publish(environment, mounts);
    return startPod(this.#cluster, this.#limits, blueprint, images, this.#interrupt);
  }

  async #examine(environment: Environment): Promise<string | undefined> {
    const { settings } = this.#cluster;
    if (!gpuNodes(settings, environment)) {
      return `it needs a GPU of type ${environment.gpus?.types.join(" or ")}, and "gpu_nodes" in ${settings.file} names none`;
    }
    const direct = proxyOnlyRefusal(environment);
    if (direct) return direct;
    const draft = await this.#draft(environment);
    const network = podNetwork(settings, environment);
    const faults = draft.compose ? unmappable(draft.compose.project, environment, network) : [];
    if (faults.length > 0) return `its ${environment.composeFile} has what a pod cannot: ${faults.join("; ")}`;

    // Most of a suite's pods differ only in their images, so one dry run answers for them all.
    const reference = settings.registry;
    const images = new Map(Object.keys(projectOf(draft).services).map((name) => [name, reference]));
    const spec = podSpec({ ...draft, images, keeper: { reference, copies: [] } });
    const refusal = await this.#rehearsals.for(JSON.stringify(spec), () => new Pod(this.#cluster).rehearse(spec));
    if (!refusal?.includes("NET_ADMIN")) return refusal;
    if (network === "closed") return `its network policy cannot be enforced, as ${refusal}`;
    return `it cannot be kept from other trials, as ${refusal}. If a NetworkPolicy does that, add "pod-network" to "allow" in ${settings.file}`;
  }

  async #draft(environment: Environment): Promise<Omit<Blueprint, "images" | "keeper">> {
    const project = await this.#survey.project(forEngine(environment));
    const compose = project && { project, storage: storageOf(project, environment.context) };
    return { settings: this.#cluster.settings, arch: this.#arch, environment, compose };
  }

  /** Each image is built and pushed once. After that this only looks them up. */
  async #publish(
    environment: Environment,
    mounts: Mount[],
  ): Promise<{ blueprint: Blueprint; images: Map<string, Docker.ImageInspectInfo> }> {
    try {
      const draft = await this.#draft(environment);
      const [references, images] = [new Map<string, string>(), new Map<string, Docker.ImageInspectInfo>()];
      for (const [name, source] of imageSources(environment, draft.compose?.project)) {
        const { reference, info } = await this.#registry.publish(source, environment, this.#interrupt);
        references.set(name, reference);
        images.set(name, info);
      }
      const keeper = await this.#registry.keeper(mounts, environment, this.#interrupt);
      const hasProxy = !isAlways("public", environment) && !isAlways("no-network", environment);
      const gate = hasProxy ? await this.#registry.gate(environment, this.#interrupt) : undefined;
      return { blueprint: { ...draft, images: references, keeper, gate }, images };
    } catch (error) {
      return rethrow(error);
    }
  }
}

/** The engine only builds, and needs no GPU for it. */
function forEngine(environment: Environment): Environment {
  return { ...environment, gpus: undefined };
}

function keyOf({ context: _, ...settings }: Environment): string {
  return JSON.stringify(settings);
}
