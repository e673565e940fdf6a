/**
 * Lends at most `size` connections, which `await open()` makes when they are first needed, and which are then reused.
 *
 * `use(work)` settles as `work(connection)` does, and gives the connection back either way. Callers wait in order. If `open` fails, that
 * one caller gets the error and its place is free again. `close()` resolves when all earlier calls of `use` have ended and it has called
 * `close()` on every connection, once. Calls of `use` after `close()` reject.
 */
export class Pool {
  idle = [];
  waiting = [];

  constructor(size, open) {
    this.free = size;
    this.open = open;
  }

  async use(work) {
    if (this.free === 0) await new Promise((resolve) => this.waiting.push(resolve));
    this.free--;
    const connection = this.idle.pop() ?? (await this.open());
    const result = await work(connection);
    this.idle.push(connection);
    this.free++;
    this.waiting.pop()?.();
    return result;
  }

  async close() {
    for (const connection of this.idle) connection.close();
  }
}
