// Lenient access to JSON from the wire: a value of the wrong type reads as an absent one.

import { isDeepStrictEqual } from "node:util";

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function object(value: unknown): Json {
  return isObject(value) ? value : {};
}

export function objects(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function string(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** A list of strings, or one string alone. */
export function strings(value: unknown): string[] | undefined {
  const found = [value].flat().filter((item) => typeof item === "string");
  return found.length > 0 ? found : undefined;
}

export function number(value: unknown): number | undefined {
  return Number.isFinite(value) ? (value as number) : undefined;
}

export function count(value: unknown): number | undefined {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

export function boolean(value: unknown): boolean | undefined {
  return typeof value === "boolean" ? value : undefined;
}

/** Looks up a word from the wire, which may be any value, `constructor` included. */
export function lookUp<Value>(table: Record<string, Value>, key: unknown): Value | undefined {
  return typeof key === "string" && Object.hasOwn(table, key) ? table[key] : undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Applies a JSON merge patch (null deletes, undefined leaves alone) and says whether anything changed. Objects within
 * `target` are replaced and not edited, since requests share them.
 */
export function patch(target: Json, changes: Json): boolean {
  let changed = false;
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined || key === "__proto__") continue;
    if (isObject(value)) {
      const inner = { ...object(target[key]) };
      if (!patch(inner, value)) continue;
      target[key] = inner;
    } else if (value === null) {
      if (!Object.hasOwn(target, key)) continue;
      delete target[key];
    } else {
      if (isDeepStrictEqual(target[key], value)) continue;
      target[key] = value;
    }
    changed = true;
  }
  return changed;
}

/** Like `patch`, for the chosen items of the list `target[key]`. */
export function patchItems(target: Json, key: string, isChosen: (item: Json) => unknown, changes: Json): boolean {
  let changed = false;
  const patched = (item: unknown): unknown => {
    const copy = isObject(item) && isChosen(item) ? { ...item } : undefined;
    if (!copy || !patch(copy, changes)) return item;
    changed = true;
    return copy;
  };
  const items = Array.isArray(target[key]) ? target[key].map(patched) : [];
  if (changed) target[key] = items;
  return changed;
}
