// Control groups need root or a delegation that users lack, so `local` holds a sandbox to its memory by watching it.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const MEMORY_POLL_MS = 200;
/** How fast a sandbox is taken to fill memory at most. */
const FASTEST_MB_PER_MS = 8;
const REST_PER_WORK = 5;

/**
 * Names the largest processes whenever all of them together hold more than the limit, as the kernel would.
 * An rlimit will not do: it counts the address space that runtimes reserve and never touch.
 */
export async function watchMemory(
  procDir: string,
  limitMb: number,
  onExcess: (pids: number[]) => void,
  until: AbortSignal,
): Promise<void> {
  let waitMs = MEMORY_POLL_MS;
  while (await sleep(waitMs, true, { signal: until }).catch(() => false)) {
    const start = performance.now();
    // The cheap figure counts pages shared after a fork once per process, so the exact one confirms it.
    const leftMb = limitMb - totalOf(usageIn(procDir, "status", /^Rss(?:Anon|Shmem):\s*(\d+)/gm));
    const kept = leftMb < 0 ? usageIn(procDir, "smaps_rollup", /^Pss_(?:Anon|Shmem):\s*(\d+)/gm) : [];
    let excessMb = totalOf(kept) - limitMb;
    const largest: number[] = [];
    for (const { pid, mb } of kept.sort((a, b) => b.mb - a.mb)) {
      if (excessMb > 0) largest.push(pid);
      excessMb -= mb;
    }
    if (largest.length > 0) onExcess(largest);
    // Neither many sandboxes nor one with thousands of processes may keep the runner busy.
    waitMs = Math.max(MEMORY_POLL_MS, leftMb / FASTEST_MB_PER_MS, (performance.now() - start) * REST_PER_WORK);
  }
}

function usageIn(procDir: string, file: string, kilobytes: RegExp): { pid: number; mb: number }[] {
  const pids = unlessGone(() => readdirSync(procDir), []).filter((name) => /^\d+$/.test(name) && name !== "1");
  return pids.map((pid) => {
    const text = unlessGone(() => readFileSync(`${procDir}/${pid}/${file}`, "latin1"), "");
    return { pid: Number(pid), mb: [...text.matchAll(kilobytes)].reduce((sum, [, kb]) => sum + Number(kb) / 1024, 0) };
  });
}

function totalOf(processes: { mb: number }[]): number {
  return processes.reduce((sum, { mb }) => sum + mb, 0);
}

/** A process may end between any two reads. */
function unlessGone<Value>(read: () => Value, fallback: Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}
