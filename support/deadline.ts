/** Aborts after a time, or with the first of the signals. */
export function orAfter(timeoutMs: number, ...signals: AbortSignal[]): AbortSignal {
  const timeout = AbortSignal.timeout(timeoutMs);
  // Node 20 collects a timeout that only `any` refers to, and it then never fires. A listener keeps it.
  timeout.addEventListener("abort", () => {});
  return AbortSignal.any([timeout, ...signals]);
}
