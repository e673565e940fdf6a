// Each request repeats the messages of the one before, so parsing them all takes time that grows with the square of
// a conversation's length. This parses each message once.
import { isObject, type Json } from "./protocols/json.ts";

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');
/** How many conversations can interleave and still be quick. */
const REMEMBERED = 8;

/** An object two levels down in a body, such as a message or a tool. */
interface Item {
  bytes: Buffer;
  value: Json;
}

export class HistoryParser {
  /** The items of the latest bodies, by their member of the body and their place in it. */
  #recent: Item[][][] = [];

  /** What `JSON.parse` gives. Results share their items, so change none. */
  parse(body: Buffer): Json {
    const members: Item[][] = [];
    const values: Json[] = [];
    // The body with `{"item":N}` in place of each item.
    let [outline, copied, depth] = ["", 0, 0];
    for (let at = 0; at < body.length; at++) {
      const byte = body[at];
      if (byte === QUOTE) at = endOfString(body, at);
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      else if (byte === OPEN_OBJECT && depth === 2) {
        const items = members.at(-1) ?? [];
        const item = this.#itemAt(body, at, members.length - 1, items.length);
        items.push(item);
        outline += `${body.toString("utf8", copied, at)}{"item":${values.push(item.value) - 1}}`;
        copied = at + item.bytes.length;
        at = copied - 1;
      } else if ((byte === OPEN_LIST || byte === OPEN_OBJECT) && ++depth === 2) members.push([]);
    }
    this.#recent = [members, ...this.#recent].slice(0, REMEMBERED);

    const parsed = JSON.parse(outline + body.toString("utf8", copied));
    for (const member of Object.values<Json>(parsed ?? {})) {
      for (const [key, stand] of member instanceof Object ? Object.entries(member) : []) {
        if (isObject(stand)) member[key] = values[stand.item as number];
      }
    }
    return parsed;
  }

  #itemAt(body: Buffer, start: number, member: number, place: number): Item {
    for (const earlier of this.#recent) {
      const known = earlier[member]?.[place];
      const bytes = body.subarray(start, start + (known?.bytes.length ?? 0));
      if (known?.bytes.equals(bytes)) return { bytes, value: known.value };
    }
    const bytes = body.subarray(start, endOfObject(body, start) + 1);
    return { bytes, value: JSON.parse(bytes.toString()) };
  }
}

/** Of this and the next: the place of the last byte, or the body's length when that is missing. */
function endOfObject(body: Buffer, start: number): number {
  for (let at = start, depth = 0; at < body.length; at++) {
    if (body[at] === QUOTE) at = endOfString(body, at);
    else if (body[at] === OPEN_OBJECT) depth++;
    else if (body[at] === CLOSE_OBJECT && --depth === 0) return at;
  }
  return body.length;
}

function endOfString(body: Buffer, start: number): number {
  let at = start + 1;
  while (at < body.length && body[at] !== QUOTE) at += body[at] === BACKSLASH ? 2 : 1;
  return at;
}
