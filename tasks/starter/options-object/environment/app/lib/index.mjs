export { format as money } from "./format.mjs";

export const upper = (text) => text.toUpperCase();
export const pad = (text, width, filler) => String(text).padStart(width, filler);
