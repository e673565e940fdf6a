// V8 collects its whole heap each time some tens of megabytes of buffers have come and gone, which took nearly half of
// the gateway's time for large requests. So their memory is used again.

/** A smaller body is left to the collector. */
const LEAST_BYTES = 2 ** 16;
const MOST_SPARE_BYTES = 2 ** 25;

/** For all sessions, latest first. */
let spares: ArrayBuffer[] = [];

/** The bodies of one request: as it came, and as it was sent. */
export interface Loan {
  concat(pieces: Buffer[]): Buffer;
  /** Call it only when the request is done with them, and no socket can still be sending one. It need not be called. */
  giveBack(): void;
}

/** The memory of one session's request bodies. */
export class BodyMemory {
  readonly #remembered: () => (Buffer | undefined)[];
  #givenBack: Buffer<ArrayBuffer>[] = [];

  /** `remembered` lists the bodies that later requests will be compared with. They stay as they are. */
  constructor(remembered: () => (Buffer | undefined)[]) {
    this.#remembered = remembered;
  }

  loan(): Loan {
    const bodies: Buffer<ArrayBuffer>[] = [];
    return {
      concat(pieces) {
        const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
        if (size < LEAST_BYTES) return Buffer.concat(pieces, size);
        const body = Buffer.from(memoryFor(size), 0, size);
        let at = 0;
        for (const piece of pieces) at += piece.copy(body, at);
        bodies.push(body);
        return body;
      },
      giveBack: () => this.#reclaim([...this.#givenBack, ...bodies.splice(0)]),
    };
  }

  #reclaim(bodies: Buffer<ArrayBuffer>[]): void {
    if (bodies.length === 0) return;
    const remembered = new Set(this.#remembered());
    this.#givenBack = bodies.filter((body) => remembered.has(body));
    // The transfer empties every view of the old body, so one that was overlooked can never show another's bytes.
    const freed = bodies.filter((body) => !remembered.has(body)).map(({ buffer }) => buffer);
    let total = 0;
    spares = [...structuredClone(freed, { transfer: freed }), ...spares].filter(({ byteLength }) => {
      total += byteLength;
      return total <= MOST_SPARE_BYTES;
    });
  }
}

/** New memory has room for a conversation to grow. */
function memoryFor(size: number): ArrayBuffer {
  const index = spares.findIndex(({ byteLength }) => byteLength >= size && byteLength <= size * 1.5);
  const [spare] = index < 0 ? [] : spares.splice(index, 1);
  return spare ?? Buffer.allocUnsafeSlow(Math.ceil(size * 1.25)).buffer;
}
