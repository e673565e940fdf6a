import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import type { Environment, Sandbox } from "../../sandbox/types.ts";
import { listNames, readSmallFiles, START_MARK } from "./scan.ts";

/** Trials come task by task, so a few are enough. */
const listings = new LRUCache<string, Promise<Baseline | undefined>>({ max: 16 });

/** What a sandbox holds before its agent starts. */
export class Baseline {
  /** Small files of the work directory. */
  readonly contents: Map<string, Buffer>;
  /** One string for each folder, since an image can have a million files. */
  readonly #folders = new Map<string, string>();

  constructor(names: string[], contents: Map<string, Buffer>) {
    this.contents = contents;
    const lists = new Map<string, string[]>();
    for (const line of names) {
      const folder = posix.dirname(line.slice(line.indexOf(" ") + 1));
      if (!lists.get(folder)?.push(line)) lists.set(folder, [line]);
    }
    for (const [folder, lines] of lists) this.#folders.set(folder, lines.join("\0"));
  }

  /** The signature of each thing in a folder, by its path. */
  childrenOf(folder: string): Map<string, string> {
    const lines = this.#folders.get(folder)?.split("\0") ?? [];
    return new Map(lines.map((line) => [line.slice(line.indexOf(" ") + 1), line.slice(0, line.indexOf(" "))]));
  }
}

/** Marks the time from which changes count. The files are listed once for all sandboxes of an environment. */
export async function takeBaseline(
  sandbox: Sandbox,
  environment: Environment,
  provider: string,
): Promise<Baseline | undefined> {
  const { contextHash, image, env } = environment;
  const key = JSON.stringify([provider, contextHash, image, env, sandbox.workdir]);
  // The listing may still be under way in another sandbox, whose faults are not this one's.
  const shared = listings.get(key);
  let baseline = shared && (await shared.catch(() => undefined));
  if (!baseline) {
    const own = listBaseline(sandbox);
    listings.set(key, own);
    baseline = await own;
  }
  await sandbox.upload([{ type: "file", path: START_MARK, mode: 0o644, content: Buffer.alloc(0) }]);
  return baseline;
}

async function listBaseline(sandbox: Sandbox): Promise<Baseline | undefined> {
  const { workdir } = sandbox;
  const [names, contents] = await Promise.all([
    listNames(sandbox),
    workdir === "/" ? new Map() : readSmallFiles(sandbox, workdir),
  ]);
  return names && new Baseline(names, contents);
}
