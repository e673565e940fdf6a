// An attempt's transcript and trajectory say the same things, so one Brotli stream holds both in little more than the
// room of either. docs/results.md describes the format.
import { hash } from "node:crypto";
import { promisify } from "node:util";
import { brotliCompress, brotliDecompressSync, constants } from "node:zlib";
import { InputError, messageOf } from "../../support/errors.ts";

export const CONVERSATION = "conversation.br";
export const TRANSCRIPT = "transcript.jsonl";
export const TRAJECTORY = "trajectory.jsonl";

/** Brotli looks back half as far, and a reader holds it all in memory. A longer conversation stays plain. */
export const MOST_CONVERSATION_BYTES = 2 ** 25;

/** The best quality takes a second a megabyte, and the quick one thirty times less for an eighth more bytes. */
const QUALITY = { best: 11, quick: 9 };
const MOST_BEST_BYTES = 2 ** 21;

export interface Conversation {
  transcript: Buffer;
  /** Worked out when first asked for, since most readers want only the transcript. */
  trajectory(): Buffer;
}

/** Undefined for a trajectory that would not come back byte for byte. */
export async function toConversation(
  transcript: Buffer,
  trajectory: Buffer,
  isInHaste: boolean,
): Promise<Buffer | undefined> {
  if (trajectory.includes(OWN_QUOTE) || trajectory.includes(OWN_BACKSLASH)) return undefined;
  const body = Buffer.concat([Buffer.from(`${transcript.length}\n`), transcript, unescaped(trajectory)]);
  const content = Buffer.concat([Buffer.from(`${hash("sha1", body)}\n`), body]);
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: isInHaste || body.length > MOST_BEST_BYTES ? QUALITY.quick : QUALITY.best,
    // Brotli's memory grows with its window.
    [constants.BROTLI_PARAM_LGWIN]: Math.min(24, Math.max(10, Math.ceil(Math.log2(content.length)))),
  };
  return promisify(brotliCompress)(content, { params });
}

export function fromConversation(compressed: Buffer, path: string): Conversation {
  try {
    const options = { maxOutputLength: MOST_CONVERSATION_BYTES + 64, chunkSize: 2 ** 18 };
    const content = brotliDecompressSync(compressed, options);
    const [head = "", sum = "", length] = /^(\w+)\n(\d+)\n/.exec(content.toString("latin1", 0, 64)) ?? [];
    if (hash("sha1", content.subarray(sum.length + 1)) !== sum) throw new Error("it fails its checksum");
    const body = content.subarray(head.length);
    let trajectory: Buffer | undefined;
    return {
      transcript: body.subarray(0, Number(length)),
      trajectory: () => (trajectory ??= escaped(body.subarray(Number(length)))),
    };
  } catch (error) {
    throw new InputError(`${path}: is damaged: ${messageOf(error)}.`);
  }
}

// A trajectory holds JSON within JSON. With one level of escapes taken off, its text is spelt as in the transcript.
// JSON has no raw control character, so two of those can stand for the outer level's own quotes and backslashes.
const [QUOTE, BACKSLASH] = [0x22, 0x5c];
const [OWN_QUOTE, OWN_BACKSLASH] = [1, 2];

function unescaped(from: Buffer): Buffer {
  const to = Buffer.allocUnsafe(from.length);
  let length = 0;
  for (let at = 0; at < from.length; at++) {
    const byte = from[at] as number;
    if (byte !== BACKSLASH) to[length++] = byte === QUOTE ? OWN_QUOTE : byte;
    else to[length++] = from[at + 1] === QUOTE || from[at + 1] === BACKSLASH ? (from[++at] as number) : OWN_BACKSLASH;
  }
  return to.subarray(0, length);
}

function escaped(from: Buffer): Buffer {
  const to = Buffer.allocUnsafe(from.length * 2);
  let length = 0;
  for (let at = 0; at < from.length; at++) {
    const byte = from[at] as number;
    if (byte === QUOTE || byte === BACKSLASH) to[length++] = BACKSLASH;
    to[length++] = byte === OWN_QUOTE ? QUOTE : byte === OWN_BACKSLASH ? BACKSLASH : byte;
  }
  return to.subarray(0, length);
}
