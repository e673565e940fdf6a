const BEAT_MS = 500;
/** A longer gap between two beats means that the process was stopped. */
const STALL_MS = 3_000;

let lastAt: number | undefined;
let stalledMs = 0;

/**
 * As `performance.now`, but it stands still while this process does, as after Ctrl-Z. No request is served then, so that
 * time is no agent's. A listener for SIGCONT would hear of it only after the timers that it made late.
 */
export function runningNow(): number {
  const now = performance.now();
  if (lastAt === undefined) setInterval(runningNow, BEAT_MS).unref();
  else if (now - lastAt > STALL_MS) stalledMs += now - lastAt - BEAT_MS;
  lastAt = now;
  return now - stalledMs;
}
