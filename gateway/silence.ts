// Tells a provider that hangs from a model that thinks: the first is silent to everyone, and for far longer than before.
import { runningNow } from "../support/running-time.ts";

const SHORTEST_MS = 10_000;
const TIMES_THE_SLOWEST = 3;
const WITNESSES = 2;

export class Silence {
  /** When each trial first sent a request, since the model last gave any output. */
  readonly #waitingSince = new Map<string, number>();
  #slowestStartMs = 0;

  sent(trial: string): void {
    if (!this.#waitingSince.has(trial)) this.#waitingSince.set(trial, runningNow());
  }

  /** `afterMs` is how long that request had been without output. */
  heard(afterMs: number): void {
    this.#slowestStartMs = Math.max(this.#slowestStartMs, afterMs);
    if (this.#waitingSince.size > 0) this.#waitingSince.clear();
  }

  /** Whether a request that had no output for this long met an outage. */
  explains(silentMs: number): boolean {
    const unusualMs = Math.max(SHORTEST_MS, TIMES_THE_SLOWEST * this.#slowestStartMs);
    const now = runningNow();
    const witnesses = [...this.#waitingSince.values()].filter((since) => now - since >= unusualMs);
    return silentMs >= unusualMs && witnesses.length >= WITNESSES;
  }
}
