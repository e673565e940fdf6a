import type { Overrides } from "../runner/grid.ts";

/** Settings that come from code, not from a file or a flag. `source` names them in a message. */
export function overridesFrom(source: string, settings: object): Overrides {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [key, { flag: source, value }]));
}
