import { InputError, messageOf } from "../../support/errors.ts";
import { readTextFile } from "../../support/text-file.ts";
import { type Loose, objectOf } from "./loose.ts";

/** Near the longest string that Node can hold. */
export const MAX_SOURCE_MEBIBYTES = 500;

export function readSource(file: string): string {
  return readTextFile(file, MAX_SOURCE_MEBIBYTES);
}

export function parseJson(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${place}: this is not JSON: ${messageOf(error)}.`);
  }
}

/** Empty unless the text is a JSON object. */
export function objectIn(text: string): Loose {
  try {
    return objectOf(JSON.parse(text));
  } catch {
    return {};
  }
}

export function readJson(file: string): unknown {
  return parseJson(readSource(file), file);
}

export function* jsonLines(text: string, file: string): Generator<{ place: string; value: Loose }> {
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const place = `${file}:${index + 1}`;
    if (line.trim()) yield { place, value: objectOf(parseJson(line, place)) };
  }
}
