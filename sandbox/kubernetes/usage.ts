// The kubelet measures a pod's files about once a minute, and an agent can fill a node in less. So the runner measures too.
// What is known of the node comes from the keeper, where the agent cannot forge it.
import { setTimeout as sleep } from "node:timers/promises";
import { capsOf, MB, spareOf } from "../caps.ts";
import { quote } from "../quote.ts";
import { MAIN, SandboxError } from "../types.ts";
import type { Usage } from "./overuse.ts";
import type { Pod } from "./pod.ts";
import { Probe } from "./probe.ts";
import { type Blueprint, BUSYBOX, containerName, KEEPER, MAIN_BUSYBOX, PIPES } from "./spec.ts";
import { diskVolumes, keeperPath } from "./volumes.ts";

const POLL_MS = 500;
const RECENT_POLLS = 10;
/** The files are measured each time that the node loses this share of its free disk, so an eviction finds a recent figure. */
const DISK_STEP = 1 / 16;

const NOW = `touch ${PIPES}; stat -c %z ${PIPES}`;
const NODE = `{ read _ total _; read _; read _ free _; } </proc/meminfo; echo $total $free; stat -f -c '%a %S %d' /`;
/** What the kernel cannot take back, under either version of control groups. */
const OWN_MEMORY = `$box cat /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory/memory.stat | $box awk '/^(anon|rss|shmem|kernel) / { sum += $2 } END { print sum }'`;

/** Prints the bytes and the number of the files that are not the image's. Unlike the time of modification, that of change cannot be set back. */
const written = (folders: string[], since: string): string =>
  `$box find ${quote(...folders)} -xdev -exec $box stat -c '%b %h %i %z' {} + | $box awk -v since=${quote(since)} '$4 " " $5 > since && ($2 == 1 || !seen[$3]++) { sum += $1; count++ } END { print sum * 512, count + 0 }'`;

/** Follows what a pod takes of its node, and what that has left. */
export class UsageWatch {
  readonly #environment: Blueprint["environment"];
  readonly #keeper: Probe;
  readonly #main: Probe;
  /** Each with the folders that it measures. */
  readonly #writers: [Probe, string[]][];
  readonly #usage: Usage = { nodeMemoryMb: 0, freeMemoryMb: [], firstFreeDiskMb: 0, firstFreeInodes: 0 };
  #free = { mb: 0, inodes: 0 };
  #since = "";

  constructor(pod: Pod, { environment, compose }: Blueprint) {
    this.#environment = environment;
    this.#keeper = new Probe(pod, KEEPER, "busybox");
    this.#main = new Probe(pod, MAIN, MAIN_BUSYBOX);
    this.#writers = [[this.#main, ["/"]]];
    if (!compose) return;
    for (const name of Object.keys(compose.project.services).filter((name) => name !== MAIN)) {
      this.#writers.push([new Probe(pod, containerName(compose.project, name), BUSYBOX), ["/"]]);
    }
    const volumes = diskVolumes(compose).map(keeperPath);
    if (volumes.length > 0) this.#writers.push([new Probe(pod, KEEPER, "busybox"), volumes]);
  }

  get usage(): Usage {
    return { ...this.#usage };
  }

  /** Known once `begin` has resolved. */
  get capMb(): number {
    return capsOf(this.#environment, spareOf(Infinity, this.#usage.firstFreeDiskMb)).diskMb;
  }

  /** For when every container runs, and none of the task's programs. */
  async begin(): Promise<void> {
    const [day, time] = await this.#keeper.ask(NOW);
    await this.#readNode();
    if (!time || !this.#usage.nodeMemoryMb) throw new SandboxError("cannot measure the pod's node");
    this.#since = `${day} ${time}`;
    this.#usage.firstFreeDiskMb = this.#free.mb;
    this.#usage.firstFreeInodes = this.#free.inodes;
  }

  /** Watches until the pod's files pass their cap, or else `until`. */
  async isOutgrown(until: AbortSignal): Promise<boolean> {
    const tick = (ms = POLL_MS): Promise<boolean> => sleep(ms, true, { signal: until }).catch(() => false);
    // Apart from the rest, which the agent can hold up.
    void (async (): Promise<void> => {
      while (await tick()) await this.#readNode();
    })();

    await this.#main.open();
    // The most that the node has had free since the files were measured.
    let most = { mb: this.#usage.firstFreeDiskMb, inodes: this.#usage.firstFreeInodes };
    let restUntil = 0;
    while (await tick()) {
      const { nodeMemoryMb, freeMemoryMb, diskMb = 0 } = this.#usage;
      // Until then no pod can have half, and the node is far from short.
      if (Math.min(...freeMemoryMb) < nodeMemoryMb / 2) await this.#readMemory();
      else await this.#main.open();

      const [free, start] = [this.#free, performance.now()];
      most = { mb: Math.max(most.mb, free.mb), inodes: Math.max(most.inodes, free.inodes) };
      const isDue =
        most.mb - free.mb > Math.min(most.mb * DISK_STEP, this.capMb - diskMb) ||
        most.inodes - free.inodes > most.inodes * DISK_STEP;
      if (!isDue || start < restUntil) continue;
      if (await this.#readDisk()) most = free;
      if ((this.#usage.diskMb ?? 0) > this.capMb) return true;
      restUntil = 2 * performance.now() - start;
    }
    return false;
  }

  async #readNode(): Promise<void> {
    const [totalKb, freeKb, blocks = 0, blockSize, inodes = 0] = (await this.#keeper.ask(NODE)).map(Number);
    if (!totalKb || freeKb === undefined) return;
    this.#usage.nodeMemoryMb = totalKb / 1024;
    this.#usage.freeMemoryMb = [...this.#usage.freeMemoryMb, freeKb / 1024].slice(-RECENT_POLLS);
    if (blockSize) this.#free = { mb: (blocks * blockSize) / MB, inodes };
  }

  async #readMemory(): Promise<void> {
    const memoryMb = Number((await this.#main.ask(OWN_MEMORY))[0]) / MB;
    if (!(memoryMb >= 0)) return;
    this.#usage.growthMb = memoryMb - (this.#usage.memoryMb ?? memoryMb);
    this.#usage.memoryMb = memoryMb;
  }

  /** False unless every container answered. */
  async #readDisk(): Promise<boolean> {
    const answers = await Promise.all(
      this.#writers.map(([probe, folders]) => probe.ask(written(folders, this.#since))),
    );
    const counts = answers
      .map((words) => words.map(Number))
      .filter((it) => it.length === 2 && it.every(Number.isFinite));
    const isWhole = counts.length === answers.length;
    const sumOf = (column: number): number => counts.reduce((sum, it) => sum + (it[column] ?? 0), 0);
    if (isWhole || sumOf(0) / MB > (this.#usage.diskMb ?? 0)) {
      Object.assign(this.#usage, { diskMb: sumOf(0) / MB, files: sumOf(1) });
    }
    return isWhole;
  }
}
