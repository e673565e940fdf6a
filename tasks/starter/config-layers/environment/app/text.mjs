import { defaults } from "./defaults.mjs";

export const defaultAt = (path) => path.reduce((group, key) => group?.[key], defaults);

/** The layer that sets one setting from text. */
export function layerOf(path, text) {
  return path.reduceRight((value, key) => ({ [key]: value }), convert(text, defaultAt(path)));
}

function convert(text, example) {
  if (Array.isArray(example)) return text.split(",");
  if (typeof example === "boolean") return text === "true";
  if (Number.isNaN(Number(text))) {
    if (typeof example === "number") throw new Error(`Not a number: ${text}`);
    return text;
  }
  return Number(text);
}
