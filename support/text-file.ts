import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { InputError, messageOf } from "./errors.ts";

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Reads a file that a user wrote: UTF-8, with or without a BOM. */
export function readTextFile(path: string, maxMebibytes = 16): string {
  try {
    if (statSync(path).size > maxMebibytes * 2 ** 20) throw new Error(`it is larger than ${maxMebibytes} MiB`);
    return UTF8.decode(readFileSync(path));
  } catch (error) {
    const reasons: Record<string, string> = {
      ENOENT: "there is no such file",
      EISDIR: "it is a folder",
      EACCES: "permission denied",
      ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
    };
    const reason = reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new InputError(`${path}: cannot be read: ${reason}.`);
  }
}

/** Writes a file that a user asked for, and the folders on the way to it. */
export function writeTextFile(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (error) {
    throw new InputError(`${path}: cannot be written: ${messageOf(error)}.`);
  }
}
