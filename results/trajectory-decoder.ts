// Rebuilds requests from the lines of a trajectory. It uses nothing of Node's, since a report does this in the browser.
import type { Part } from "./delta.ts";

export interface Head {
  protocol: string;
  /** With its query. */
  path: string;
  /** Only those that change what the model does. */
  headers: Record<string, string>;
}

export interface Encoded {
  /** Left out when it is the same as on the line before. */
  head?: Head | undefined;
  /** The slot that is source 0, and the slot that this body then takes. */
  slots?: [from: number, to: number];
  body: Part[];
}

export type Entry = ({ request: number; sent?: Encoded | undefined } & Encoded) | { reply: number };
export type Side = "received" | "sent";

export interface Exchange<Bytes, Reply> {
  request: number;
  /** As the harness sent it. */
  received: Head & { body: Bytes };
  /** As the provider got it. */
  sent: Head & { body: Bytes };
  /** Null until it has ended, and for good when the runner died first. */
  reply: Reply | null;
}

export class TrajectoryDecoder<Bytes extends Uint8Array, Reply> {
  /** The requests that have no reply yet, by number. */
  readonly open = new Map<number, Exchange<Bytes, Reply>>();
  readonly #slots: Bytes[] = [];
  readonly #heads: Partial<Record<Side, Head>> = {};
  readonly #concat: (pieces: Uint8Array[]) => Bytes;

  constructor(concat: (pieces: Uint8Array[]) => Bytes) {
    this.#concat = concat;
  }

  /** Takes the next line, and returns the exchange that it ends, if any. */
  read(entry: Entry): Exchange<Bytes, Reply> | undefined {
    if ("request" in entry) {
      const received = this.#decode("received", entry);
      const sent = this.#decode("sent", entry.sent, received.body);
      this.open.set(entry.request, { request: entry.request, received, sent, reply: null });
      return undefined;
    }
    const { reply: request, ...reply } = entry;
    const exchange = this.open.get(request);
    if (!exchange) throw new Error("it answers a request that is not there");
    this.open.delete(request);
    return { ...exchange, reply: reply as Reply };
  }

  #decode(side: Side, encoded: Encoded | undefined, received = this.#concat([])): Head & { body: Bytes } {
    const head = encoded?.head ?? this.#heads[side];
    if (!head) throw new Error("it follows a request that is not there");
    this.#heads[side] = head;
    if (!encoded) return { ...head, body: received };
    const sources = encoded.slots ? [this.#slots[encoded.slots[0]], received] : [received];
    const body = this.#concat(piecesOf(encoded.body, sources));
    if (encoded.slots) this.#slots[encoded.slots[1]] = body;
    return { ...head, body };
  }
}

const encoder = new TextEncoder();

/** The bytes that each part stands for. */
export function piecesOf(parts: readonly Part[], sources: readonly (Uint8Array | undefined)[]): Uint8Array[] {
  return parts.map((part) => {
    if (typeof part === "string") return encoder.encode(part);
    const [source, offset, length] = part;
    const range = sources[source]?.subarray(offset, offset + length);
    if (range?.length !== length) throw new Error("it copies from a request that is not there");
    return range;
  });
}
