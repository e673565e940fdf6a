import { inert } from "../../support/inert.ts";

/** The width of a label in pixels. */
export type Measure = (text: string) => number;

/** No label has room for more, and measuring is slow. */
const MOST_CHARACTERS = 120;
/** A name such as `command_timeout` is taken apart only when nothing less will do. */
const WORD_ENDS = [/(?<=[\s,/@+])/, /(?<=[\s,/_@+-])/];
const GRAPHEMES = new Intl.Segmenter();

/** XML cannot hold these either, nor half of a surrogate pair. */
export function printable(text: string): string {
  return inert(text).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd");
}

export function widest(texts: string[], measure: Measure): number {
  return [...new Set(texts)].reduce((most, text) => Math.max(most, measure(text)), 0);
}

/** Cuts from the middle, because names that begin alike differ at the end. */
export function fitted(text: string, room: number, measure: Measure): string {
  if (text.length <= MOST_CHARACTERS && measure(text) <= room) return text;
  const letters = Array.from(GRAPHEMES.segment(text), ({ segment }) => segment);
  for (let kept = Math.min(letters.length - 1, MOST_CHARACTERS); kept > 1; kept--) {
    const cut = `${letters.slice(0, kept >> 1).join("")}…${letters.slice(-Math.ceil(kept / 2)).join("")}`;
    if (measure(cut) <= room) return cut;
  }
  return "…";
}

/** Fits names that stand side by side. The words that all of them share are the first to go. */
export function fittedApart(texts: string[], room: number, measure: Measure): string[] {
  if (widest(texts, measure) <= room) return texts;
  const distinct = new Set(texts).size;
  const shorter = WORD_ENDS.map((end) => withoutShared(texts, end)).filter(
    (own) => distinct > 1 && new Set(own).size === distinct,
  );
  const chosen = shorter.find((own) => widest(own, measure) <= room) ?? shorter.at(-1) ?? texts;
  return chosen.map((it) => fitted(it, room, measure));
}

function withoutShared(texts: string[], wordEnd: RegExp): string[] {
  const words = texts.map((text) => text.split(wordEnd));
  const [first = []] = words;
  const shared = new Set(first.filter((word) => word !== "· " && words.every((own) => own.includes(word))));
  return words.map((own) =>
    own
      .map((word) => (shared.has(word) ? "…" : word))
      .join("")
      .replace(/…+/g, "…"),
  );
}

export function wrapped(text: string, room: number, measure: Measure): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && measure(longer) <= room) lines[lines.length - 1] = longer;
    else lines.push(fitted(word, room, measure));
  }
  return lines;
}
