import type { V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import type { ComposeService, Project } from "../compose/model.ts";
import type { Storage } from "../compose/storage.ts";

export interface Compose {
  project: Project;
  storage: Storage;
}

/** Where the keeper has a volume, by its name in the compose file. */
export function keeperPath(volume: string): string {
  return `/volumes/${volume}`;
}

/** The names of the task's volumes that take room on the node's disk. */
export function diskVolumes({ project, storage }: Compose): string[] {
  const mounted = [...storage.mounts.values()]
    .flat()
    .flatMap(({ type, source }) => (type === "volume" && source) || []);
  return [...new Set([...storage.folders.keys(), ...mounted])].filter((name) => !isInMemory(project, name));
}

export function isInMemory({ volumes }: Project, name: string): boolean {
  return volumes?.[name]?.driver_opts?.type === "tmpfs";
}

/** The pod's volumes. Ours have keys with a slash, which a compose file's cannot have. */
export class Volumes {
  readonly #byKey = new Map<string, V1Volume>();

  get all(): V1Volume[] {
    return [...this.#byKey.values()];
  }

  mount(key: string, mountPath: string, readOnly = false, inMemory = false): V1VolumeMount {
    const volume = this.#byKey.get(key) ?? {
      name: `v${this.#byKey.size}`,
      emptyDir: inMemory ? { medium: "Memory" } : {},
    };
    this.#byKey.set(key, volume);
    return { name: volume.name, mountPath, readOnly };
  }

  ofNode(path: string, mountPath: string): V1VolumeMount {
    this.#byKey.set("/node", { name: "node", hostPath: { path, type: "DirectoryOrCreate" } });
    return { name: "node", mountPath };
  }

  ofService(name: string, service: ComposeService, compose: Compose | undefined): V1VolumeMount[] {
    const inMemory = (path: string): V1VolumeMount => this.mount(`/memory/${name}${path}`, path, false, true);
    const paths = [(service.tmpfs as string[] | string | undefined) ?? []].flat().map((it) => it.replace(/:.*/, ""));
    const mounts = (compose?.storage.mounts.get(name) ?? []).flatMap(({ type, source, target, read_only }) => {
      if (type === "tmpfs") return [inMemory(target)];
      // A volume with no name is one container's own, as its files are anyway.
      return source && compose ? [this.mount(source, target, read_only, isInMemory(compose.project, source))] : [];
    });
    return [...[...paths, ...(service.shm_size ? ["/dev/shm"] : [])].map(inMemory), ...mounts];
  }
}
