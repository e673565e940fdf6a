import { closeSync, fstatSync, readSync } from "node:fs";

/** The content of a file, however it is stored. */
export interface Bytes {
  readonly size: number;
  /** Fills `target` from `position` on, as far as there are bytes, and returns how many it got. */
  read(target: Buffer, position: number): number;
  close(): void;
}

export function bytesOfFile(fd: number): Bytes {
  return {
    size: fstatSync(fd).size,
    read: (target, position) => readSync(fd, target, 0, target.length, position),
    close: () => closeSync(fd),
  };
}

export function bytesOfBuffer(content: Buffer): Bytes {
  return { size: content.length, read: (target, position) => content.subarray(position).copy(target), close() {} };
}

export function slice(bytes: Bytes, start = 0, end = bytes.size): Buffer {
  const buffer = Buffer.allocUnsafe(end - start);
  return buffer.subarray(0, bytes.read(buffer, start));
}

export const CHUNK_BYTES = 2 ** 20;

export function* chunksOf(bytes: Bytes, start = 0, end = bytes.size): Generator<Buffer> {
  for (let at = start; at < end; at += CHUNK_BYTES) yield slice(bytes, at, Math.min(at + CHUNK_BYTES, end));
}
