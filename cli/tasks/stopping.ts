import { EXIT } from "../exit-codes.ts";
import { STOP_SIGNALS } from "../run-grid.ts";

/** Lets Ctrl-C end `work` in good order, and sets the exit code. A second one ends the process at once. */
export async function untilStopped(work: (interrupt: AbortSignal) => Promise<void>): Promise<void> {
  const interrupt = new AbortController();
  const stop = (): void => (interrupt.signal.aborted ? process.exit(EXIT.interrupted) : interrupt.abort());
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    await work(interrupt.signal);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
  if (interrupt.signal.aborted) process.exitCode = EXIT.interrupted;
}
