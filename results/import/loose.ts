import { parseInstant } from "../../billing/instant.ts";

export type Loose = Record<string, unknown>;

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
