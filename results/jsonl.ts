import { appendFileSync, closeSync, existsSync, fstatSync, ftruncateSync, openSync, readSync } from "node:fs";

const NEWLINE = 0x0a;
const CHUNK_BYTES = 2 ** 20;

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
    this.#length = lengthOfWholeLines(this.#fd);
    ftruncateSync(this.#fd, this.#length);
    if (this.#length > 0 && read(this.#fd, this.#length - 1, this.#length)[0] !== NEWLINE) this.#write("\n");
  }

  append(value: unknown): void {
    // Half a surrogate pair, as left by cutting a string, is valid to JSON.parse but not to DuckDB.
    let line = JSON.stringify(value);
    if (line.includes("\\ud")) line = line.replace(/\\(\\|ud[89a-f]..)/g, (it) => (it === "\\\\" ? it : "\ufffd"));
    this.#write(`${line}\n`);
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

/** The size of a file without its torn last line. An absent file is empty. */
export function wholeLength(file: string): number {
  if (!existsSync(file)) return 0;
  const fd = openSync(file, "r");
  try {
    return lengthOfWholeLines(fd);
  } finally {
    closeSync(fd);
  }
}

/** Up to `count` bytes that end at `end`. */
export function bytesBefore(file: string, end: number, count: number): Buffer {
  const fd = openSync(file, "r");
  try {
    return read(fd, Math.max(0, end - count), end);
  } finally {
    closeSync(fd);
  }
}

/** The lines that are not blank among the first `length` bytes. They are numbered from the byte `from`. */
export function* readLines(file: string, length = wholeLength(file), from = 0): Generator<Line> {
  if (length === 0) return;
  const fd = openSync(file, "r");
  try {
    const decoder = new TextDecoder();
    let number = 0;
    let unfinished = "";
    for (let start = from; start < length; start += CHUNK_BYTES) {
      const end = Math.min(start + CHUNK_BYTES, length);
      const lines = decoder.decode(read(fd, start, end), { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = end < length ? (lines.pop() ?? "") : "";
      for (const text of lines) {
        number++;
        if (text.trim()) yield { number, text };
      }
    }
  } finally {
    closeSync(fd);
  }
}

/** A last line with no line end is torn, unless it is whole JSON whose line end an editor dropped. */
function lengthOfWholeLines(fd: number): number {
  const { size } = fstatSync(fd);
  let lastLine = 0;
  for (let end = size; end > 0 && lastLine === 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const index = read(fd, start, end).lastIndexOf(NEWLINE);
    if (index >= 0) lastLine = start + index + 1;
  }
  try {
    JSON.parse(read(fd, lastLine, size).toString());
    return size;
  } catch {
    return lastLine;
  }
}

function read(fd: number, start: number, end: number): Buffer {
  const buffer = Buffer.allocUnsafe(end - start);
  return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, start));
}
