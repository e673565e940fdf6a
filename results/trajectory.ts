// One attempt's requests and replies as append-only JSONL. A body is stored as its difference from a recent one, so
// the file grows with the length of a conversation, not its square. docs/gateway.md describes the lines.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { sharedEnds, toParts } from "./delta.ts";
import { JsonlAppender, readLines } from "./jsonl.ts";
import {
  type Encoded,
  type Entry,
  type Exchange,
  type Head,
  type Side,
  TrajectoryDecoder,
} from "./trajectory-decoder.ts";

/** How many recent bodies the writer and the reader hold, and so how many conversations can interleave cheaply. */
const SLOTS = 32;
const NOTHING = Buffer.alloc(0);

/** `body` must be UTF-8. */
export interface StoredRequest extends Head {
  body: Buffer;
}

export type StoredExchange<Reply> = Exchange<Buffer, Reply>;

export class TrajectoryWriter<Reply extends object> {
  readonly #path: string;
  #file: JsonlAppender | undefined;
  /** The most recently used is last. */
  readonly #slots = new Map<number, Buffer>();
  readonly #heads: Partial<Record<Side, string>> = {};

  constructor(path: string) {
    this.#path = path;
  }

  /** The bodies that later ones will be stored against. */
  get remembered(): Buffer[] {
    return [...this.#slots.values()];
  }

  /** After this throws, the file takes no further request, since the next would be stored against a lost one. */
  request(request: number, received: StoredRequest, sent: StoredRequest): void {
    const entry = { request, head: this.#newHead("received", received), ...this.#remember(received.body) };
    const head = this.#newHead("sent", sent);
    if (sent.protocol !== received.protocol) {
      this.#append({ ...entry, sent: { head, ...this.#remember(sent.body, received.body) } });
    } else if (head || sent.body !== received.body) {
      this.#append({ ...entry, sent: { head, body: toParts(sent.body, received.body) } });
    } else {
      this.#append(entry);
    }
  }

  reply(request: number, reply: Reply): void {
    this.#append({ reply: request, ...reply });
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
    this.#slots.clear();
  }

  #newHead(side: Side, { protocol, path, headers }: Head): Head | undefined {
    const head = { protocol, path, headers };
    const before = this.#heads[side];
    this.#heads[side] = JSON.stringify(head);
    return this.#heads[side] === before ? undefined : head;
  }

  #remember(body: Buffer, ...others: Buffer[]): Encoded {
    let [from, best] = [0, -1];
    for (const [slot, candidate] of this.#slots) {
      const { prefix, suffix } = sharedEnds(body, candidate);
      // Coarse, so that a few bytes that agree by chance do not outweigh being recent.
      const score = (prefix + suffix) >> 5;
      if (score >= best) [from, best] = [slot, score];
    }
    const base = this.#slots.get(from) ?? NOTHING;
    const parts = toParts(body, base, ...others);
    const copied = parts.reduce((sum, part) => sum + (typeof part !== "string" && part[0] === 0 ? part[2] : 0), 0);
    const continuesBase = base.length - copied <= base.length / 50;
    const [leastRecent = 0] = this.#slots.keys();
    const to = continuesBase ? from : this.#slots.size < SLOTS ? this.#slots.size : leastRecent;
    this.#slots.delete(to);
    this.#slots.set(to, body);
    return { slots: [from, to], body: parts };
  }

  #append(entry: Entry): void {
    if (!this.#file) {
      mkdirSync(dirname(this.#path), { recursive: true });
      this.#file = new JsonlAppender(this.#path);
    }
    this.#file.append(entry);
  }
}

/** Every exchange in the order that they ended, then those that never did. An absent file has none. */
export function* readTrajectory<Reply>(path: string): Generator<StoredExchange<Reply>> {
  const decoder = new TrajectoryDecoder<Buffer, Reply>(Buffer.concat);
  for (const line of readLines(path)) {
    let ended: StoredExchange<Reply> | undefined;
    try {
      ended = decoder.read(JSON.parse(line.text));
    } catch (error) {
      throw new InputError(`${path}:${line.number}: the trajectory cannot be read from here on: ${messageOf(error)}.`);
    }
    if (ended) yield ended;
  }
  yield* decoder.open.values();
}
