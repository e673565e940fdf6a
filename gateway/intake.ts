import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { sharedEnds } from "../results/delta.ts";
import type { Loan } from "./body-memory.ts";
import { HistoryParser, MAX_DEPTH, type ParsedBody } from "./history-parser.ts";
import { routeRequest } from "./protocols/index.ts";
import type { Conversation, Protocol, Route, WireRequest } from "./protocols/types.ts";
import { splitTarget } from "./protocols/wire.ts";
import type { Redactor } from "./redact.ts";
import { Refusal } from "./refusal.ts";

const MIB = 2 ** 20;
const MAX_BODY_BYTES = 64 * MIB;
const MAX_OPEN_BYTES = 256 * MIB;
const NO_LOAN: Loan = { concat: Buffer.concat, giveBack() {} };

interface Parsed extends Pick<ParsedBody, "marks"> {
  wire: WireRequest;
  conversation: Conversation;
}

/** A harness's request, read whole. */
export interface Incoming {
  protocol: Protocol;
  /** With its query, and without a token. */
  path: string;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  loan: Loan;
  /** Throws a `Refusal` for a body that is no request. */
  parsed(): Parsed;
  /** Frees the parsed form, which is several times the bytes, until it is asked for again. */
  shrink(): void;
}

/** Reads the requests of one session, within its limits of size. */
export class Intake {
  readonly #redactor: Redactor;
  readonly #history = new HistoryParser();
  #openBytes = 0;
  #lastClean: Buffer = Buffer.alloc(0);

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  get remembered(): Buffer[] {
    return [this.#lastClean, ...this.#history.remembered];
  }

  async read(request: IncomingMessage, response: ServerResponse, loan = NO_LOAN): Promise<Incoming> {
    const { method, url = "", headers } = request;
    const { path, query } = splitTarget(url);
    const routed = method === "POST" ? routeRequest(url) : undefined;
    if (!routed) throw new Refusal(404, `${method} ${path.slice(0, 200)} is not a model request.`);
    if ((headers["content-encoding"] ?? "identity") !== "identity") {
      throw new Refusal(415, "a compressed request cannot be recorded. Turn off the harness's request compression.");
    }
    const bytes = this.#withoutKeys(await this.#readBody(request, response, loan));
    const { protocol, route } = routed;
    let parsed: Parsed | undefined;
    return {
      protocol,
      path: path + query,
      headers,
      bytes,
      loan,
      parsed: () => (parsed ??= this.#parse(bytes, protocol, route)),
      shrink() {
        parsed = undefined;
      },
    };
  }

  /** A harness never has the key, unless its task was given the same variable. */
  #withoutKeys(body: Buffer): Buffer {
    const bytes = this.#redactor.bytes(body, sharedEnds(body, this.#lastClean).prefix);
    if (bytes === body) this.#lastClean = body;
    return bytes;
  }

  #readBody(request: IncomingMessage, response: ServerResponse, loan: Loan): Promise<Buffer> {
    let chunks: Buffer[] = [];
    let size = 0;
    response.once("close", () => {
      this.#openBytes -= size;
    });
    return new Promise((resolve, reject) => {
      const collect = (chunk: Buffer): void => {
        size += chunk.length;
        this.#openBytes += chunk.length;
        chunks.push(chunk);
        const announced = Number(request.headers["content-length"] ?? size);
        if (announced <= MAX_BODY_BYTES && this.#openBytes <= MAX_OPEN_BYTES) return;
        request.off("data", collect);
        chunks = [];
        const limits = `${MAX_BODY_BYTES / MIB} MiB, and a trial's open requests ${MAX_OPEN_BYTES / MIB} MiB together`;
        reject(new Refusal(413, `a request may hold ${limits}.`));
      };
      request.on("data", collect).on("error", reject);
      request.once("end", () => resolve(loan.concat(chunks.splice(0))));
    });
  }

  #parse(bytes: Buffer, protocol: Protocol, route: Route): Parsed {
    let body: ParsedBody;
    try {
      if (!isUtf8(bytes)) throw new SyntaxError("it is not UTF-8");
      body = this.#history.parse(bytes);
    } catch (error) {
      const tooDeep = `the request nests more than ${MAX_DEPTH} levels deep.`;
      throw new Refusal(
        400,
        error instanceof RangeError ? tooDeep : "the request's body is not a JSON object in UTF-8.",
      );
    }
    const wire = { ...route, body: body.value };
    return { marks: body.marks, wire, conversation: protocol.readRequest(wire) };
  }
}

/** Answers a `count-tokens` request that no provider will see, at the usual four bytes a token. */
export function sendTokenEstimate({ protocol, bytes }: Incoming, response: ServerResponse): void {
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify(protocol.writeTokenCount?.(Math.ceil(bytes.length / 4)) ?? {}));
}
