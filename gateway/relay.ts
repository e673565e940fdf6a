import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { messageOf } from "../support/errors.ts";
import { runningNow } from "../support/running-time.ts";
import { headersToHarness } from "./headers.ts";
import type { Outbound } from "./outbound.ts";
import { classifyError, STATUS_OF, UntranslatableError } from "./protocols/errors.ts";
import { ReplyReader } from "./protocols/reply-reader.ts";
import type { Part, Reply, ReplyEvent } from "./protocols/types.ts";
import type { Redactors } from "./redact.ts";
import { breakOff, sendError } from "./refusal.ts";
import type { Call, Listener, Upstream } from "./upstream.ts";

const MAX_REPLY_BYTES = 256 * 2 ** 20;
const MAX_ERROR_BYTES = 2 ** 20;
/** After this a harness needs the keep-alives of a model that thinks in silence. */
const LONGEST_HOLD_MS = 10_000;

export interface RelayContext {
  upstream: Upstream;
  redactors: Redactors;
  usageGraceMs: number;
}

/** The harness's side of one request. */
export interface Client {
  response: ServerResponse;
  /** Aborts when the harness hangs up or its session closes. */
  gone: AbortSignal;
  /** Called as the harness is given a whole reply, since its next request can come before the provider closes. */
  onReply(parts: Part[]): void;
  /** Called with each piece of the model's output, and the time since the one before or since the sending. */
  onOutput?(afterMs: number): void;
  /** Holds a 2xx back until the model's first output, so that one which fails before then can be sent again. */
  mayHold?: boolean;
}

/** What came of sending one request. Nothing in it holds the key. */
export interface Relayed {
  /** Null when no response began. */
  status: number | null;
  headers: IncomingHttpHeaders;
  reply: Reply;
  /** The body of a response other than 2xx, which the harness has not been sent yet: see `sendFailure`. */
  errorBody: string;
  /** Set when a 2xx failed while it was held back. It gives the harness that response after all. */
  passOn: (() => void) | undefined;
  /** Why the connection failed or was given up. */
  broken: string | undefined;
  untranslatable: string | undefined;
  wasSent: boolean;
  firstTokenMs: number | undefined;
  /** Set when the harness left before the reply's end, to how long the model had been silent by then. */
  abandoned: { silentMs: number; hadOutput: boolean } | undefined;
}

export const isSuccess = (status: number | null): boolean => status !== null && status < 300;

/** Providers commit to a 200 early, and report overload or an empty balance inside it. */
export const isBroken = (reply: Reply): boolean => reply.error !== null || !reply.ended;

/** Sends a request and passes a successful response on as it comes, reading it on the way. */
export function relay(context: RelayContext, outbound: Outbound, client: Client): Promise<Relayed> {
  return new Relay(context, outbound, client).finished();
}

/** Gives the harness the response that `relay` held back: the provider's refusal, or word that it is out of reach. */
export function sendFailure(response: ServerResponse, relayed: Relayed, isTranslated: boolean): void {
  const { status, headers, reply, errorBody, broken, passOn } = relayed;
  if (isSuccess(status)) {
    passOn?.();
  } else if (status === null || status < 400) {
    sendError(response, 502, { kind: "server", message: `harnessgrid: ${reply.error?.message ?? broken}` });
  } else if (isTranslated && reply.error) {
    sendError(response, status, reply.error, headers);
  } else {
    response.writeHead(status, headers).end(errorBody);
  }
}

class Relay implements Listener {
  readonly #context: RelayContext;
  readonly #outbound: Outbound;
  readonly #client: Client;
  readonly #reader: ReplyReader;
  readonly #call: Call;
  readonly #startedAt = runningNow();
  readonly #errorChunks: Buffer[] = [];
  readonly #clean: ReturnType<Redactors["content"]["stream"]>;
  #status: number | null = null;
  #headers: Record<string, string> = {};
  #bytes = 0;
  #output: { firstAt: number; lastAt: number } | undefined;
  #abandoned: Relayed["abandoned"];
  #untranslatable: string | undefined;
  #isAnnounced = false;
  #grace: NodeJS.Timeout | undefined;
  #held: { pieces: (Buffer | string)[]; timer: NodeJS.Timeout } | undefined;
  #passOn: Relayed["passOn"];

