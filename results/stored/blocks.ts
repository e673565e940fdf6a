// Ordinary gzip that can also be read from any offset: each chunk is a member of its own, whose header gives its length.
import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import { InputError, messageOf } from "../../support/errors.ts";
import { type Bytes, CHUNK_BYTES, slice } from "./bytes.ts";

/** RFC 1952: deflate, an extra field, no time, an unknown system, then the field "HG" of four bytes. */
const HEADER = Buffer.from("1f8b08040000000000ff080048470400", "hex");
const PLAIN_HEADER_BYTES = 10;

/** The last block is never full, and may be empty, so a file that is cut between two blocks is known to be. */
export async function* toBlocks(plain: Bytes): AsyncGenerator<Buffer> {
  for (let at = 0; at <= plain.size; at += CHUNK_BYTES) {
    const chunk = slice(plain, at, Math.min(at + CHUNK_BYTES, plain.size));
    const member = await promisify(gzip)(chunk, { level: 9 });
    const block = Buffer.concat([HEADER, Buffer.alloc(4), member.subarray(PLAIN_HEADER_BYTES)]);
    block.writeUInt32LE(block.length, HEADER.length);
    yield block;
  }
}

export function fromBlocks(file: Bytes, path: string): Bytes {
  const damage = (cause: string): Error => new InputError(`${path}: is damaged: ${cause}.`);
  const starts = [0];
  for (let at = 0; at < file.size || at === 0; starts.push(at)) {
    const head = slice(file, at, at + HEADER.length + 4);
    if (head.length < HEADER.length + 4) throw damage("it is cut short");
    if (!head.subarray(0, HEADER.length).equals(HEADER)) {
      throw new InputError(`${path}: is not as harnessgrid compressed it. If gunzip can expand it, do that.`);
    }
    at += Math.max(head.readUInt32LE(HEADER.length), head.length);
    if (at > file.size) throw damage("it is cut short");
  }
  const last = starts.length - 2;
  let held = { index: -1, chunk: Buffer.alloc(0) };
  const chunkAt = (index: number): Buffer => {
    if (index === held.index) return held.chunk;
    try {
      const chunk = gunzipSync(slice(file, starts[index], starts[index + 1]), { maxOutputLength: CHUNK_BYTES });
      if (index < last && chunk.length < CHUNK_BYTES) throw new Error("a block is short");
      if (index === last && chunk.length === CHUNK_BYTES) throw new Error("it is cut short");
      held = { index, chunk };
      return chunk;
    } catch (error) {
      throw damage(messageOf(error));
    }
  };
  const size = last * CHUNK_BYTES + chunkAt(last).length;
  return {
    size,
    read(target, position) {
      let at = position;
      while (at < Math.min(size, position + target.length)) {
        at += chunkAt(Math.floor(at / CHUNK_BYTES)).copy(target, at - position, at % CHUNK_BYTES);
      }
      return at - position;
    },
    close: () => file.close(),
  };
}
