// Reads a file of lines from any offset, as `readLines` cannot.
import { constants, openSync } from "node:fs";
import { type Bytes, bytesOfFile } from "../../results/stored/bytes.ts";
import { openOrEmpty } from "../../results/stored/open.ts";

const NO_LINK = constants.O_RDONLY | constants.O_NOFOLLOW;
const NEWLINE = 0x0a;
const CHUNK_BYTES = 2 ** 18;

export interface PlacedLine {
  /** Good until the next line is asked for. */
  bytes: Buffer;
  start: number;
  /** Where the next line starts. */
  end: number;
}

/** The lines that are not empty between two offsets. One buffer serves them all, so memory follows the longest. */
export function* linesBetween(file: string, start: number, end: number): Generator<PlacedLine> {
  if (start >= end) return;
  const source = openUnlinked(file);
  try {
    let buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - start));
    for (let at = start, held = 0; at + held < end; ) {
      if (held === buffer.length) buffer = Buffer.concat([buffer], buffer.length * 2);
      const count = source.read(buffer.subarray(held, Math.min(held + CHUNK_BYTES, end - at)), at + held);
      if (count === 0) return;
      const chunk = buffer.subarray(0, held + count);
      let from = 0;
      for (let stop = chunk.indexOf(NEWLINE, held); stop >= 0; stop = chunk.indexOf(NEWLINE, from)) {
        // One byte is the carriage return of an empty line.
        if (stop - from > 1) yield { bytes: chunk.subarray(from, stop), start: at + from, end: at + stop + 1 };
        from = stop + 1;
      }
      if (at + chunk.length === end && from < chunk.length)
        yield { bytes: chunk.subarray(from), start: at + from, end };
      held = from === 0 ? chunk.length : chunk.copy(buffer, 0, from);
      at += from;
    }
  } finally {
    source.close();
  }
}

export function openUnlinked(file: string): Bytes {
  return openOrEmpty(file, NO_LINK);
}

/** For a file that the runner did not name, and so never compressed. */
export function openAsItIs(file: string): Bytes {
  return bytesOfFile(openSync(file, NO_LINK));
}

export function parseLine<Value>({ bytes }: PlacedLine): Value {
  return JSON.parse(decoder.decode(bytes));
}

const decoder = new TextDecoder();
