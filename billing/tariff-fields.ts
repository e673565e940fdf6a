// The single values of a tariff as users write them, each read into its one stored form.
import Big from "big.js";
import * as z from "zod";
import { InputError } from "../support/errors.ts";
import { reporting } from "../support/schema.ts";
import { WEEKDAYS, type Weekday, zoneOffset } from "./calendar.ts";
import { dateToMs, parseInstant } from "./instant.ts";
import { parseCurrency } from "./money.ts";

/** YAML reads `3` and `+8` as numbers and `"3"` as text. Both mean the same here. */
function scalar<Out>(read: (text: string) => Out): z.ZodType<Out, string | number> {
  return z
    .union([z.string().max(100), z.number()], {
      error: ({ input }) => (input === undefined ? "is required" : "must be a single value"),
    })
    .transform(reporting((value) => read(String(value).trim())));
}

function parseDecimal(text: string): Big {
  if (/^(\d+\.?\d*|\.\d+)(e[+-]?\d\d?)?$/i.test(text)) return new Big(text);
  throw new InputError(`"${text}" is not a plain number of zero or more. Write it like 3.75.`);
}

/** Six decimals per million tokens make twelve per token, which is what a cost column holds. */
export function fitsRate(rate: Big): boolean {
  return rate.round(6).eq(rate) && rate.lte(1e9);
}

export function checkedRate(rate: Big): string {
  if (fitsRate(rate)) return rate.toFixed();
  throw new InputError(
    `${rate.toFixed()} is not a usable rate. Rates are per million tokens, with at most 6 decimals, up to 1000000000.`,
  );
}

const DAY_NAMES = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

function parseDays(text: string): Weekday[] {
  const ends = text.toLowerCase().split(/\s*(?:-|–|\.\.)\s*/);
  const indexes = ends.map((end) => DAY_NAMES.findIndex((name) => end.length >= 3 && name.startsWith(end)));
  const [first = -1, last = first] = indexes;
  if (indexes.includes(-1) || ends.length > 2) {
    throw new InputError(`"${text}" is not a day of the week. Write it like mon, or mon-fri for a range.`);
  }
  return [...WEEKDAYS, ...WEEKDAYS].slice(first, (last < first ? last + 7 : last) + 1);
}

function parseHours(text: string): string {
  const ends = text.split(/\s*(?:-|–|\.\.)\s*/).map((end) => end.padStart(5, "0"));
  const range = ends.join("-");
  if (!/^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$/.test(range) || ends[0] === ends[1]) {
    throw new InputError(`"${text}" is not a range of hours. Write it like 09:00-12:00, or 00:00-24:00 for all day.`);
  }
  return range;
}

function parseHoliday(text: string): string {
  const ends = text.split(/\s*\.\.\s*/).map(dateToMs);
  const [first, last = first] = ends;
  if (first === undefined || last === undefined || ends.includes(undefined) || ends.length > 2 || last < first) {
    throw new InputError(`"${text}" is not a date or a range of dates. Write 2027-06-09 or 2027-10-01..2027-10-07.`);
  }
  return [...new Set([first, last])].map((at) => new Date(at).toISOString().slice(0, 10)).join("..");
}

function parseZone(text: string): string {
  const zone = /^\d/.test(text) ? `+${text}` : text;
  // Intl takes abbreviations too, and reads CST as Chicago, not China.
  const isAbbreviation = /^[a-z]+$/i.test(zone) && !/^(Z|UTC|GMT)$/i.test(zone);
  if (!isAbbreviation && zoneExists(zone)) return zone;
  throw new InputError(`"${text}" is not a time zone. Use an offset such as +08:00, or a name such as Asia/Shanghai.`);
}

function zoneExists(zone: string): boolean {
  try {
    zoneOffset(zone, 0);
    return true;
  } catch {
    return false;
  }
}

/** A list, where a single item needs no brackets. */
function list<Item extends z.ZodType>(item: Item, min: number, max: number): z.ZodType<z.output<Item>[]> {
  const asList = (value: unknown): unknown => (typeof value === "string" ? [value] : value);
  return z.preprocess(asList, z.array(item).min(min).max(max));
}

export const rateField = scalar((text) => checkedRate(parseDecimal(text)));
export const multiplierField = scalar(parseDecimal);
export const currencyField = scalar(parseCurrency);
export const instantField = scalar((text) => new Date(parseInstant(text)).toISOString());
export const zoneField = scalar(parseZone);
export const hoursField = list(scalar(parseHours), 1, 48);
export const daysField = list(scalar(parseDays), 1, 7).transform((days) => [...new Set(days.flat())]);
export const holidaysField = list(scalar(parseHoliday), 0, 2000);
