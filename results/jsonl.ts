import { appendFileSync, closeSync, ftruncateSync, openSync } from "node:fs";
import { type Bytes, bytesOfFile, CHUNK_BYTES, chunksOf, slice } from "./stored/bytes.ts";
import { openOrEmpty, withStored } from "./stored/open.ts";

const NEWLINE = 0x0a;

export interface Line {
  /** From 1. */
  number: number;
  text: string;
}

/** An append-only file with one JSON value per line. Opening it cuts a line that a killed writer left half written. */
export class JsonlAppender {
  readonly #fd: number;
  #length: number;

  constructor(file: string) {
    this.#fd = openSync(file, "a+");
    const bytes = bytesOfFile(this.#fd);
    this.#length = lengthOfWholeLines(bytes);
    ftruncateSync(this.#fd, this.#length);
    if (this.#length > 0 && slice(bytes, this.#length - 1, this.#length)[0] !== NEWLINE) this.#write("\n");
  }

  append(value: unknown): void {
    this.#write(toLine(value));
  }

  close(): void {
    closeSync(this.#fd);
  }

  #write(text: string): void {
    const bytes = Buffer.from(text);
    try {
      appendFileSync(this.#fd, bytes);
      this.#length += bytes.length;
    } catch (error) {
      // A full disk takes part of a line, which the next append would bury in the middle of the file.
      ftruncateSync(this.#fd, this.#length);
      throw error;
    }
  }
}

export function toLine(value: unknown): string {
  const json = JSON.stringify(value);
  // Half a surrogate pair, as left by cutting a string, is valid to JSON.parse but not to DuckDB.
  return `${json.includes("\\ud") ? json.replace(/\\(\\|ud[89a-f]..)/g, (it) => (it === "\\\\" ? it : "\ufffd")) : json}\n`;
}

/** The size of a file without its torn last line. An absent file is empty. */
export function wholeLength(file: string): number {
  return withStored(file, lengthOfWholeLines);
}

/** Up to `count` bytes that end at `end`. */
export function bytesBefore(file: string, end: number, count: number): Buffer {
  return withStored(file, (bytes) => slice(bytes, Math.max(0, end - count), end));
}

/** The lines that are not blank among the first `length` bytes, or all whole ones. They are numbered from the byte `from`. */
export function* readLines(file: string, length?: number, from = 0): Generator<Line> {
  const bytes = openOrEmpty(file);
  try {
    const decoder = new TextDecoder();
    let number = 0;
    let unfinished = "";
    for (const chunk of chunksOf(bytes, from, length ?? lengthOfWholeLines(bytes))) {
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const text of lines) {
        number++;
        if (text.trim()) yield { number, text };
      }
    }
    if (unfinished.trim()) yield { number: number + 1, text: unfinished };
  } finally {
    bytes.close();
  }
}

/** A last line with no line end is torn, unless it is whole JSON whose line end an editor dropped. */
export function lengthOfWholeLines(bytes: Bytes): number {
  const { size } = bytes;
  if (size === 0 || slice(bytes, size - 1)[0] === NEWLINE) return size;
  let lastLine = 0;
  for (let end = size; end > 0 && lastLine === 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const index = slice(bytes, start, end).lastIndexOf(NEWLINE);
    if (index >= 0) lastLine = start + index + 1;
  }
  try {
    JSON.parse(slice(bytes, lastLine).toString());
    return size;
  } catch {
    return lastLine;
  }
}
