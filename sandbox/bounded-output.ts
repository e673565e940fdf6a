export const DEFAULT_MAX_OUTPUT_BYTES = 2 ** 20;

/** Keeps the start and the end of an output of any length, in bounded memory. */
export class BoundedOutput {
  readonly #half: number;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #tailBytes = 0;
  #totalBytes = 0;

  constructor(maxBytes: number) {
    this.#half = Math.ceil(maxBytes / 2);
  }

  get truncated(): boolean {
    return this.#totalBytes > 2 * this.#half;
  }

  push(chunk: Buffer): void {
    const room = Math.max(0, this.#half - this.#totalBytes);
    this.#totalBytes += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.#tail.push(chunk.subarray(room));
    this.#tailBytes += chunk.length - room;
    while (this.#tail[0] && this.#tailBytes - this.#tail[0].length >= this.#half) {
      this.#tailBytes -= this.#tail[0].length;
      this.#tail.shift();
    }
  }

  toBuffer(): Buffer {
    const gap = this.truncated ? `\n[${this.#totalBytes - 2 * this.#half} bytes left out]\n` : "";
    return Buffer.concat([...this.#head, Buffer.from(gap), Buffer.concat(this.#tail).subarray(-this.#half)]);
  }
}
