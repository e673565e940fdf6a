import Big from "big.js";
import { cardAt } from "../billing/tariff.ts";
import { promptTokens } from "../billing/usage.ts";
import type { RequestRecord } from "../results/record.ts";
import { type StoredRequest, TrajectoryWriter } from "../results/trajectory.ts";
import type { Ticket } from "./admission.ts";
import { Ceiling, streamedAtMost } from "./ceiling.ts";
import type { Call, Thread } from "./conversations.ts";
import type { Outcome } from "./ending.ts";
import { featureHeaders } from "./headers.ts";
import type { Incoming } from "./intake.ts";
import { endedRow, UNKNOWN_TOKENS } from "./meter.ts";
import type { Outbound } from "./outbound.ts";
import type { ToolResultPart } from "./protocols/types.ts";
import { type RecordedReply, recordedReply } from "./recorded.ts";
import type { Relayed } from "./relay.ts";
import { SCRIPTED_HEADER } from "./scripted/marker.ts";
import type { SessionOptions, UnsentResult } from "./types.ts";

/** A stream's first row covers this much of it, and each later row twice as much. */
const FIRST_STRETCH_MS = 30_000;

export interface Dispatch {
  incoming: Incoming;
  outbound: Outbound;
  ticket: Ticket;
  thread: Thread;
  isSide: boolean;
  queuedMs: number;
}

export interface OpenRow {
  request: number;
  end(relayed: Relayed, outcome: Outcome): RequestRecord;
}

export const HUNG_UP = "The harness hung up.";

/** Writes down one session: its rows and its trajectory. */
export class Recorder {
  /** The latest row of each request. */
  readonly rows: RequestRecord[] = [];
  toolCalls = 0;
  /** Null until a response has come. */
  scripted: boolean | null = null;
  /** The first failure to write. */
  failure: { error: unknown } | undefined;
  /** The results that came since a conversation's last request was written down. */
  readonly #unsent = new Map<Thread, UnsentResult[]>();
  readonly #options: SessionOptions;
  readonly #onFailure: () => void;
  readonly #trajectory: TrajectoryWriter<RecordedReply>;

  constructor(options: SessionOptions, onFailure: () => void) {
    this.#options = options;
    this.#onFailure = onFailure;
    this.#trajectory = new TrajectoryWriter(options.trajectoryPath);
  }

  get remembered(): Buffer[] {
    return this.#trajectory.remembered;
  }

  /** Undefined if the request could not be written down, and so must not be sent. */
  begin(dispatch: Dispatch): OpenRow | undefined {
    const { incoming, outbound, ticket } = dispatch;
    const request = this.rows.length + 1;
    const received = stored(incoming);
    const sent = {
      protocol: outbound.protocol.name,
      path: outbound.url.pathname + outbound.url.search,
      headers: featureHeaders(outbound.headers),
      body: outbound.body,
    };
    if (this.failure || !this.#write(() => this.#trajectory.request(request, received, sent))) return undefined;
    this.#unsent.delete(dispatch.thread);

    // If the runner dies, the last row is what a resumed budget counts. Its streams die with it, so they need not
    // count as if they had run to their cap.
    const row = this.#dispatchedRow(request, dispatch);
    let timer: NodeJS.Timeout | undefined;
    const cover = (fromMs: number, untilMs: number): boolean => {
      const output = Math.min(
        ticket.maxOutput,
        outbound.stopsOnHangup ? streamedAtMost(untilMs) * outbound.settings.choices : Infinity,
      );
      const isWritten = this.#put({ ...row, cost_ceiling: ticket.ceiling?.withOutput(output).toFixed() ?? null });
      if (isWritten && ticket.ceiling && output < ticket.maxOutput) {
        timer = setTimeout(() => cover(untilMs, untilMs * 2), untilMs - fromMs).unref();
      }
      return isWritten;
    };
    if (!cover(0, FIRST_STRETCH_MS)) return undefined;

    return {
      request,
      end: (relayed, outcome) => {
        clearTimeout(timer);
        if (relayed.status !== null) this.scripted ||= SCRIPTED_HEADER in relayed.headers;
        const ended = endedRow({ ...row, scripted: this.scripted }, this.#options.model, relayed);
        ended.error = "detail" in outcome ? outcome.detail : relayed.abandoned ? HUNG_UP : null;
        if (!ended.complete || ended.cost === null) {
          const ceiling = this.#ceilingAtEnd(dispatch, relayed);
          ended.cost_ceiling = ceiling
            ? (ceiling.gt(ended.cost ?? 0) ? ceiling : new Big(ended.cost ?? 0)).toFixed()
            : null;
        }
        this.#put(ended);
        this.#write(() => this.#trajectory.reply(request, recordedReply(relayed)));
        return ended;
      },
    };
  }

  /** A request that a recording answered: no provider saw it, so it used and cost nothing. Gives its number. */
  repeated(incoming: Incoming, thread: Thread, reply: RecordedReply): number | undefined {
    const { trial, attempt, model } = this.#options;
    const [request, now] = [this.rows.length + 1, new Date().toISOString()];
    const isWritten = this.#write(() => {
      this.#trajectory.request(request, stored(incoming), stored(incoming));
      this.#trajectory.reply(request, reply);
    });
    this.#unsent.delete(thread);
    const row: RequestRecord = {
      ...{ trial, attempt, request, model: model.id, started_at: now, ended_at: now, http_status: null },
      ...{ input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 },
      ...{ complete: true, tariff_window: null, cost: "0", currency: model.tariff?.currency ?? null },
      ...{ conversation: thread.number, side: thread.subagent !== undefined, replayed: true },
    };
    return isWritten && this.#put(row) ? request : undefined;
  }

