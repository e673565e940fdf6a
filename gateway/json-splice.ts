// Writing parsed JSON out again would round large numbers, respell others and reorder numeric keys, all of which a
// model can see. So only the values that changed are written, and the rest keeps its bytes.
import { afterSpace, type Marks, marksFrom } from "./json-marks.ts";
import { isObject, type Json } from "./protocols/json.ts";

/** The pieces of `bytes`, which parse to `before`, edited to parse to `after`. `known` spares a search for its marks. */
export function spliceJson(bytes: Buffer, before: Json, after: Json, known = new Map<number, Marks>()): Buffer[] {
  const pieces: Buffer[] = [];
  let copied = 0;
  const replace = (start: number, end: number, text: string): void => {
    pieces.push(bytes.subarray(copied, start), Buffer.from(text));
    copied = end;
  };
  const marksAt = (start: number): Marks => {
    const opening = afterSpace(bytes, start);
    return known.get(opening) ?? marksFrom(bytes, opening);
  };

  function edit(start: number, end: number, old: unknown, wanted: unknown): void {
    if (isSame(old, wanted)) return;
    if (isObject(old) && isObject(wanted)) editObject(marksAt(start), old, wanted);
    else if (Array.isArray(old) && Array.isArray(wanted) && old.length === wanted.length) {
      const marks = marksAt(start);
      for (const [index, item] of old.entries()) {
        edit((marks[index] as number) + 1, marks[index + 1] as number, item, wanted[index]);
      }
    } else replace(start, end, JSON.stringify(wanted));
  }

  function editObject(marks: Marks, old: Json, wanted: Json): void {
    const keys = Array.from({ length: (marks.length - 1) >> 1 }, (_, index): string =>
      JSON.parse(bytes.toString("utf8", (marks[2 * index] as number) + 1, marks[2 * index + 1])),
    );
    const lastPlace = new Map(keys.map((key, index) => [key, index]));
    let hasMember = false;
    for (const [index, key] of keys.entries()) {
      const [lead = 0, colon = 0, end = 0] = marks.slice(2 * index, 2 * index + 3);
      // Of a repeated key, `old` holds the last value. An earlier one must not stand beside a pinned one.
      const isOutdated = lastPlace.get(key) !== index && !isSame(old[key], wanted[key]);
      if (isOutdated || !has(wanted, key)) {
        replace(index === 0 ? lead + 1 : lead, end, "");
        continue;
      }
      if (index > 0 && !hasMember) replace(lead, lead + 1, "");
      edit(colon + 1, end, old[key], wanted[key]);
      hasMember = true;
    }
    const added = Object.keys(wanted)
      .filter((key) => has(wanted, key) && !has(old, key))
      .map((key) => `${JSON.stringify(key)}:${JSON.stringify(wanted[key])}`);
    const closing = marks.at(-1) as number;
    if (added.length > 0) replace(closing, closing, `${hasMember ? "," : ""}${added}`);
  }

  edit(0, bytes.length, before, after);
  return [...pieces, bytes.subarray(copied)];
}

function has(holder: Json, key: string): boolean {
  return Object.hasOwn(holder, key) && holder[key] !== undefined;
}

function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((it, index) => isSame(it, b[index]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame(a[key], b[key]));
}
