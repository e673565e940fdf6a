// The folders of the cache that a harness needs mounted.
import { existsSync } from "node:fs";
import type { Platform } from "../../sandbox/types.ts";
import type { Adapter } from "../types.ts";
import { type CacheEntry, ensure, HARNESS_MOUNT } from "./cache.ts";
import { NODE_MOUNT, nodeRuntime } from "./node.ts";
import { type NpmHarness, npmPackage } from "./npm.ts";
import { type PypiHarness, pypiPackage } from "./pypi.ts";
import { PYTHON_MOUNT, pythonRuntime } from "./python.ts";
import { RIPGREP_MOUNT, ripgrep } from "./ripgrep.ts";

export interface Packaged extends NpmHarness, PypiHarness {
  /** Where `package` is published. Default: npm. */
  registry?: "npm" | "pypi";
  needsRipgrep?: boolean;
}

/** A folder of the cache, and where a sandbox sees it. */
export interface Part {
  entry: CacheEntry;
  target: string;
}

export function packageParts(harness: Packaged, version: string, platform: Platform): Part[] {
  if (harness.registry !== "pypi") {
    const search = harness.needsRipgrep ? [{ entry: ripgrep(platform), target: RIPGREP_MOUNT }] : [];
    return [{ entry: npmPackage(harness, version, platform), target: HARNESS_MOUNT }, nodePart(platform), ...search];
  }
  return [
    { entry: pypiPackage(harness, version, platform), target: HARNESS_MOUNT },
    { entry: pythonRuntime(platform), target: PYTHON_MOUNT },
    nodePart(platform),
  ];
}

/** The relay to the gateway runs on it, whatever the harness does. */
export function nodePart(platform: Platform): Part {
  return { entry: nodeRuntime(platform), target: NODE_MOUNT };
}

export function installing(
  parts: (version: string, platform: Platform) => Part[],
): Required<Pick<Adapter, "install" | "isInstalled">> {
  return {
    async install(version, platform, report) {
      const needed = parts(version, platform);
      for (const { entry } of needed) await ensure(entry, report);
      return needed.map(({ entry, target }) => ({ source: entry.dir, target }));
    },
    isInstalled: (version, platform) => parts(version, platform).every(({ entry }) => existsSync(entry.dir)),
  };
}
