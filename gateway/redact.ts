import { asBytes, longestFirst, spellingsOf } from "../support/hide-values.ts";

const MARK = "[redacted]";

/**
 * Local servers take placeholders such as `x` or `ollama`, and removing those from what a model reads and writes would
 * change the trial. So a short key or a plain word is removed only from errors and headers.
 */
export interface Redactors {
  content: Redactor;
  errors: Redactor;
}

export function redactorsFor(key = ""): Redactors {
  return { content: contentRedactor(key), errors: new Redactor(key.length < 4 ? "" : key) };
}

export function contentRedactor(...secrets: string[]): Redactor {
  return new Redactor(...secrets.filter((secret) => !/^(.{1,7}|[a-z]{1,15})$/i.test(secret)));
}

/** Takes secrets out of text and of byte streams. */
export class Redactor {
  readonly #spellings: string[];
  readonly #inBytes: string[];

  constructor(...secrets: string[]) {
    this.#spellings = secrets.flatMap(spellingsOf).sort(longestFirst);
    this.#inBytes = this.#spellings.map(asBytes);
  }

  text(text: string): string {
    return without(this.#spellings, text);
  }

  /** For what was put together from a stream, whose events can each hold a piece of the key. */
  json<Value>(value: Value): Value {
    if (this.#spellings.length === 0) return value;
    const clean = (_: string, it: unknown): unknown => (typeof it === "string" ? this.text(it) : it);
    const text = JSON.stringify(value);
    return this.text(text) === text ? value : JSON.parse(text, clean);
  }

  /** The same buffer when it holds no key. Its first `clean` bytes are known to hold none. */
  bytes(bytes: Buffer, clean = 0): Buffer {
    const holdsKey = this.#inBytes.some((it) => bytes.includes(it, Math.max(0, clean - it.length), "latin1"));
    return holdsKey ? Buffer.from(without(this.#inBytes, bytes.toString("latin1")), "latin1") : bytes;
  }

  /** For a stream. It keeps back only an end that could begin the key, which `flush` returns. */
  stream(): { push(chunk: Buffer): Buffer; flush(): Buffer } {
    let kept: Buffer = Buffer.alloc(0);
    return {
      push: (chunk) => {
        const clean = this.bytes(kept.length > 0 ? Buffer.concat([kept, chunk]) : chunk);
        const cut = clean.length - this.#unfinished(clean);
        kept = clean.subarray(cut);
        return clean.subarray(0, cut);
      },
      flush: () => kept,
    };
  }

  #unfinished(bytes: Buffer): number {
    let longest = 0;
    for (const spelling of this.#inBytes) {
      for (let length = Math.min(spelling.length - 1, bytes.length); length > longest; length--) {
        const at = bytes.length - length;
        if (bytes[at] === spelling.charCodeAt(0) && spelling.startsWith(bytes.toString("latin1", at))) longest = length;
      }
    }
    return longest;
  }
}

function without(spellings: string[], text: string): string {
  return spellings.reduce((clean, spelling) => clean.replaceAll(spelling, MARK), text);
}
