// Finds the parts of a JSON text without parsing them. Whether they are valid is left to `JSON.parse`.
export const [COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from(",:[]{}");
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACES = new Set(Buffer.from(" \t\r\n"));

/** Where the brackets of a list or an object are, and its own commas and colons between them. */
export type Marks = number[];

export function afterSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (SPACES.has(bytes[at] ?? 0)) at++;
  return at;
}

/** The comma, colon or closing bracket that ends the key or value at `from`. */
export function nextMark(bytes: Buffer, from: number): number {
  for (let at = from, depth = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = closingQuote(bytes, at);
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT ? --depth < 0 : depth === 0 && isSeparator(byte)) return at;
  }
  throw new SyntaxError("the JSON ends early");
}

export function marksFrom(bytes: Buffer, opening: number): Marks {
  const marks = [opening];
  let at = opening;
  do {
    at = nextMark(bytes, at + 1);
    marks.push(at);
  } while (isSeparator(bytes[at]));
  return marks;
}

/** Past the end if there is none. */
function closingQuote(bytes: Buffer, opening: number): number {
  for (let at = bytes.indexOf(QUOTE, opening + 1); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    let backslashes = 0;
    while (bytes[at - backslashes - 1] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return bytes.length;
}

function isSeparator(byte: number | undefined): boolean {
  return byte === COMMA || byte === COLON;
}
