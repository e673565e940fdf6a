import type { Mount, Platform } from "../sandbox/types.ts";
import type { Trial } from "./order.ts";

/** Gives what a trial mounts. */
export type Installer = (trial: Pick<Trial, "arm" | "task">, platform: Platform) => Promise<Mount[]>;

/** Installs each thing once for each platform that an image turns out to have. */
export function installer(report: (line: string) => void): Installer {
  const installs = new Map<string, Promise<Mount[]> | undefined>();
  return async ({ arm: { harness, profile }, task }, platform) => {
    const mounts = new Map<string, Mount>();
    for (const { id, adapter, version } of [harness, ...(harness.adapter.extras?.(profile, task) ?? [])]) {
      const key = `${id} ${version} ${platform.arch}`;
      if (!installs.has(key)) installs.set(key, adapter.install?.(version, platform, report));
      for (const mount of (await installs.get(key)) ?? []) mounts.set(mount.target, mount);
    }
    return [...mounts.values()];
  };
}
