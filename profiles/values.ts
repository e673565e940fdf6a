import { hash } from "node:crypto";
import { isObject } from "../gateway/protocols/json.ts";

/** The SHA-256 of a value's JSON. */
export function digest(value: unknown): string {
  return hash("sha256", JSON.stringify(value));
}

/** The same value with the keys of every object in one order, so that the order in a file does not reach a hash. */
export function inKeyOrder<Value>(value: Value): Value {
  const sorted = (_key: string, part: unknown): unknown =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return JSON.parse(JSON.stringify(value, sorted));
}

/** Tables merge key by key. Anything else in `over` replaces what is under it. */
export function merged<Table extends object>(under: Table, over: object): Table {
  const result = new Map<string, unknown>(Object.entries(under));
  for (const [key, value] of Object.entries(over)) {
    const before = result.get(key);
    result.set(key, isObject(before) && isObject(value) ? merged(before, value) : value);
  }
  return Object.fromEntries(result) as Table;
}
