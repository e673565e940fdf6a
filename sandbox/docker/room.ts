// How much an engine's machine can spare. Few storage drivers can cap a container's files, so they are watched instead.
import { statfs } from "node:fs/promises";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import pLimit, { type LimitFunction } from "p-limit";
import { MB, spareOf } from "../caps.ts";
import type { Caps } from "../types.ts";

const POLL_MS = 1_000;
/** The engine walks a container's files to measure them, and may spend one part in so many of its time on that. */
const REST_PER_WORK = 100;

export interface Room {
  spare: Partial<Caps>;
  /** Undefined if the engine's disk is not this machine's. */
  freeMb(): Promise<number | undefined>;
  /** Starts keep the engine's cores busy. More at once would end no sooner, and each would need a network of its own. */
  startInTurn: LimitFunction;
}

export async function roomOn(docker: Docker): Promise<Room> {
  const { Name, NCPU, MemTotal, DockerRootDir } = await docker.info();
  const freeMb = async (): Promise<number | undefined> => {
    const disk = Name === hostname() ? await statfs(DockerRootDir).catch(() => undefined) : undefined;
    return disk && (disk.bavail * disk.bsize) / MB;
  };
  return { spare: spareOf(MemTotal / MB, await freeMb()), freeMb, startInTurn: pLimit(NCPU + 1) };
}

/** Whether the files of the containers grew past the cap before `until`. */
export async function outgrows(
  containers: Docker.Container[],
  capMb: number,
  { freeMb }: Room,
  until: AbortSignal,
): Promise<boolean> {
  let [usedMb, freeThen, dueAt] = [0, await freeMb(), performance.now() + 2 * POLL_MS];
  while (await sleep(POLL_MS, true, { signal: until }).catch(() => false)) {
    const [free, start] = [await freeMb(), performance.now()];
    if (start < dueAt && usedMb + (freeThen ?? 0) - (free ?? 0) <= capMb) continue;
    usedMb = (await Promise.all(containers.map(writtenMb))).reduce((a, b) => a + b);
    if (usedMb > capMb) return true;
    freeThen = free;
    dueAt = start + (performance.now() - start) * REST_PER_WORK;
  }
  return false;
}

function writtenMb(container: Docker.Container): Promise<number> {
  return container.inspect({ size: true } as Docker.ContainerInspectOptions).then(
    (info) => ((info as { SizeRw?: number }).SizeRw ?? 0) / MB,
    () => 0,
  );
}
