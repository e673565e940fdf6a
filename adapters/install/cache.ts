import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { InputError, messageOf } from "../../support/errors.ts";
import { cachePath } from "../../support/package-path.ts";
import { runTool } from "./tool.ts";

const ABANDONED_AFTER_MS = 24 * 3600_000;

/** Where a sandbox sees the harness's own entry. */
export const HARNESS_MOUNT = "/opt/harnessgrid/harness";

export type Report = (line: string) => void;

/** A folder of the cache. It is whole or absent, and never changes once it is there. */
export interface CacheEntry {
  /** What it holds, for messages. */
  title: string;
  dir: string;
  /** What to try when `fill` fails. */
  advice: string;
  /** Makes the folder `dir`, whose parent is empty and free for temporary files. */
  fill(dir: string, report: Report): Promise<void>;
}

/** Fills the entry unless it is there. Processes that race each build their own copy, and the first to finish wins. */
export async function ensure(entry: CacheEntry, report: Report): Promise<void> {
  if (existsSync(entry.dir)) return;
  const staging = await makeStaging();
  report(`Installing ${entry.title}`);
  try {
    const built = join(staging, "entry");
    await entry.fill(built, report);
    // Any user of any image must be able to read it, whatever the umask was.
    await runTool("chmod", ["-R", "a+rX", built]);
    await mkdir(dirname(entry.dir), { recursive: true });
    await rename(built, entry.dir);
  } catch (error) {
    if (existsSync(entry.dir)) return;
    throw new InputError(`cannot install ${entry.title}: ${messageOf(error)}\n${entry.advice}`);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** Also removes what killed installs left behind. */
async function makeStaging(): Promise<string> {
  const root = cachePath("installing");
  try {
    await mkdir(root, { recursive: true });
    for (const name of await readdir(root)) {
      const found = await stat(join(root, name)).catch(() => undefined);
      if (found && Date.now() - found.mtimeMs > ABANDONED_AFTER_MS) {
        await rm(join(root, name), { recursive: true, force: true });
      }
    }
    return await mkdtemp(join(root, "part-"));
  } catch (error) {
    throw new InputError(`cannot write the cache: ${messageOf(error)}. Set HARNESSGRID_CACHE to a writable folder.`);
  }
}

export function sha256(data: string | Buffer): string {
  return hash("sha256", data);
}
