// Describes one UTF-8 text as ranges of others plus what is new, in time linear in their sizes.

/** New text, or a range of a source. */
export type Part = string | [source: number, offset: number, length: number];

interface Match {
  source: number;
  offset: number;
  /** Where it starts in the target. */
  at: number;
  length: number;
}

/** The shortest range worth copying. */
const BLOCK = 32;
const MULTIPLIER = 0x01000193;
const OUTGOING_WEIGHT = Array.from({ length: BLOCK }).reduce<number>((power) => Math.imul(power, MULTIPLIER), 1);
/** A native comparison costs as much as this many bytes in a loop, so it is made only of larger pieces. */
const SHORT = 128;
const STRIDES = [2 ** 17, 2 ** 12, SHORT];
/** After this much with no long match, the search begins to leap. A match that it lands in is still found whole. */
const PATIENCE = 4096;

/** How many bytes agree going forward from the two offsets. */
export function runAfter(a: Buffer, aAt: number, b: Buffer, bAt: number, most: number): number {
  let run = 0;
  while (run < most && run < SHORT && a[aAt + run] === b[bAt + run]) run++;
  if (run < SHORT) return run;
  for (const stride of STRIDES) {
    while (run + stride <= most && a.compare(b, bAt + run, bAt + run + stride, aAt + run, aAt + run + stride) === 0) {
      run += stride;
    }
  }
  while (run < most && a[aAt + run] === b[bAt + run]) run++;
  return run;
}

/** How many bytes agree going back from the two offsets. */
function runBefore(a: Buffer, aAt: number, b: Buffer, bAt: number, most: number): number {
  let run = 0;
  while (run < most && run < SHORT && a[aAt - run - 1] === b[bAt - run - 1]) run++;
  if (run < SHORT) return run;
  for (const stride of STRIDES) {
    while (run + stride <= most && a.compare(b, bAt - run - stride, bAt - run, aAt - run - stride, aAt - run) === 0) {
      run += stride;
    }
  }
  while (run < most && a[aAt - run - 1] === b[bAt - run - 1]) run++;
  return run;
}

type Ends = { prefix: number; suffix: number };
/** The search for keys, the budget and the trajectory all compare a request with the one before. */
const knownEnds = new WeakMap<Buffer, WeakMap<Buffer, Ends>>();

/** The lengths of the prefix and the suffix that two texts share. They never overlap. Change neither text later. */
export function sharedEnds(a: Buffer, b: Buffer): Ends {
  const known = knownEnds.get(a) ?? new WeakMap<Buffer, Ends>();
  const shorter = Math.min(a.length, b.length);
  let ends = known.get(b);
  // A text whose memory was taken back has become empty.
  if (!ends || shorter === 0) {
    const prefix = runAfter(a, 0, b, 0, shorter);
    ends = { prefix, suffix: runBefore(a, a.length, b, b.length, shorter - prefix) };
    knownEnds.set(a, known.set(b, ends));
  }
  return ends;
}

function hashBlock(bytes: Buffer, at: number): number {
  let hash = 0;
  for (let i = at; i < at + BLOCK; i++) hash = (Math.imul(hash, MULTIPLIER) + (bytes[i] as number)) | 0;
  return hash;
}

/** Finds blocks of the sources in `target[from, to)` with a rolling hash, and grows each both ways. */
function matchesWithin(target: Buffer, from: number, to: number, sources: Buffer[]): Match[] {
  if (to - from < BLOCK) return [];
  const blockCount = sources.reduce((count, source) => count + source.length / BLOCK, 1);
  const shift = Math.clz32(blockCount * 2);
  const bucket = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> shift;
  // A place is offset × sources + source + 1. Going backwards lets the earliest of equal blocks stand.
  const places = new Int32Array(2 ** (32 - shift));
  sources.forEach((bytes, source) => {
    for (let offset = bytes.length - BLOCK; offset >= 0; offset -= BLOCK) {
      places[bucket(hashBlock(bytes, offset))] = offset * sources.length + source + 1;
    }
  });

  const matches: Match[] = [];
  let covered = from;
  let at = from;
  let [lastLong, leapAt] = [from, from + PATIENCE];
  let hash = hashBlock(target, at);
  while (at + BLOCK <= to) {
    if (at >= leapAt) {
      at += Math.min((at - lastLong) >> 4, PATIENCE);
      // The sources' blocks lie end to end, so one of this many places starts a block.
      leapAt = at + BLOCK;
      if (at + BLOCK > to) break;
      hash = hashBlock(target, at);
    }
    const place = (places[bucket(hash)] as number) - 1;
    const source = place % sources.length;
    const offset = (place - source) / sources.length;
    const bytes = place < 0 ? undefined : sources[source];
    const mayMatch = bytes && bytes[offset] === target[at] && bytes[offset + BLOCK - 1] === target[at + BLOCK - 1];
    const after = mayMatch ? runAfter(bytes, offset, target, at, Math.min(bytes.length - offset, to - at)) : 0;
    if (bytes && after >= BLOCK) {
      const before = runBefore(bytes, offset, target, at, Math.min(offset, at - covered));
      matches.push({ source, offset: offset - before, at: at - before, length: before + after });
      at += after;
      covered = at;
      if (before + after >= SHORT) [lastLong, leapAt] = [at, at + PATIENCE];
      if (at + BLOCK <= to) hash = hashBlock(target, at);
    } else {
      const outgoing = Math.imul(target[at] as number, OUTGOING_WEIGHT);
      hash = (Math.imul(hash, MULTIPLIER) - outgoing + (target[at + BLOCK] ?? 0)) | 0;
      at++;
    }
  }
  return matches;
}

const isInsideCharacter = (bytes: Buffer, at: number): boolean => ((bytes[at] ?? 0) & 0xc0) === 0x80;

/** `target` as parts. `base`, source 0, is the text most like it; `others` are sources 1 and up. */
export function toParts(target: Buffer, base: Buffer, ...others: Buffer[]): Part[] {
  const { prefix, suffix } = sharedEnds(target, base);
  const middle = base.subarray(prefix, base.length - suffix);
  const matches: Match[] = [
    { source: 0, offset: 0, at: 0, length: prefix },
    ...matchesWithin(target, prefix, target.length - suffix, [middle, ...others]).map((match) =>
      match.source === 0 ? { ...match, offset: match.offset + prefix } : match,
    ),
    { source: 0, offset: base.length - suffix, at: target.length - suffix, length: suffix },
  ];

  const parts: Part[] = [];
  let covered = 0;
  for (const { source, offset, at, length } of matches) {
    // New text is stored as a string, so it must hold whole characters.
    let [start, end] = [at, at + length];
    while (isInsideCharacter(target, start)) start++;
    while (isInsideCharacter(target, end)) end--;
    if (end - start < BLOCK / 2) continue;
    if (start > covered) parts.push(target.toString("utf8", covered, start));
    parts.push([source, offset + start - at, end - start]);
    covered = end;
  }
  if (covered < target.length) parts.push(target.toString("utf8", covered));
  return parts;
}
