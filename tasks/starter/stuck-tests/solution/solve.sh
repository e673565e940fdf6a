#!/bin/bash
cd /app
sed -i '/^  async use/,$d; s/^  waiting = .*/&\n  calls = new Set();/' pool.mjs
cat >>pool.mjs <<'END'
  async use(work) {
    if (this.closing) throw new Error("The pool is closed");
    const call = this.lend(work);
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }

  async lend(work) {
    if (this.free > 0) this.free--;
    else await new Promise((resolve) => this.waiting.push(resolve));
    let connection;
    try {
      connection = this.idle.pop() ?? (await this.open());
      return await work(connection);
    } finally {
      if (connection) this.idle.push(connection);
      if (this.waiting.length > 0) this.waiting.shift()();
      else this.free++;
    }
  }

  close() {
    this.closing ??= Promise.allSettled(this.calls).then(() => Promise.all(this.idle.map((idle) => idle.close())));
    return this.closing;
  }
}
END
