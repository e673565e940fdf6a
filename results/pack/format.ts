// A pack is a run as tar, then Brotli, then stored gzip for its checksum. A run holds each tool's output three times,
// so two things are rearranged, which lets Brotli store that output once.

export const PACK_EXTENSION = ".hgz";
export const PACK_VERSION = { name: "harnessgrid-pack", text: "1\n" };

/** An attempt's lines of the run's tool calls. Beside its transcript, they are within Brotli's reach. */
export const CALLS_PART = "tool_calls.part";

/** A trajectory holds JSON within JSON. With one level of escapes taken off, its text is spelt as in the transcript. */
export const UNESCAPED = "trajectory.unescaped";
export const TRAJECTORY = "trajectory.jsonl";

/** Brotli looks back this far, so a longer trajectory has nothing to gain. */
export const WINDOW_BITS = 24;

// JSON holds no raw control character, so two can stand for its own quotes and escapes.
const [QUOTE, ESCAPE] = ["\x01", "\x02"];
const SPELLINGS = new Map([
  ['"', '\\"'],
  ["\\", "\\\\"],
  [QUOTE, '"'],
  [ESCAPE, "\\"],
]);
const MEANINGS = new Map([...SPELLINGS].map(([meaning, spelling]) => [spelling, meaning]));
const MEANT = new RegExp(`["\\\\${QUOTE}${ESCAPE}]`, "g");

/** Undefined for bytes that `escaped` would not give back. */
export function unescaped(bytes: Buffer): Buffer | undefined {
  const result = respelt(bytes, /\\["\\]?|"/g, MEANINGS);
  return escaped(result).equals(bytes) ? result : undefined;
}

export function escaped(bytes: Buffer): Buffer {
  return respelt(bytes, MEANT, SPELLINGS);
}

function respelt(bytes: Buffer, pattern: RegExp, table: Map<string, string>): Buffer {
  return Buffer.from(
    bytes.toString("latin1").replace(pattern, (found) => table.get(found) as string),
    "latin1",
  );
}

export function isPack(path: string): boolean {
  return path.toLowerCase().endsWith(PACK_EXTENSION);
}