  toolCall({ part, request, thread }: Call, result: ToolResultPart | undefined): void {
    this.toolCalls++;
    if (!result) return;
    const unsent = { request, result: { ...result, callId: part.id } };
    if (!this.#unsent.get(thread)?.push(unsent)) this.#unsent.set(thread, [unsent]);
  }

  get unsentResults(): UnsentResult[] {
    return [...this.#unsent.values()].flat();
  }

  /** Which conversations were main is known only now: a title is often asked for before the agent's first turn. */
  close(main: Set<Thread>): void {
    const numbers = new Set([...main].map((thread) => thread.number));
    for (const row of this.rows) {
      const side = !numbers.has(row.conversation ?? 0);
      if (side !== row.side) this.#put({ ...row, side });
    }
    this.#trajectory.close();
  }

  #dispatchedRow(request: number, { incoming, outbound, ticket, thread, isSide, queuedMs }: Dispatch): RequestRecord {
    const { trial, attempt, model } = this.#options;
    const { settings } = outbound;
    return {
      trial,
      attempt,
      request,
      model: model.id,
      started_at: new Date(ticket.at).toISOString(),
      ended_at: null,
      http_status: null,
      complete: false,
      tariff_window: model.tariff && cardAt(model.tariff, ticket.at).window,
      cost: null,
      currency: model.tariff?.currency ?? null,
      ...UNKNOWN_TOKENS,
      conversation: thread.number,
      side: isSide,
      protocol: incoming.protocol.name,
      upstream_protocol: outbound.protocol.name,
      sent_model: settings.model,
      effort: settings.effort ?? null,
      temperature: settings.temperature ?? null,
      top_p: settings.top_p ?? null,
      max_output_tokens: settings.maxOutputTokens ?? null,
      cap_lowered: ticket.loweredTo !== undefined,
      scripted: this.scripted,
      queued_ms: Math.round(queuedMs),
    };
  }

  #ceilingAtEnd({ outbound, ticket }: Dispatch, { reply }: Relayed): Big | undefined {
    if (reply.usage && reply.usageIsFinal) {
      return Ceiling.at(ticket.at, this.#options.model.tariff, promptTokens(reply.usage))?.withOutput(
        reply.usage.output,
      );
    }
    const produced = streamedAtMost(Date.now() - ticket.at, reply.parts) * outbound.settings.choices;
    return ticket.ceiling?.withOutput(
      Math.min(ticket.maxOutput, outbound.stopsOnHangup || reply.ended ? produced : Infinity),
    );
  }

  #put(row: RequestRecord): boolean {
    const isWritten = this.#write(() => this.#options.onRequest(row));
    if (isWritten || row.request <= this.rows.length) this.rows[row.request - 1] = row;
    return isWritten;
  }

  #write(action: () => void): boolean {
    try {
      action();
      return true;
    } catch (error) {
      this.failure ??= { error };
      this.#onFailure();
      return false;
    }
  }
}

function stored({ protocol, path, headers, bytes }: Incoming): StoredRequest {
  return { protocol: protocol.name, path, headers: featureHeaders(headers), body: bytes };
}
