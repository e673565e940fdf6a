// A pod's limits are set before its node is known, so the default caps can be more than that node has. It then evicts
// the pod as it would any other, and only the amounts show whether the agent took what no sandbox may.
import { capsOf, MB, spareOf } from "../caps.ts";
import type { Fate } from "../supervised.ts";
import { type Environment, MAIN } from "../types.ts";
import { PIPES } from "./spec.ts";

/** For the keeper. Prints the node's memory in KiB, and the free blocks of its disk with their size. */
export const MEASURE_ROOM = `echo room $(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo) $(stat -f -c '%a %S' ${PIPES})`;

const USE = new RegExp(`Container ${MAIN} was using (\\d+)([KMGT]i)?, .*? consumption of (memory|ephemeral-storage)`);
const UNITS = [undefined, "Ki", "Mi", "Gi", "Ti"];

/** Set if the kubelet's `eviction` message shows more use than Docker would have allowed on a machine with this `room`. */
export function overuseOf(eviction: string, room: string, environment: Environment): Fate | undefined {
  const [, amount, unit, resource] = USE.exec(eviction) ?? [];
  const [memoryKb, blocks = 0, blockSize = 0] = /room (\d+) (\d+) (\d+)/.exec(room)?.slice(1).map(Number) ?? [];
  if (!amount || !memoryKb) return undefined;
  const usedMb = (Number(amount) * 1024 ** UNITS.indexOf(unit)) / MB;
  const { memoryMb, diskMb } = capsOf(environment, spareOf(memoryKb / 1024, (blocks * blockSize) / MB));
  if (resource === "memory") return usedMb > memoryMb ? "out-of-memory" : undefined;
  return usedMb > diskMb ? "out-of-disk" : undefined;
}
