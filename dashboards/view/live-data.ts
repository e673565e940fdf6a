import { hash } from "node:crypto";
import type { Folders } from "./folders.ts";

/** The run shares this machine, so reading it takes at most a fifth of the time. */
const REST_PER_WORK = 4;

/** The dashboard of runs that may be growing. It is read again only when a page asks, and some log has changed. */
export class LiveData {
  readonly #folders: Folders;
  readonly #read: () => Promise<unknown>;
  #latest: { version: string; json: Promise<string> } | undefined;
  #restsUntil = 0;

  constructor(folders: Folders, read: () => Promise<unknown>) {
    [this.#folders, this.#read] = [folders, read];
  }

  version(): string {
    if (this.#latest && performance.now() < this.#restsUntil) return this.#latest.version;
    return hash("sha256", this.#folders.stamp());
  }

  json(): Promise<string> {
    const version = this.version();
    if (this.#latest?.version !== version) this.#latest = { version, json: this.#timed() };
    return this.#latest.json;
  }

  async #timed(): Promise<string> {
    const start = performance.now();
    this.#restsUntil = Infinity;
    try {
      return JSON.stringify(await this.#read());
    } finally {
      this.#restsUntil = performance.now() + REST_PER_WORK * (performance.now() - start);
    }
  }
}
