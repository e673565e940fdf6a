import * as lib from "./lib/index.mjs";

const helpers = { ...lib };

/** `columns` is laid out as in columns.json. */
export function row(record, columns) {
  return columns.map(({ field, with: [name, ...rest] }) => helpers[name](record[field], ...rest)).join(" | ");
}
