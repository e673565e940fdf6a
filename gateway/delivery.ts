// Takes a session's requests to the provider: waits for leave, records, relays, and sends again what may yet succeed.

import type { ServerResponse } from "node:http";
import Big from "big.js";
import { runningNow } from "../support/running-time.ts";
import { Admission, type Ticket } from "./admission.ts";
import { type Budget, chargeOf } from "./budget.ts";
import { PromptBounds } from "./ceiling.ts";
import type { Conversations, Thread } from "./conversations.ts";
import { hung, type Outcome, outcomeOf } from "./ending.ts";
import type { Incoming } from "./intake.ts";
import { type Lane, LONGEST_PAUSE_MS, retryAfterMs } from "./lane.ts";
import { tokensOf } from "./meter.ts";
import type { Model } from "./models.ts";
import type { Outbound, Outfitter } from "./outbound.ts";
import type { Part } from "./protocols/types.ts";
import type { Recorder } from "./recorder.ts";
import type { Refusal } from "./refusal.ts";
import { isSuccess, type RelayContext, type Relayed, relay, sendFailure } from "./relay.ts";
import type { Ending } from "./types.ts";

/** How often a Retry-After is heeded when no outage is being waited out. */
const RESENDS = 3;

/** One request of the harness's, on its way. */
export interface Job {
  incoming: Incoming;
  thread: Thread;
  response: ServerResponse;
  gone: AbortSignal;
}

export interface SessionParts {
  trial: string;
  model: Model;
  lane: Lane;
  budget: Budget | undefined;
  context: RelayContext;
  outfitter: Outfitter;
  recorder: Recorder;
  conversations: Conversations;
  stopped: AbortSignal;
  stop(ending: Ending): Refusal;
  refusal(): Refusal;
}

export class Delivery {
  readonly used = { cost: new Big(0), tokens: 0 };
  readonly #session: SessionParts;
  readonly #admission: Admission;
  readonly #prompts = new PromptBounds();
  #asked = 0;
  /** The latest request, if the harness was given its fault. */
  #failed: { thread: Thread; sentAtMs: number } | undefined;

  constructor(session: SessionParts) {
    this.#session = session;
    this.#admission = new Admission(session.model, session.lane, session.budget);
  }

  get queuedMs(): number {
    return this.#admission.queuedMs;
  }

  get remembered(): Buffer | undefined {
    return this.#prompts.remembered;
  }

  async deliver(job: Job, outbound: Outbound): Promise<Outcome> {
    const prompt = this.#prompts.of(outbound.body, job.incoming.parsed().conversation);
    job.incoming.shrink();
    const { trial, lane, stop } = this.#session;
    const memory = lane.health.newRequest();
    // A harness that is given a fault waits in its own way before it asks again. That is the outage's time too.
    if (this.#failed?.thread === job.thread) this.#admission.refund(this.#agentNow() - this.#failed.sentAtMs);
    this.#failed = undefined;
    const serial = ++this.#asked;
    for (let resends = 0; ; resends++) {
      const queuedAt = runningNow();
      const ticket = await this.#admission.admit(outbound, prompt.tokens, job.gone);
      const queuedMs = runningNow() - queuedAt;
      if (!ticket) return { kind: "abandoned", silentMs: queuedMs, hadOutput: false, wasQueued: true };
      if (ticket === "refused")
        throw stop({ label: "budget", detail: "The grid's budget cannot pay for the next request." });

      const sentAtMs = this.#agentNow();
      const { relayed, outcome, mayBeBilled } = await this.#send(job, outbound, ticket, queuedMs);
      if (relayed.reply.usage && relayed.reply.usageIsFinal) prompt.learn(relayed.reply.usage);
      const mayPass = outcome.kind === "fault" && !outcome.permanent && !isSuccess(relayed.status);
      const askedMs = mayPass ? retryAfterMs(relayed.headers, relayed.errorBody) : undefined;
      const verdict = lane.health.judge(trial, memory, relayed, outcome, mayBeBilled);
      if (verdict || askedMs !== undefined) lane.pause(Math.max(askedMs ?? 0, verdict?.pauseMs ?? 0));
      const mayResend = verdict?.resend || (askedMs !== undefined && askedMs <= LONGEST_PAUSE_MS && resends < RESENDS);
      if (mayResend && !relayed.abandoned) {
        this.#admission.refund(runningNow() - queuedAt - queuedMs);
        continue;
      }
      if (verdict && job.thread.hasTools && serial === this.#asked) this.#failed = { thread: job.thread, sentAtMs };
      sendFailure(job.response, relayed, outbound.translation !== undefined);
      // A provider can refuse a request that is still being sent, but it answers only one that it has read.
      if (outcome.kind === "answered" && resends === 0) job.incoming.loan.giveBack();
      return outcome;
    }
  }

  #agentNow(): number {
    return runningNow() - this.queuedMs;
  }

  /** Uses the ticket up. */
  async #send(
    { incoming, thread, response, gone }: Job,
    whole: Outbound,
    ticket: Ticket,
    queuedMs: number,
  ): Promise<{ relayed: Relayed; outcome: Outcome; mayBeBilled: boolean }> {
    const { trial, lane, context, outfitter, recorder, conversations, stopped, stop, refusal } = this.#session;
    let charge = "0";
    try {
      const { hopeless } = lane.health;
      if (hopeless) stop({ label: "provider", detail: hopeless, permanent: true });
      if (stopped.aborted || gone.aborted) throw refusal();
      const outbound = ticket.loweredTo === undefined ? whole : outfitter.prepare(incoming, ticket.loweredTo);
      const isSide = !conversations.main().has(thread);
      const row = recorder.begin({ incoming, outbound, ticket, thread, isSide, queuedMs });
      if (!row) throw refusal();

      charge = ticket.amount.toFixed();
      const onReply = (parts: Part[]): void => conversations.answered(thread, row.request, parts);
      const onOutput = (afterMs: number): void => lane.silence.heard(afterMs);
      lane.silence.sent(trial);
      const relayed = await relay(context, outbound, {
        response,
        gone,
        onReply,
        onOutput,
        mayHold: lane.health.isPatient,
      });
      const own = outcomeOf(relayed, outbound.url);
      const ended = row.end(relayed, own);
      const outcome = own.kind === "abandoned" && lane.silence.explains(own.silentMs) ? hung(own.silentMs) : own;
      charge = chargeOf(ended);
      this.used.cost = this.used.cost.plus(ended.cost ?? 0);
      this.used.tokens += tokensOf(ended);

      const isCapAtFault =
        outcome.kind === "truncation" || (outcome.kind === "rejected" && /tokens/i.test(outcome.detail));
      if (ticket.loweredTo !== undefined && isCapAtFault) {
        stop({ label: "budget", detail: `The grid's budget left only ${ticket.loweredTo} tokens for a reply.` });
      }
      return { relayed, outcome, mayBeBilled: tokensOf(ended) > 0 || !ended.complete };
    } finally {
      ticket.settle(charge);
    }
  }
}
