// What one sandbox may take of its machine, so that an agent that takes all it can harms no other trial.
import type { Caps, Environment } from "./types.ts";

export const MB = 2 ** 20;
export const DEFAULT_CAPS: Caps = { processes: 8_192, memoryMb: 16_384, diskMb: 20_480 };

/** What one sandbox can have of a machine with this much memory, and this much free disk. */
export function spareOf(memoryMb: number, diskMb = Infinity): Partial<Caps> {
  return { memoryMb: memoryMb * 0.75, diskMb: Math.max(diskMb / 2, 1_024) };
}

/** `machine` lowers the defaults to what it can spare. What the grid or the task asks for is never lowered. */
export function capsOf(
  { memoryMb, storageMb = 0, grants }: Partial<Pick<Environment, "memoryMb" | "storageMb" | "grants">>,
  machine: Partial<Caps> = {},
): Caps {
  const capOn = (key: keyof Caps): number =>
    grants?.caps?.[key] ?? Math.floor(Math.min(DEFAULT_CAPS[key], machine[key] ?? Infinity));
  return {
    processes: capOn("processes"),
    memoryMb: memoryMb ?? capOn("memoryMb"),
    // Harbor does not enforce it on Docker, so tasks exist that need more than they state.
    diskMb: Math.max(storageMb, capOn("diskMb")),
  };
}
