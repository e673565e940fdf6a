// Parsers of the values that several commands' flags take.
import { InvalidArgumentError } from "commander";
import { parseInstant } from "../../billing/instant.ts";

/** Counts from 1. */
export function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

/** Gathers the values of a flag that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Gathers a repeated NAME=VALUE. */
export function addPair(text: string, pairs: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^\s*([^=]+?)\s*=\s*(.*\S)\s*$/s.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...pairs, [name.toLowerCase()]: value };
}

/** In epoch milliseconds. */
export function instantFlag(text: string): number {
  return text.trim().toLowerCase() === "now" ? Date.now() : parseInstant(text);
}
