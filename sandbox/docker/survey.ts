// Finds out, before anything is built or spent, whether the engine can honour each environment.
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { type Build, imageSources, isImageName } from "../builds.ts";
import { gpuRequestsOf, type Project } from "../compose/model.ts";
import { modesOf } from "../network/policy.ts";
import type { Lease } from "../sharing.ts";
import { type Environment, SetupError } from "../types.ts";
import type { Engine } from "./engine.ts";
import { Gpus, PROBE_IMAGE } from "./gpus.ts";
import { dockerfileOf, type Images, imageName, majorOf } from "./images.ts";

/** Spares most Dockerfiles a parser that is slow to load. */
const MAY_NEED_BUILDKIT = /--(?!from|chown)\w+[= ]|<<|syntax|(TARGET|BUILD)[A-Z]/i;

export class Survey {
  readonly #engine: Engine;
  readonly #images: Images;
  readonly #projects = new Map<string, Promise<Project>>();
  readonly #refusals = new Map<string, string | undefined>();
  #gpus: Promise<Gpus> | undefined;
  #funnelRefusal: Promise<string | undefined> | undefined;

  constructor(engine: Engine, images: Images) {
    this.#engine = engine;
    this.#images = images;
  }

  async cover(environments: Environment[]): Promise<void> {
    const examine = async (environment: Environment): Promise<void> => {
      const refusal = await this.#examine(environment).catch((error: unknown) => {
        if (error instanceof SetupError) return error.message;
        throw error;
      });
      this.#refusals.set(keyOf(environment), refusal);
    };
    const limit = pLimit(availableParallelism());
    await Promise.all(environments.map((environment) => limit(examine, environment)));
  }

  refusal(environment: Environment): string | undefined {
    const { image } = environment;
    if (image && !isImageName(image)) return `its docker_image "${image}" is not the name of an image`;
    return this.#refusals.get(keyOf(environment));
  }

  /** The only way to a project, so that none starts unchecked. */
  async project(environment: Environment): Promise<Project | undefined> {
    const { composeFile } = environment;
    if (composeFile === undefined) return undefined;
    const { loadProject } = await import("../compose/load.ts");
    const key = keyOf(environment);
    const project = this.#projects.get(key) ?? loadProject(environment, composeFile);
    this.#projects.set(key, project);
    return project;
  }

  async leaseGpus(environment: Environment): Promise<Lease<string>> {
    if (!environment.gpus) return { ids: [], release() {} };
    const gpus = await this.#findGpus(environment);
    const refusal = gpus.refusal(environment.gpus);
    if (refusal) throw new SetupError(refusal);
    return gpus.lease(environment.gpus);
  }

  async #examine(environment: Environment): Promise<string | undefined> {
    const project = await this.project(environment);
    const requests = Object.values(project?.services ?? {}).flatMap(gpuRequestsOf);
    const counts = requests.map(({ count = 1, device_ids = [] }) => Math.max(1, count, device_ids.length));
    for (const wanted of [environment.gpus, ...counts.map((count) => ({ count, types: [] }))]) {
      const refusal = wanted && (await this.#findGpus(environment)).refusal(wanted);
      if (refusal) return refusal;
    }
    for (const source of imageSources(environment, project).values()) {
      if ("image" in source && !isImageName(source.image)) return `"${source.image}" is not the name of an image`;
      const refusal = "image" in source ? undefined : await this.#buildRefusal(source, environment);
      if (refusal) return refusal;
    }
    if (!modesOf(environment).has("allowlist")) return undefined;
    const { FUNNEL_IMAGE, funnelRefusal } = await import("./funnel.ts");
    this.#funnelRefusal ??= this.#images
      .ensure({ image: FUNNEL_IMAGE }, environment)
      .then(() => funnelRefusal(this.#engine.docker));
    return this.#funnelRefusal;
  }

  async #buildRefusal(build: Build, environment: Environment): Promise<string | undefined> {
    const text = dockerfileOf(build, environment.context);
    if (!MAY_NEED_BUILDKIT.test(text)) return undefined;
    const { buildKitNeeds, syntaxOf } = await import("./dockerfile.ts");
    const needs = buildKitNeeds(text);
    if (!needs) return undefined;
    const isBuilt = await this.#engine.docker
      .getImage(imageName(build, environment))
      .inspect()
      .then(Boolean, () => false);
    if (isBuilt) return undefined;
    const uses = `its ${build.dockerfile} uses ${needs.feature}`;
    // A syntax line brings a newer builder from a registry. Podman's numbers, which are below Docker's, say nothing.
    const major = majorOf(this.#engine);
    if (major >= 17 && major < needs.engine && !syntaxOf(text)) {
      return `${uses}, which needs Docker ${needs.engine} or later, and the engine is ${this.#engine.version}`;
    }
    return (await this.#images.buildKit())
      ? undefined
      : `${uses}, which needs BuildKit: install Docker's buildx plugin`;
  }

  #findGpus(environment: Environment): Promise<Gpus> {
    this.#gpus ??= Gpus.find(this.#engine.docker, this.#images.ensure({ image: PROBE_IMAGE }, environment));
    return this.#gpus;
  }
}

/** Environments are copied as they pass through a plan, so they are told apart by what they hold. */
function keyOf({ context: _, ...settings }: Environment): string {
  return JSON.stringify(settings);
}
