/** A secret as it is, and as URLs and the usual writers of JSON spell it, inside other JSON too. Longest first. */
export function spellingsOf(secret: string): string[] {
  const quoted = (text: string): string => JSON.stringify(text).slice(1, -1);
  const inAscii = (text: string): string =>
    text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const inJson = [quoted(secret), inAscii(quoted(secret))].flatMap((text) => [text, text.replaceAll("/", "\\/")]);
  const spellings = new Set([secret, encodeURIComponent(secret), ...inJson, ...inJson.map(quoted)]);
  return secret ? [...spellings].sort(longestFirst) : [];
}

/** The order in which to replace secrets, since one may hold another. */
export const longestFirst = (a: string, b: string): number => b.length - a.length;

/** A text's UTF-8 with one character for each byte, so that it can be sought in bytes that are read as Latin-1. */
export const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** Puts `[NAME]` in place of each spelling of each value. Other bytes stay as they are. */
export function hideValues(content: Buffer, values: Record<string, string>): Buffer {
  const spellings = Object.entries(values).flatMap(([name, value]) =>
    spellingsOf(value).map((text) => ({ name, text: asBytes(text) })),
  );
  if (spellings.length === 0) return content;
  let bytes = content.toString("latin1");
  for (const { name, text } of spellings.sort((a, b) => longestFirst(a.text, b.text))) {
    bytes = bytes.replaceAll(text, `[${name}]`);
  }
  return Buffer.from(bytes, "latin1");
}

export function hideInText(text: string, values: Record<string, string>): string {
  return hideValues(Buffer.from(text), values).toString();
}
