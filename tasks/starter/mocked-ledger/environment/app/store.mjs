import { setImmediate as tick } from "node:timers/promises";

/** A remote store of text. `get` gives null for a missing key. */
export class Store {
  #texts;

  constructor(values) {
    this.#texts = new Map(Object.entries(values).map(([key, value]) => [key, String(value)]));
  }

  async get(key) {
    await tick();
    return this.#texts.get(key) ?? null;
  }

  /** Makes all the `[key, expected, value]` changes, or none if any key does not hold the expected text. Says which. */
  async swap(changes) {
    await tick();
    if (changes.some(([key, expected]) => this.#texts.get(key) !== expected)) return false;
    for (const [key, , value] of changes) this.#texts.set(key, String(value));
    return true;
  }
}
