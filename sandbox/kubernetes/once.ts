/** Work that is done once for each key. What fails is tried again for the next attempt. */
export class Once<Result> {
  readonly #results = new Map<string, Promise<Result>>();

  for(key: string, work: () => Promise<Result>): Promise<Result> {
    const result = this.#results.get(key) ?? work();
    this.#results.set(key, result);
    result.catch(() => this.#results.delete(key));
    return result;
  }
}
