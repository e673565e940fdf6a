// A node that runs short ends the guilty and the innocent alike. Only the amounts show which a pod was.
import { capsOf, MB, spareOf } from "../caps.ts";
import { type Environment, MAIN } from "../types.ts";
import type { End } from "./status.ts";

/** As last measured. */
export interface Usage {
  nodeMemoryMb: number;
  /** The node's, over the last few seconds. */
  freeMemoryMb: number[];
  /** The node's, when the pod began. */
  firstFreeDiskMb: number;
  firstFreeInodes: number;
  /** What `main` held, and by how much that had grown since the measure before. */
  memoryMb?: number;
  growthMb?: number;
  /** What the pod's containers wrote. */
  diskMb?: number;
  files?: number;
}

/** A node keeps up to this share of its memory from its pods, so theirs can run out while it has that much free. */
const RESERVED = 1 / 4;
const NEARLY = 0.9;
/** Honest work can make this many, as when it installs packages. */
const MANY_FILES = 250_000;

const SHORTAGE = /The node was low on resource: ([\w-]+)\. (?:Threshold quantity: (\w+),)?/;
const MAIN_USE = new RegExp(`Container ${MAIN} was using (\\w+),`);

/** Corrects what a pod's status says of its end. */
export function withOveruse(end: End, usage: Usage, environment: Partial<Environment>): End {
  const { nodeMemoryMb, freeMemoryMb, memoryMb = 0, growthMb = 0, diskMb = 0, files = 0 } = usage;
  // A default limit can be more than the node has. No two pods can each have half.
  const mostMemoryMb = capsOf(environment, { memoryMb: nodeMemoryMb / 2 }).memoryMb;
  if (end.fate === "out-of-memory") {
    // The last measure is a moment old, and the next may have been lost with the container.
    const lastMb = memoryMb + 2 * Math.max(growthMb, 0);
    const isNodes = Math.min(...freeMemoryMb) < nodeMemoryMb * RESERVED && lastMb < mostMemoryMb * NEARLY;
    return isNodes ? { reason: "its node ran out of memory" } : end;
  }

  const [, resource, threshold] = SHORTAGE.exec(end.reason ?? "") ?? [];
  // The kubelet names a container only if it was past its request when last measured.
  const namedMb = amountOf(MAIN_USE.exec(end.reason ?? "")?.[1]) / MB;
  if (resource === "memory" && Math.max(namedMb, memoryMb) > mostMemoryMb) return { ...end, fate: "out-of-memory" };
  // What the kubelet keeps free was never the pod's to take.
  const kept = amountOf(threshold);
  const mostDiskMb = capsOf(environment, spareOf(nodeMemoryMb, usage.firstFreeDiskMb - kept / MB)).diskMb;
  const isOver =
    (resource === "ephemeral-storage" && Math.max(namedMb, diskMb) > mostDiskMb) ||
    (resource === "inodes" && files > Math.max((usage.firstFreeInodes - kept) / 2, MANY_FILES));
  return isOver ? { ...end, fate: "out-of-disk" } : end;
}

/** Of a quantity as Kubernetes prints it, such as `512Mi` or `2G`. */
function amountOf(quantity = ""): number {
  const [, amount = 0, prefix = " ", binary] = /^(\d+)(?:([kKMGTP])(i)?)?$/.exec(quantity) ?? [];
  return Number(amount) * (binary ? 1024 : 1000) ** " KMGTP".indexOf(prefix.toUpperCase());
}
