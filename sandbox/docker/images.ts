// Builds and pulls go through the `docker` command, which brings BuildKit and the user's registry credentials.
import { createHash } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { proxyEnvironmentOfBuilds } from "../../support/proxy.ts";
import { temporaryPrefix } from "../../support/temporary.ts";
import { type Build, type ImageSource, isMainBuild } from "../builds.ts";
import { buildContext, textIn } from "../context.ts";
import { Once } from "../once.ts";
import { type ContextEntry, type Environment, SandboxError, SetupError } from "../types.ts";
import { CACHE_LABELS, type Engine, unlessMissing } from "./engine.ts";
import { engineAnswers } from "./outage.ts";
import { writeTree } from "./write-tree.ts";

const BUILDX = "docker-buildx";
const LOG_TAIL_LENGTH = 1_500;

export class Images {
  readonly #engine: Engine;
  readonly #images = new Once<Docker.ImageInspectInfo>();
  #buildKit: Promise<string | undefined> | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Pulled or built only if the engine lacks it. */
  ensure(source: ImageSource, environment: Environment, signal?: AbortSignal): Promise<Docker.ImageInspectInfo> {
    const name = imageName(source, environment);
    // A failed build would fail again, but an engine that did not answer may be back for the next attempt.
    const isFinal = (error: unknown): boolean => error instanceof SetupError;
    return this.#images.for(name, () => this.#obtain(name, source, environment, signal), isFinal);
  }

  /** The program that builds with BuildKit. Since version 23 `docker` needs a plugin for it, which also runs alone. */
  buildKit(): Promise<string | undefined> {
    const find = async (): Promise<string | undefined> => {
      const { execa } = await import("execa");
      const env = { ...this.#engine.variables, DOCKER_BUILDKIT: "1" };
      for (const program of ["docker", BUILDX]) {
        const { stdout = "" } = await execa(program, ["build", "--help"], { env, reject: false });
        if (stdout.includes("--secret")) return program;
      }
      return undefined;
    };
    this.#buildKit ??= find();
    return this.#buildKit;
  }

  /** Gives an image of the engine's another name, which holds a registry, and sends it there. */
  async push(id: string, repo: string, tag: string, signal: AbortSignal): Promise<void> {
    await this.#engine.docker.getImage(id).tag({ repo, tag });
    await this.#run("docker", ["push", `${repo}:${tag}`], signal);
  }

  async #obtain(
    name: string,
    source: ImageSource,
    environment: Environment,
    signal: AbortSignal | undefined,
  ): Promise<Docker.ImageInspectInfo> {
    const image = this.#engine.docker.getImage(name);
    const present = await image.inspect().catch(unlessMissing);
    if (present) return present;

    const deadline = AbortSignal.timeout(environment.buildTimeoutMs);
    const abort = AbortSignal.any(signal ? [signal, deadline] : [deadline]);
    const platform = source.platform ? [`--platform=${source.platform}`] : [];
    try {
      if ("image" in source) await this.#run("docker", ["pull", ...platform, name], abort);
      else await this.#build(source, environment.context, [`--tag=${name}`, ...platform], abort);
    } catch (error) {
      const action =
        "image" in source ? `pull ${name}` : `build ${isMainBuild(source) ? "the image" : source.dockerfile}`;
      if (!(await engineAnswers())) throw new SandboxError(`cannot ${action}: the engine went away`);
      const limit = `build_timeout_sec (${environment.buildTimeoutMs / 1000}) ran out`;
      throw new SetupError(`cannot ${action}: ${deadline.aborted ? limit : messageOf(error)}`);
    }
    return image.inspect();
  }

  /** The builder gets a copy that holds nothing ignored, and a Dockerfile and ignore rules that are no links. */
  async #build(build: Build, context: ContextEntry[], flags: string[], signal: AbortSignal): Promise<void> {
    const { buildKitNeeds, withoutNeedlessSyntax } = await import("./dockerfile.ts");
    const text = withoutNeedlessSyntax(dockerfileOf(build, context), majorOf(this.#engine));
    // A remote engine is on another network than this machine's proxy.
    const proxies = this.#engine.variables.DOCKER_HOST?.startsWith("unix:") ? proxyEnvironmentOfBuilds() : {};
    const dir = await mkdtemp(temporaryPrefix());
    try {
      const entries = buildContext(context, build);
      const isIgnoreLink = ({ type, path }: ContextEntry): boolean => type === "link" && path === ".dockerignore";
      await writeTree(
        join(dir, "context"),
        entries.filter((entry) => !isIgnoreLink(entry)),
      );
      await writeFile(join(dir, "Dockerfile"), text);
      await writeFile(join(dir, "Dockerfile.dockerignore"), "# Applied already\n");
      const options = [
        ...Object.entries(CACHE_LABELS).map(([name, value]) => `--label=${name}=${value}`),
        ...Object.entries({ ...proxies, ...build.args }).map(([name, value]) => `--build-arg=${name}=${value}`),
        ...(build.target ? [`--target=${build.target}`] : []),
        ...(build.network ? [`--network=${build.network}`] : []),
      ];
      const args = [
        "build",
        "--force-rm",
        ...flags,
        ...options,
        `--file=${join(dir, "Dockerfile")}`,
        join(dir, "context"),
      ];
      if (!buildKitNeeds(text)) return await this.#run("docker", args, signal);
      const program = (await this.buildKit()) ?? "docker";
      await this.#run(program, args, signal, {
        DOCKER_BUILDKIT: "1",
        ...(program === BUILDX && { BUILDX_BUILDER: "default" }),
      });
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
  }

  async #run(
    program: string,
    args: string[],
    cancelSignal: AbortSignal,
    variables: Record<string, string> = {},
  ): Promise<void> {
    const { execa } = await import("execa");
    // Another builder than the engine's own would neither see its images nor give it the new one.
    const env = { ...this.#engine.variables, BUILDX_BUILDER: undefined, BUILDKIT_PROGRESS: "plain", ...variables };
    const command = execa(program, args, {
      env,
      cancelSignal,
      stdin: "ignore",
      all: true,
      buffer: false,
      reject: false,
    });
    let log = "";
    command.all.setEncoding("utf8").on("data", (text: string) => {
      log = (log + text).slice(-LOG_TAIL_LENGTH);
    });
    const { failed, code } = await command;
    if (code === "ENOENT") throw new Error("the docker command is not on PATH");
    if (!failed) return;
    // The last line is the verdict, and the one that a short message has room for.
    const lines = stripVTControlCharacters(log)
      .replace(/^DEPRECATED:.*?\n\n/ms, "")
      .trim()
      .split("\n");
    throw new Error([lines.pop(), ...lines].join("\n"));
  }
}

export function imageName(source: ImageSource, { contextHash }: Environment): string {
  if ("image" in source) return source.image;
  const hash = isMainBuild(source)
    ? contextHash
    : createHash("sha256")
        .update(contextHash + JSON.stringify(source))
        .digest("hex");
  return `harnessgrid-task:${hash.slice(-32)}`;
}

export function dockerfileOf({ dockerfile, inline }: Build, context: ContextEntry[]): string {
  const text = inline ?? textIn(context, dockerfile);
  if (text === undefined) throw new SetupError(`it has no ${dockerfile}`);
  // A here-document would carry the carriage returns into its script.
  return /^[^\n]*\r\n/.test(text) ? text.replaceAll("\r\n", "\n") : text;
}

export function majorOf({ version }: Engine): number {
  return Number.parseInt(version, 10);
}
