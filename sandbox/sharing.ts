/** Devices that a sandbox has until it releases them. Others may have the same ones. */
export interface Lease<Id> {
  ids: Id[];
  release(): void;
}

/** Shares devices, such as cores or GPUs, out among sandboxes. */
export class Sharing<Id> {
  readonly #load = new Map<Id, number>();

  /** The least busy of the candidates, and among equals the earliest. */
  lease(candidates: Id[], count: number): Lease<Id> {
    const loadOf = (id: Id): number => this.#load.get(id) ?? 0;
    const ids = candidates.toSorted((a, b) => loadOf(a) - loadOf(b)).slice(0, count);
    const add = (change: number): void => {
      for (const id of ids) this.#load.set(id, loadOf(id) + change);
    };
    add(1);
    return { ids, release: () => add(-1) };
  }
}
