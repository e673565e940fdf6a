// Each request repeats the messages of the one before, so parsing them all takes time that grows with the square of
// a conversation's length. This parses each message once.
import { runAfter, sharedEnds } from "../results/delta.ts";
import {
  afterSpace,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  type Marks,
  nextMark,
  OPEN_LIST,
  OPEN_OBJECT,
} from "./json-marks.ts";
import type { Json } from "./protocols/json.ts";

export const MAX_DEPTH = 200;
/** How many conversations can interleave and still be quick. */
const REMEMBERED = 8;
/** A list holds on to its whole body, and a harness can give each body's lists new names. */
const MOST_KEPT = { lists: 64, bytes: 2 ** 26 };
/** A body with more is no model request, and is parsed in one piece. */
const MOST_MEMBERS = 1000;

export interface ParsedBody {
  /** Later bodies share its parts, so its objects are frozen. */
  value: Json;
  /** Those that were found on the way, by their first. */
  marks: Map<number, Marks>;
}

/** A list that is a member of a body, such as its messages or its tools. */
interface List {
  name: string;
  bytes: Buffer;
  marks: Marks;
  items: unknown[];
}

export class HistoryParser {
  /** Latest first. */
  #recent: List[] = [];

  get remembered(): Buffer[] {
    return this.#recent.map(({ bytes }) => bytes);
  }

  /** What `JSON.parse` gives. Throws a `SyntaxError` unless that is an object, and a `RangeError` if it nests too deep. */
  parse(bytes: Buffer): ParsedBody {
    let at = afterSpace(bytes, 0);
    const own = [demand(bytes, at, OPEN_OBJECT)];
    const marks = new Map([[at, own]]);
    const members: [string, unknown][] = [];
    do {
      const colon = nextMark(bytes, at + 1);
      if (bytes[colon] !== COLON || members.length === MOST_MEMBERS) return whole(bytes);
      const key = JSON.parse(bytes.toString("utf8", at + 1, colon));
      if (typeof key !== "string") throw new SyntaxError("a key is not a string");
      const start = afterSpace(bytes, colon + 1);
      const list = bytes[start] === OPEN_LIST ? this.#list(key, bytes, start) : undefined;
      if (list) marks.set(start, list.marks);
      at = list ? afterSpace(bytes, (list.marks.at(-1) as number) + 1) : nextMark(bytes, start);
      members.push([key, list?.items ?? frozen(JSON.parse(bytes.toString("utf8", start, at)), MAX_DEPTH - 1)]);
      own.push(colon, at);
    } while (bytes[at] === COMMA);
    demand(bytes, at, CLOSE_OBJECT);
    demand(bytes, afterSpace(bytes, at + 1), undefined);
    return { value: Object.freeze(Object.fromEntries(members)), marks };
  }

  #list(name: string, bytes: Buffer, opening: number): List {
    const alike = this.#recent.filter((it) => it.name === name);
    const runs = alike.map((earlier) => sharedRun(earlier, 0, bytes, opening));
    const base = alike[runs.indexOf(Math.max(...runs))];
    const { reused, ...parsed } = parseList(bytes, opening, base);
    const isContinued = base !== undefined && reused * 2 >= base.items.length;
    const dropped = isContinued ? base : alike[REMEMBERED - 1];
    const list = { name, bytes, ...parsed };
    this.#recent = withinLimits([list, ...this.#recent.filter((it) => it !== dropped)]);
    return list;
  }
}

function withinLimits(lists: List[]): List[] {
  const bodies = new Set<Buffer>();
  let size = 0;
  return lists.slice(0, MOST_KEPT.lists).filter(({ bytes }) => {
    if (!bodies.has(bytes)) size += bytes.length;
    bodies.add(bytes);
    return size <= MOST_KEPT.bytes;
  });
}

/** Takes from `base` each item that has the same bytes and the same place. */
function parseList(
  bytes: Buffer,
  opening: number,
  base: List | undefined,
): Pick<List, "marks" | "items"> & { reused: number } {
  const marks = [opening];
  const items: unknown[] = [];
  const second = afterSpace(bytes, opening + 1);
  if (bytes[second] === CLOSE_LIST) return { marks: [opening, second], items, reused: 0 };

  let [at, reused] = [opening, 0];
  do {
    const first = items.length;
    const from = base?.marks[first] ?? 0;
    const run = base && first < base.items.length ? sharedRun(base, first, bytes, at) : 0;
    for (let index = first; base && index < base.items.length; index++) {
      const mark = at + (base.marks[index + 1] as number) - from;
      // It must end in the same place, since 12 is no part of 123, but a list's last item may have gained a comma.
      if (mark > at + run + 1 || (bytes[mark] !== COMMA && bytes[mark] !== CLOSE_LIST)) break;
      items.push(base.items[index]);
      marks.push(mark);
      reused++;
    }
    if (items.length === first) {
      marks.push(nextMark(bytes, at + 1));
      items.push(frozen(JSON.parse(bytes.toString("utf8", at + 1, marks.at(-1))), MAX_DEPTH - 2));
    }
    at = marks.at(-1) as number;
  } while (bytes[at] === COMMA);
  demand(bytes, at, CLOSE_LIST);
  return { marks, items, reused };
}

/** How many bytes agree after one of a list's marks and after the mark `at`. */
function sharedRun(list: List, index: number, bytes: Buffer, at: number): number {
  const from = list.marks[index] as number;
  const most = Math.min((list.marks.at(-1) as number) - from, bytes.length - at - 1);
  const known = from === at ? Math.min(most, Math.max(0, sharedEnds(bytes, list.bytes).prefix - at - 1)) : 0;
  return known + runAfter(list.bytes, from + 1 + known, bytes, at + 1 + known, most - known);
}

function whole(bytes: Buffer): ParsedBody {
  return { value: frozen(JSON.parse(bytes.toString()), MAX_DEPTH), marks: new Map() };
}

function demand(bytes: Buffer, at: number, byte: number | undefined): number {
  if (bytes[at] !== byte) throw new SyntaxError(`byte ${at} is out of place`);
  return at;
}

function frozen<Value>(value: Value, levels: number): Value {
  if (typeof value !== "object" || value === null) return value;
  if (levels === 0) throw new RangeError(`it nests more than ${MAX_DEPTH} levels deep`);
  for (const inner of Array.isArray(value) ? value : Object.values(value)) frozen(inner, levels - 1);
  // A frozen list is several times slower to read.
  return Array.isArray(value) ? value : Object.freeze(value);
}
