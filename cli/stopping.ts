import { EXIT } from "./exit-codes.ts";
import { printNote } from "./print.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Lets Ctrl-C end `work` in good order, and sets the exit code. A second one ends the process at once. */
export async function untilStopped<Result>(work: (interrupt: AbortSignal) => Promise<Result>): Promise<Result> {
  const interrupt = new AbortController();
  // Sandboxes end by themselves when their channel closes.
  const stop = (): void => (interrupt.signal.aborted ? process.exit(EXIT.interrupted) : interrupt.abort());
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    return await work(interrupt.signal);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    if (interrupt.signal.aborted) process.exitCode = EXIT.interrupted;
  }
}

/** For work that writes all or nothing, which being ended outright would leave half done. Undefined once stopped. */
export function wholeOrNothing<Result>(work: (interrupt: AbortSignal) => Promise<Result>): Promise<Result | undefined> {
  return untilStopped((interrupt) =>
    work(interrupt).catch((error) => {
      if (!interrupt.aborted) throw error;
      printNote("Stopped. Nothing was written.");
      return undefined;
    }),
  );
}
