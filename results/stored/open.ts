// A run's files are named as they were written, and open the same before and after they have been compressed.
import { constants, existsSync, fstatSync, openSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fromBlocks } from "./blocks.ts";
import { type Bytes, bytesOfBuffer, bytesOfFile, slice } from "./bytes.ts";
import { CONVERSATION, type Conversation, fromConversation, TRAJECTORY, TRANSCRIPT } from "./conversation.ts";

const GZIPPED = ["requests.jsonl", "agent.log"];

export interface Stored extends Bytes {
  /** The file that holds it. */
  file: string;
  /** Of that file. */
  fd: number;
}

/** Where a file goes when it is compressed, if it ever is. */
export function compressedPath(path: string): string | undefined {
  const name = basename(path);
  if (name === TRANSCRIPT || name === TRAJECTORY) return join(dirname(path), CONVERSATION);
  return GZIPPED.includes(name) ? `${path}.gz` : undefined;
}

/** The files that may hold it. */
export function placesOf(path: string): string[] {
  const compressed = compressedPath(path);
  return compressed ? [path, compressed] : [path];
}

/** The names that a file in a run's folder stands for. */
export function namesIn(name: string): string[] {
  if (name === CONVERSATION) return [TRANSCRIPT, TRAJECTORY];
  return [GZIPPED.find((it) => name === `${it}.gz`) ?? name];
}

export function isStored(path: string): boolean {
  return [...placesOf(path), path].some((file) => existsSync(file));
}

/**
 * Undefined if it is absent. Both forms are there after a crash, or when a run is copied over an earlier copy of itself.
 * Files only grow, so the longer counts.
 */
export function openStored(path: string, flags = constants.O_RDONLY): Stored | undefined {
  const plain = openPlain(path, flags);
  let compressed: Stored | undefined;
  try {
    compressed = openCompressed(path, flags);
  } catch (error) {
    plain?.close();
    throw error;
  }
  // A resume may have expanded it between the two looks.
  if (!plain || !compressed) return plain ?? compressed ?? openPlain(path, flags);
  const [longer, other] = compressed.size > plain.size ? [compressed, plain] : [plain, compressed];
  other.close();
  return longer;
}

/** An absent file is empty. */
export function openOrEmpty(path: string, flags?: number): Bytes {
  return openStored(path, flags) ?? bytesOfBuffer(Buffer.alloc(0));
}

export function withStored<Result>(path: string, use: (bytes: Bytes) => Result, flags?: number): Result {
  const bytes = openOrEmpty(path, flags);
  try {
    return use(bytes);
  } finally {
    bytes.close();
  }
}

export function readStored(path: string): Buffer {
  return withStored(path, slice);
}

export function storedSize(path: string): number {
  return withStored(path, ({ size }) => size);
}

function openPlain(file: string, flags: number): Stored | undefined {
  try {
    // Most files have only one form, and asking is far cheaper than an exception.
    const fd = existsSync(file) ? openSync(file, flags) : undefined;
    return fd === undefined ? undefined : { ...bytesOfFile(fd), file, fd };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function openCompressed(path: string, flags: number): Stored | undefined {
  const file = compressedPath(path);
  const raw = file && openPlain(file, flags);
  if (!raw) return undefined;
  try {
    if (basename(file) !== CONVERSATION) return { ...raw, ...fromBlocks(raw, file) };
    const { transcript, trajectory } = conversationIn(raw);
    const { size, read } = bytesOfBuffer(basename(path) === TRANSCRIPT ? transcript : trajectory());
    return { ...raw, size, read };
  } catch (error) {
    raw.close();
    throw error;
  }
}

/** A reader opens one attempt's files many times in a row. */
let latest: { stamp: string; conversation: Conversation } | undefined;

function conversationIn(raw: Stored): Conversation {
  const stamp = `${raw.file} ${stampOf(raw)}`;
  if (latest?.stamp !== stamp) latest = { stamp, conversation: fromConversation(slice(raw), raw.file) };
  return latest.conversation;
}

/** Changes whenever the file does. */
export function stampOf({ fd }: Stored): string {
  const { ino, size, mtimeNs, ctimeNs } = fstatSync(fd, { bigint: true });
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}
