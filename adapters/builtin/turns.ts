import pLimit, { type LimitFunction } from "p-limit";

/** Starts jobs in the order given. Neighbours that are concurrent overlap, and any other runs alone. */
export class Turns {
  readonly #limit: LimitFunction;
  #all: Promise<unknown> = Promise.resolve();
  #lastAlone = this.#all;

  constructor(atOnce: number) {
    this.#limit = pLimit(atOnce);
  }

  /** A job that would have to wait for one that fails never starts. */
  add(isConcurrent: boolean, job: () => Promise<void>): void {
    const done = (isConcurrent ? this.#lastAlone : this.#all).then(() => this.#limit(job));
    this.#all = Promise.all([this.#all, done]);
    if (!isConcurrent) this.#lastAlone = done;
  }

  /** Rejects as soon as a job does. */
  finished(): Promise<unknown> {
    return this.#all;
  }
}
