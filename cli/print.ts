import { inert } from "../support/inert.ts";

/** Results go to stdout. */
export function print(text: string): void {
  process.stdout.write(`${inert(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Progress, warnings and errors go to stderr. */
export function printNote(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function indented(text: string, margin: string): string {
  return text.replace(/^/gm, margin);
}
