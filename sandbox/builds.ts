// Where the image of each service comes from.
import { posix } from "node:path";
import { type ComposeService, type Project, placeIn } from "./compose/model.ts";
import { type Environment, MAIN } from "./types.ts";

/** Its paths are in the environment's context. */
export interface Build {
  folder: string;
  dockerfile: string;
  /** The Dockerfile's text, where a compose file holds it. */
  inline?: string | undefined;
  args?: Record<string, string> | undefined;
  target?: string | undefined;
  network?: string | undefined;
  platform?: string | undefined;
}

export type ImageSource = Build | { image: string; platform?: string | undefined };

export const MAIN_BUILD: Build = { folder: "", dockerfile: "Dockerfile" };

/** A name goes into Dockerfiles and into URLs of the engine's, where a space or a `/..` would start something else. */
export function isImageName(name: string): boolean {
  return /^\w[\w.:@-]*(\/\w[\w.:@-]*)*$/.test(name);
}

export function isMainBuild(source: ImageSource): boolean {
  return JSON.stringify(source) === JSON.stringify(MAIN_BUILD);
}

/** By service, `main` first. */
export function imageSources(environment: Environment, project?: Project): Map<string, ImageSource> {
  const { image, context } = environment;
  const sources = new Map<string, ImageSource>([[MAIN, image ? { image } : MAIN_BUILD]]);
  const services = Object.values(project?.services ?? {});

  const sourceOf = (service: ComposeService): ImageSource => {
    const { platform, image: name = "" } = service;
    // One service may run what another builds. That name is never given to an image here: it could be the user's.
    const build = service.build ?? services.find((other) => other.build && other.image === name)?.build;
    if (!build || name === image) return { image: name, platform };
    const args = Object.entries(build.args ?? {}).filter((pair): pair is [string, string] => pair[1] !== null);
    return {
      folder: placeIn(context, build.context) ?? "",
      dockerfile: placeIn(context, posix.resolve(build.context, build.dockerfile ?? "Dockerfile")) ?? "",
      inline: build.dockerfile_inline,
      args: args.length > 0 ? Object.fromEntries(args) : undefined,
      target: build.target,
      network: build.network,
      platform,
    };
  };
  for (const [name, service] of Object.entries(project?.services ?? {})) sources.set(name, sourceOf(service));
  return sources;
}
