import { runningNow } from "./running-time.ts";

/** Longer timers overflow and fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const SHORTEST_RECHECK_MS = 10;

/** The time of one phase of a trial, less the time that `pausedMs` says was not its own. */
export class Clock {
  readonly #start = runningNow();
  readonly #expired = new AbortController();
  readonly #pausedMs: () => number;
  #timer: NodeJS.Timeout | undefined;

  constructor(limitMs = Infinity, pausedMs: () => number = () => 0) {
    this.#pausedMs = pausedMs;
    this.#check(limitMs);
  }

  get expired(): AbortSignal {
    return this.#expired.signal;
  }

  get elapsedMs(): number {
    return Math.max(0, Math.round(runningNow() - this.#start - this.#pausedMs()));
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #check(limitMs: number): void {
    const leftMs = limitMs - this.elapsedMs;
    if (leftMs <= 0) this.#expired.abort();
    else if (leftMs < Infinity) {
      const delay = Math.min(Math.max(leftMs, SHORTEST_RECHECK_MS), LONGEST_TIMER_MS);
      this.#timer = setTimeout(() => this.#check(limitMs), delay);
    }
  }
}
