// The files that an agent changed: `changes.json` lists them, and `changes.bin.gz` holds their contents end to end.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { constants, gunzipSync, gzipSync } from "node:zlib";
import { InputError, messageOf } from "../support/errors.ts";

export const MAX_KEPT_BYTES = 16 * 2 ** 20;

export interface Change<Content = Buffer> {
  /** Absolute, in the sandbox. What lay in a deleted folder is not listed. */
  path: string;
  change: "added" | "modified" | "deleted";
  /** These are as the agent left them, and absent for what it deleted. `other` is a socket, a pipe or a device. */
  type?: "file" | "directory" | "link" | "other";
  mode?: number;
  uid?: number;
  gid?: number;
  size?: number;
  /** Seconds since 1970. */
  mtime?: number;
  target?: string | undefined;
  /** A file's content. Absent when it was not kept. */
  after?: Content | undefined;
  /** What a small file of the work directory held at the start. */
  before?: Content | undefined;
}

export interface Changes<Content = Buffer> {
  workdir: string;
  /** The work directory first, and then by path. */
  files: Change<Content>[];
  /** How many more changes there were than `files` lists. Null if nothing could be listed. */
  unlisted: number | null;
  /** Why `files` is not all that the agent left, each as a phrase such as "it left a process running". */
  gaps: string[];
}

type Span = [start: number, end: number];

const INDEX = "changes.json";
const CONTENTS = "changes.bin.gz";

export function saveChanges(dir: string, changes: Changes): void {
  const contents: Buffer[] = [];
  let length = 0;
  const index = withContents(changes, (content): Span => {
    contents.push(content);
    length += content.length;
    return [length - content.length, length];
  });
  mkdirSync(dir, { recursive: true });
  if (length > 0) writeFileSync(join(dir, CONTENTS), gzipSync(Buffer.concat(contents), { level: 1 }));
  writeFileSync(join(dir, INDEX), JSON.stringify(index));
}

/**
 * `dir` is an attempt's folder or a step's. Undefined if the agent never ran there, and for an imported attempt.
 * With `mostPacked`, only that many compressed bytes are opened, and the contents past them are absent.
 */
export function readChanges(dir: string, mostPacked = Infinity): Changes | undefined {
  if (!existsSync(join(dir, INDEX))) return undefined;
  try {
    const packed = existsSync(join(dir, CONTENTS)) && readFileSync(join(dir, CONTENTS));
    const isPart = packed && packed.length > mostPacked;
    const options = { maxOutputLength: 4 * MAX_KEPT_BYTES, ...(isPart && { finishFlush: constants.Z_SYNC_FLUSH }) };
    const contents = packed ? gunzipSync(packed.subarray(0, mostPacked), options) : Buffer.alloc(0);
    return withContents(JSON.parse(readFileSync(join(dir, INDEX), "utf8")), ([start, end]: Span) => {
      if (end > contents.length && isPart) return undefined;
      if (end > contents.length) throw new Error(`${CONTENTS} is missing or cut short`);
      return contents.subarray(start, end);
    });
  } catch (error) {
    throw new InputError(`${join(dir, INDEX)}: is damaged: ${messageOf(error)}.`);
  }
}

function withContents<From, To>(changes: Changes<From>, convert: (content: From) => To | undefined): Changes<To> {
  const files = changes.files.map(({ after, before, ...change }) => ({
    ...change,
    ...(after !== undefined && { after: convert(after) }),
    ...(before !== undefined && { before: convert(before) }),
  }));
  return { ...changes, files };
}

export function isUnder(path: string, folder: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}