  constructor(context: RelayContext, outbound: Outbound, client: Client) {
    this.#context = context;
    this.#outbound = outbound;
    this.#client = client;
    this.#reader = new ReplyReader(outbound.protocol);
    this.#clean = context.redactors.content.stream();
    client.gone.addEventListener("abort", this.#onGone);
    this.#call = context.upstream.send(outbound, this);
  }

  start(status: number, headers: IncomingHttpHeaders): void {
    this.#status = status;
    this.#headers = headersToHarness(headers, this.#context.redactors.errors);
    if (!isSuccess(status)) return;
    if (headers["content-encoding"] && headers["content-encoding"] !== "identity") {
      throw new Error("it was compressed, though the request asked for no compression");
    }
    this.#held = { pieces: [], timer: setTimeout(() => this.#release(), LONGEST_HOLD_MS) };
    if (!this.#client.mayHold) this.#release();
  }

  data(chunk: Buffer): void {
    this.#bytes += chunk.length;
    const most = isSuccess(this.#status) ? MAX_REPLY_BYTES : MAX_ERROR_BYTES;
    if (this.#bytes > most) throw new Error(`it is larger than ${most / 2 ** 20} MiB`);
    if (isSuccess(this.#status)) this.#pass(this.#clean.push(chunk));
    else this.#errorChunks.push(chunk);
  }

  async finished(): Promise<Relayed> {
    const { error, wasSent } = await this.#call.ended;
    clearTimeout(this.#grace);
    this.#client.gone.removeEventListener("abort", this.#onGone);
    const { content, errors } = this.#context.redactors;
    const errorBody = errors.text(Buffer.concat(this.#errorChunks).toString());
    const reply = isSuccess(this.#status) ? this.#finish(error === undefined) : this.#readFailure(errorBody);
    return {
      status: this.#status,
      headers: this.#headers,
      reply: {
        ...content.json(reply),
        error: reply.error && { ...reply.error, message: errors.text(reply.error.message) },
      },
      errorBody,
      passOn: this.#passOn,
      broken: error && errors.text(messageOf(error) || String((error as NodeJS.ErrnoException).code)),
      untranslatable: this.#untranslatable,
      wasSent,
      firstTokenMs: this.#output && this.#output.firstAt - this.#startedAt,
      abandoned: this.#abandoned,
    };
  }

  #release(): void {
    if (!this.#held) return;
    const { pieces, timer } = this.#held;
    const { translation, settings } = this.#outbound;
    clearTimeout(timer);
    this.#held = undefined;
    if (translation && !settings.stream) return;
    if (translation) this.#headers["content-type"] = "text/event-stream";
    this.#client.response.writeHead(this.#status ?? 200, this.#headers).write("");
    for (const piece of pieces) this.#write(piece);
  }

  #pass(bytes: Buffer): void {
    const events = this.#reader.push(bytes);
    this.#forward(events, bytes);
    if (this.#outbound.settings.stream) this.#announce(this.#reader.reply);
  }

  #forward(events: ReplyEvent[], bytes?: Buffer): void {
    const { translation, settings } = this.#outbound;
    if (events.length > 0) {
      const now = runningNow();
      this.#client.onOutput?.(now - (this.#output?.lastAt ?? this.#startedAt));
      this.#output = { firstAt: this.#output?.firstAt ?? now, lastAt: now };
      this.#release();
    }
    if (!translation) this.#write(bytes);
    else if (settings.stream) this.#write(this.#translated(() => translation.relay(events, this.#reader.reply)));
  }

  #finish(isClean: boolean): Reply {
    this.#pass(this.#clean.flush());
    this.#forward(this.#reader.end());
    const { reply } = this.#reader;
    this.#announce(reply);
    clearTimeout(this.#held?.timer);
    if (this.#held && isBroken(reply)) this.#passOn = () => this.#endResponse(reply, isClean);
    else this.#endResponse(reply, isClean);
    return reply;
  }

  #endResponse(reply: Reply, isClean: boolean): void {
    const { translation, settings } = this.#outbound;
    const { response } = this.#client;
    this.#release();
    const isWhole = reply.ended || reply.error !== null;

    if (!translation || settings.stream) {
      const rest = translation && isWhole ? this.#translated(() => translation.finish(reply)) : undefined;
      const mayEnd = isWhole || (isClean && !settings.stream);
      if (!response.headersSent) sendError(response, 502, { kind: "server", message: "The reply is unreadable." });
      else if (mayEnd && !this.#untranslatable) response.end(rest);
      else breakOff(response);
      return;
    }
    const body = reply.ended && !reply.error ? this.#translated(() => translation.finish(reply)) : undefined;
    const failure = reply.error ?? { kind: "server", message: this.#untranslatable ?? "The reply broke off." };
    if (body) response.writeHead(200, { ...this.#headers, "content-type": "application/json" }).end(body);
    else sendError(response, STATUS_OF[failure.kind], failure);
  }

  /** A refusal can carry usage too. */
  #readFailure(body: string): Reply {
    const status = this.#status;
    if (status === null) return this.#reader.reply;
    this.#reader.push(Buffer.from(body));
    this.#reader.end();
    const redirect = "The provider redirects this address, and a key never follows a redirect. Correct base_url.";
    const error = status < 400 ? { kind: "server" as const, message: redirect } : classifyError(status, body);
    return { ...this.#reader.reply, error };
  }

  /** The provider bills a reply that cannot be translated, so it is still read to its end. */
  #translated(write: () => string): string | undefined {
    try {
      return this.#untranslatable ? undefined : write();
    } catch (error) {
      this.#untranslatable = error instanceof UntranslatableError ? error.message : `it failed: ${messageOf(error)}`;
      return undefined;
    }
  }

  #write(data: Buffer | string | undefined): void {
    const { response, gone } = this.#client;
    if (!data?.length || gone.aborted) return;
    if (this.#held?.pieces.push(data)) return;
    const wasFull = response.writableNeedDrain;
    if (response.write(data) || wasFull) return;
    this.#call.pause();
    response.once("drain", () => this.#call.resume());
  }

  #announce(reply: Reply): void {
    const isWhole = reply.ended && !reply.error && reply.stop !== "fault";
    if (!isWhole || this.#isAnnounced || this.#abandoned || this.#untranslatable) return;
    this.#isAnnounced = true;
    this.#client.onReply(this.#context.redactors.content.json(reply.parts));
  }

  readonly #onGone = (): void => {
    if (this.#reader.reply.stop === null) {
      const silentMs = runningNow() - (this.#output?.lastAt ?? this.#startedAt);
      this.#abandoned = { silentMs, hadOutput: this.#output !== undefined };
    }
    this.#grace = setTimeout(() => this.#call.abort(new Error("the harness hung up")), this.#context.usageGraceMs);
    this.#call.resume();
  };
}
