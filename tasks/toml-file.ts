import { parse, TomlError } from "smol-toml";
import type { z } from "zod";
import { InputError } from "../support/errors.ts";
import { checked } from "../support/schema.ts";
import { readTextFile } from "../support/text-file.ts";

const MARKER = "harnessgrid-marker";
const MAX_MEBIBYTES = 1;
const MAX_CANDIDATES = 50;

/** Checks what a file holds against a schema. */
export type TomlFile = <Schema extends z.ZodType>(schema: Schema) => z.output<Schema>;

/** Every fault, of syntax now and against a schema later, is reported with its line and column. */
export function readTomlFile(file: string): TomlFile {
  const text = readTextFile(file, MAX_MEBIBYTES).replaceAll("\r\n", "\n");
  let content: unknown;
  try {
    content = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const { line, column, message } = error;
    const hint = lookalikeHint(text.split("\n")[line - 1]?.charAt(column - 1) ?? "");
    throw new InputError(`${file}:${line}:${column}: ${message.split("\n")[0]}${hint}`);
  }
  return (schema) => checked(schema, content, (path) => file + placeOf(text, path));
}

/** Pasted text brings no-break spaces and curly quotes, which look right. */
function lookalikeHint(character: string): string {
  if (/^[\t -~]?$/.test(character)) return "";
  const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  return `. The character there is U+${code}: type a plain space, quote or line end in its place.`;
}

/** The parser keeps no positions, so each spelling of the key is renamed in turn until the right table changes. */
function placeOf(text: string, path: readonly PropertyKey[]): string {
  if (path.length === 0) return "";
  const key = String(path.at(-1));
  const parent = path.slice(0, -1);
  let at = text.indexOf(key);
  for (let tried = 0; at !== -1 && tried < MAX_CANDIDATES; tried++) {
    const before = text.slice(0, at);
    if (defines(before + MARKER + text.slice(at + key.length), [...parent, MARKER])) {
      return `:${before.split("\n").length}:${at - before.lastIndexOf("\n")}`;
    }
    at = text.indexOf(key, at + 1);
  }
  return placeOf(text, parent);
}

function defines(text: string, path: readonly PropertyKey[]): boolean {
  try {
    return path.reduce<unknown>((table, key) => Object(table)[key], parse(text)) !== undefined;
  } catch {
    return false;
  }
}
