// Images are built or pulled by the user's Docker engine, and reach the nodes through the user's registry.
import { hash } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import { Readable } from "node:stream";
import type Docker from "dockerode";
import pLimit from "p-limit";
import { orAfter } from "../../support/deadline.ts";
import { messageOf } from "../../support/errors.ts";
import type { ImageSource } from "../builds.ts";
import { CACHE_LABELS, type Engine, unlessMissing } from "../docker/engine.ts";
import { type Images, imageName } from "../docker/images.ts";
import { pushedTag } from "../docker/leftovers.ts";
import { fingerprint } from "../docker/mounts.ts";
import { Once } from "../once.ts";
import { type Environment, type Mount, SandboxError, SetupError } from "../types.ts";
import type { Settings } from "./settings.ts";

const PARALLEL_PUSHES = 4;
const PUSH_TIMEOUT_MS = 3_600_000;
const SHELF = "harnessgrid-files";

interface Published {
  /** As the nodes pull it. Its tag is its ID, so it never names another image. */
  reference: string;
  info: Docker.ImageInspectInfo;
}

/** BusyBox, and the host's folders that a trial is shown. */
export interface KeeperImage {
  reference: string;
  /** Each is copied from a path in the image to `name` in a volume, which `main` has at `folder`. */
  copies: { from: string; folder: string; name: string }[];
}

export class Registry {
  readonly #engine: Engine;
  readonly #images: Images;
  readonly #settings: Settings;
  readonly #arch: string;
  /** Set if the engine's own would be wrong for the nodes. */
  readonly #platform: string | undefined;
  readonly #pushes = new Once<void>();
  readonly #keepers = new Once<KeeperImage>();
  readonly #ownGate = new Once<string | undefined>();
  readonly #limit = pLimit(PARALLEL_PUSHES);

  /** `arch` is the nodes'. */
  constructor(engine: Engine, images: Images, settings: Settings, arch: { nodes: string; engine: string }) {
    this.#engine = engine;
    this.#images = images;
    this.#settings = settings;
    this.#arch = arch.nodes;
    this.#platform = arch.nodes === arch.engine ? undefined : `linux/${arch.nodes}`;
  }

  async publish(source: ImageSource, environment: Environment, signal?: AbortSignal): Promise<Published> {
    const wanted = this.#platform ? { ...source, platform: source.platform ?? this.#platform } : source;
    const info = await this.#images.ensure(wanted, environment, signal);
    if (info.Architecture !== this.#arch) {
      const name = imageName(wanted, environment);
      throw new SetupError(`the image ${name} is for ${info.Architecture}, and the nodes are ${this.#arch}`);
    }
    const tag = pushedTag(info.Id);
    await this.#pushes.for(info.Id, () => this.#limit(() => this.#push(info.Id, tag, signal)));
    return { reference: `${this.#settings.registry}:${tag}`, info };
  }

  async gate(environment: Environment, signal?: AbortSignal): Promise<string> {
    const { ownNodeImage, PUBLIC_NODE_IMAGE } = await import("../docker/gate-image.ts");
    const own = this.#platform ? undefined : await this.#ownGate.for("", () => ownNodeImage(this.#engine));
    return (await this.publish({ image: own ?? PUBLIC_NODE_IMAGE }, environment, signal)).reference;
  }

  keeper(mounts: Mount[], environment: Environment, signal?: AbortSignal): Promise<KeeperImage> {
    return this.#keepers.for(JSON.stringify(mounts), async () => {
      const busybox = await this.publish({ image: this.#settings.busybox_image }, environment, signal);
      if (mounts.length === 0) return { reference: busybox.reference, copies: [] };
      const sources = mounts.map(({ source }) => realpathSync(source));
      const image = await this.#pack(busybox.info.Id, sources);
      const copies = mounts.map(({ target }, index) => {
        const source = sources[index] ?? "";
        const from = `/${SHELF}/${index}/${basename(source)}`;
        return statSync(source).isDirectory()
          ? { from: `${from}/.`, folder: target, name: "" }
          : { from, folder: posix.dirname(target), name: posix.basename(target) };
      });
      return { reference: (await this.publish({ image }, environment, signal)).reference, copies };
    });
  }

  /** Adds the files to BusyBox, unless the engine has that image already. */
  async #pack(busybox: string, sources: string[]): Promise<string> {
    const { docker } = this.#engine;
    const states = sources.map((source) => {
      const stats = statSync(source);
      return stats.isDirectory() ? fingerprint(source) : [source, stats.size, stats.mtimeMs];
    });
    const tag = hash("sha256", JSON.stringify([busybox, states])).slice(0, 32);
    const name = `${SHELF}:${tag}`;
    if (await docker.getImage(name).inspect().catch(unlessMissing)) return name;

    const { create } = await import("tar");
    const container = await docker.createContainer({ Image: busybox, Cmd: ["sh"], Labels: CACHE_LABELS });
    try {
      for (const [index, source] of sources.entries()) {
        const options = { cwd: dirname(source), prefix: `${SHELF}/${index}`, portable: true, strict: true };
        await container.putArchive(Readable.from(create(options, [`./${basename(source)}`])), { path: "/" });
      }
      await container.commit({ repo: SHELF, tag });
    } finally {
      await container.remove({ v: true });
    }
    return name;
  }

  async #push(id: string, tag: string, signal: AbortSignal | undefined): Promise<void> {
    const { registry } = this.#settings;
    const abort = orAfter(PUSH_TIMEOUT_MS, ...(signal ? [signal] : []));
    const push = (): Promise<void> => this.#images.push(id, registry, tag, abort);
    // A registry can fail one of two pushes that bring it the same layer at once.
    const again = (error: unknown): Promise<void> =>
      /HTTP status: 5/.test(messageOf(error)) ? push() : Promise.reject(error);
    await push()
      .catch(again)
      .catch((error: unknown) => {
        const [verdict = ""] = messageOf(error).split("\n");
        if (!/denied|unauthorized|no basic auth/i.test(verdict))
          throw new SandboxError(`cannot push to ${registry}: ${verdict}`);
        throw new SetupError(`cannot push to ${registry}: ${verdict}. Run "docker login ${registry.split("/")[0]}".`);
      });
  }
}
