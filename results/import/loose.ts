// Other tools' files often break their own schemas. A value of the wrong type is unknown, and never an error.
import Big from "big.js";
import { parseInstant } from "../../billing/instant.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { readTextFile } from "../../support/text-file.ts";
import type { Usage } from "./found.ts";

export type Loose = Record<string, unknown>;

/** Near the longest string that Node can hold. */
export const MAX_SOURCE_MEBIBYTES = 500;
/** As many as the `cost` columns keep. */
export const MONEY_DECIMALS = 18;

export function objectOf(value: unknown): Loose {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Loose) : {};
}

export function objectsOf(value: unknown): Loose[] {
  return Array.isArray(value) ? value.map(objectOf) : [];
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** A string, or a list of parts of which some are not text. */
export function flatText(value: unknown): string {
  if (!Array.isArray(value)) return typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
  return value
    .map((part) => (typeof part === "string" ? part : String(objectOf(part).text ?? `[${objectOf(part).type}]`)))
    .join("\n");
}

export function countOf(value: unknown): number | null {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : null;
}

/** A time with no zone could be anywhere's. */
export function instantOf(value: unknown): string | null {
  if (value == null) return null;
  try {
    return new Date(typeof value === "number" ? value : parseInstant(String(value))).toISOString();
  } catch {
    return null;
  }
}

/** Two times with no zone were read from one clock. */
export function msBetween(start: unknown, end: unknown): number | null {
  const [from, to] = [start, end].map((it) => Date.parse(instantOf(it) ?? instantOf(it && `${it}Z`) ?? ""));
  const ms = (to as number) - (from as number);
  return ms >= 0 ? ms : null;
}

/** `prompt` includes the cached tokens. Where those are unknown, all of it stands as input. */
export function reportedUsage(prompt: unknown, cached: unknown, output: unknown, dollars: unknown): Partial<Usage> {
  const [all, read] = [countOf(prompt), countOf(cached)];
  // Some agents leave the cache out of their total, which shows when the part exceeds the whole.
  const input = all !== null && read !== null && read <= all ? all - read : all;
  // An agent that has no price for its model reports 0, which would make it the cheapest of all.
  const isUnpriced = dollars === 0 && Boolean(all || countOf(output));
  const isCost = typeof dollars === "number" && dollars >= 0 && dollars < 1e15 && !isUnpriced;
  return {
    input_tokens: input,
    cache_read_tokens: read,
    output_tokens: countOf(output),
    // Fifteen digits drop the noise of a sum of floats, as in 3.1485111999999997.
    cost: isCost ? new Big(dollars).prec(15).round(MONEY_DECIMALS).toFixed() : null,
    currency: isCost ? "USD" : null,
  };
}

/** Each total is over the parts that state it. */
export function totalUsage(parts: { [Name in keyof Usage]?: Usage[Name] | undefined }[]): Usage {
  const total = (name: Exclude<keyof Usage, "currency">): Big | undefined =>
    parts.reduce<Big | undefined>(
      (sum, { [name]: part }) => (part == null ? sum : new Big(part).plus(sum ?? 0)),
      undefined,
    );
  return {
    input_tokens: total("input_tokens")?.toNumber() ?? null,
    cache_read_tokens: total("cache_read_tokens")?.toNumber() ?? null,
    cache_write_tokens: total("cache_write_tokens")?.toNumber() ?? null,
    output_tokens: total("output_tokens")?.toNumber() ?? null,
    cost: total("cost")?.toFixed() ?? null,
    currency: parts.find((part) => part.currency)?.currency ?? null,
  };
}

/** Takes the tokens, or the cost, from `other` where `stated` has none. Two reports of either are never mixed. */
export function withGapsFilled(stated: Partial<Usage>, other: Partial<Usage>): Usage {
  const { cost, currency } = stated.cost == null && other.cost != null ? other : stated;
  const tokens = (stated.input_tokens ?? stated.output_tokens) == null ? other : stated;
  return totalUsage([{ ...tokens, cost, currency }]);
}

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
