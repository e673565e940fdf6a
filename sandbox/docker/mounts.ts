// Shows host folders to containers: as they are where the engine can see them, and otherwise as a copy in a volume.
import { createHash, randomBytes } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import type Docker from "dockerode";
import { Once } from "../once.ts";
import type { Mount } from "../types.ts";
import { CACHE_LABELS, TRIAL_LABELS } from "./engine.ts";

type Source = Pick<Docker.MountSettings, "Type" | "Source" | "VolumeOptions">;

const PLACE = "/harnessgrid-cache";
/** Volumes cannot be renamed, so an empty one with this suffix says that its namesake is filled. */
const WHOLE = "-whole";

export class Mounts {
  readonly #docker: Docker;
  readonly #sources = new Once<Source>();

  constructor(docker: Docker) {
    this.#docker = docker;
  }

  /** `image` is any that the engine has. Nothing in it is run. */
  settingsFor(mounts: Mount[], image: string): Promise<Docker.MountSettings[]> {
    const settings = async ({ source: dir, target }: Mount): Promise<Docker.MountSettings> => {
      const source = await this.#sources.for(dir, () => this.#share(dir, image));
      return { ...source, Target: target, ReadOnly: true };
    };
    return Promise.all(mounts.map(settings));
  }

  async #share(dir: string, image: string): Promise<Source> {
    const bind: Source = { Type: "bind", Source: dir };
    // Another machine may hold something else at the same path. A socket, too, may lead to one, which then refuses.
    const isRemote = /^(tcp|https?|ssh):/.test(process.env.DOCKER_HOST ?? "");
    const canBind =
      !isRemote &&
      (await this.#withContainer(image, bind, async () => {}).then(
        () => true,
        () => false,
      ));
    return canBind ? bind : this.#copy(dir, image);
  }

  /** Runners that race each fill a volume of their own, so none writes to one that a trial reads. */
  async #copy(dir: string, image: string): Promise<Source> {
    const prefix = `harnessgrid-${fingerprint(dir)}-`;
    const { Volumes } = await this.#docker.listVolumes({ filters: { name: [prefix] } });
    const names = (Volumes ?? []).map(({ Name }) => Name);
    const filled = names.find((name) => names.includes(name + WHOLE));
    if (filled) return volume(filled);

    const name = prefix + randomBytes(4).toString("hex");
    const { create } = await import("tar");
    await this.#docker.createVolume({ Name: name, Labels: CACHE_LABELS });
    try {
      const archive = Readable.from(create({ cwd: dir, portable: true, strict: true }, ["."]));
      await this.#withContainer(image, volume(name), (container) => container.putArchive(archive, { path: PLACE }));
    } catch (error) {
      await this.#docker.getVolume(name).remove();
      throw error;
    }
    await this.#docker.createVolume({ Name: name + WHOLE, Labels: CACHE_LABELS });
    return volume(name);
  }

  async #withContainer(
    image: string,
    source: Source,
    use: (container: Docker.Container) => Promise<unknown>,
  ): Promise<void> {
    const container = await this.#docker.createContainer({
      Image: image,
      Entrypoint: ["true"],
      Labels: TRIAL_LABELS,
      HostConfig: { NetworkMode: "none", Mounts: [{ ...source, Target: PLACE }] },
    });
    await use(container).finally(() => container.remove({ v: true }));
  }
}

function volume(name: string): Source {
  return { Type: "volume", Source: name, VolumeOptions: { NoCopy: true } as Source["VolumeOptions"] & object };
}

/** Changes when any file under the folder does. */
export function fingerprint(dir: string): string {
  const hash = createHash("sha256").update(dir);
  for (const entry of readdirSync(dir, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const { size, mode, mtimeMs } = lstatSync(path);
    hash.update(`${path}\0${size} ${mode} ${mtimeMs}\0`);
  }
  return hash.digest("hex").slice(0, 16);
}
