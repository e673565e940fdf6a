/** Work that is done once for each key. What fails is tried again for the next attempt, unless `isFinal` says otherwise. */
export class Once<Result> {
  readonly #results = new Map<string, Promise<Result>>();

  for(key: string, work: () => Promise<Result>, isFinal?: (error: unknown) => boolean): Promise<Result> {
    const known = this.#results.get(key);
    if (known) return known;
    const result = work();
    this.#results.set(key, result);
    result.catch((error) => isFinal?.(error) || this.#results.delete(key));
    return result;
  }
}
