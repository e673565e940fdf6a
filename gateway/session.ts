import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { formatMoney } from "../billing/money.ts";
import { messageOf } from "../support/errors.ts";
import { runningNow } from "../support/running-time.ts";
import { checkAccount, type Manner, mannerOf } from "./account-check.ts";
import { BodyMemory } from "./body-memory.ts";
import type { Budget } from "./budget.ts";
import { Conversations, type Thread } from "./conversations.ts";
import { Delivery, type Job, type SessionParts } from "./delivery.ts";
import type { Door, Pass } from "./door.ts";
import { endingOf, gotReply, type Outcome, type Step, scoredRejection } from "./ending.ts";
import { type Incoming, Intake, sendTokenEstimate } from "./intake.ts";
import type { Lane } from "./lane.ts";
import { totalOf } from "./meter.ts";
import { isTranslated, requireKey } from "./models.ts";
import { Outfitter, Untranslatable, WrongModel } from "./outbound.ts";
import type { RecordedReply } from "./recorded.ts";
import { Recorder } from "./recorder.ts";
import { contentRedactor, redactorsFor } from "./redact.ts";
import { Refusal } from "./refusal.ts";
import { isSuccess, type RelayContext, relay, sendFailure } from "./relay.ts";
import { sendRecorded } from "./send-recorded.ts";
import { SUBAGENT_HEADER } from "./subagent-header.ts";
import { Terms } from "./terms.ts";
import type { Checked, Ending, Session, SessionOptions, SessionSummary } from "./types.ts";
import type { Upstream } from "./upstream.ts";

const DEFAULT_REQUEST_LIMIT = 1000;
const COMPACTION_HEADER = "x-deepseek-harness-compact";

/** What a session has in common with the others. */
export interface Shared {
  door: Door;
  upstream: Upstream;
  lane: Lane;
  budget: Budget | undefined;
  usageGraceMs: number;
  onClose(): void;
}

export class MeteredSession implements Session {
  readonly token: string;
  readonly origin: string;
  readonly #options: SessionOptions;
  readonly #shared: Shared;
  readonly #context: RelayContext;
  readonly #pass: Pass;
  readonly #intake: Intake;
  readonly #outfitter: Outfitter;
  readonly #terms: Terms;
  readonly #parts: SessionParts;
  readonly #delivery: Delivery;
  readonly #recorder: Recorder;
  readonly #conversations = new Conversations((call, result) => this.#recorder.toolCall(call, result));
  readonly #memory = new BodyMemory(() => [
    ...this.#intake.remembered,
    ...this.#recorder.remembered,
    this.#delivery.remembered,
  ]);
  readonly #stopper = new AbortController();
  /** Where the task's present step began: in `#steps`, and on the agent's clock. */
  #since = { index: 0, atMs: runningNow() };
  readonly #steps: Step[] = [];
  readonly #serving = new Map<AbortController, Promise<void>>();
  #tokenCounts = 0;
  #stoppedFor: Ending | undefined;
  #lastRefusal: string | undefined;
  /** Of the first request that was answered, and until then of the latest. */
  #manner: (Manner & { wasAnswered?: true }) | undefined;
  /** Of the latest rejection that ended a step. */
  #check: Promise<void> | undefined;
  #checkWaitMs = 0;
  #accountFault: Ending | undefined;
  /** Set as the agent ends its last step, to the time that it had. */
  #lastStepMs: Promise<number> | undefined;
  #summary: Promise<SessionSummary> | undefined;

  constructor(options: SessionOptions, shared: Shared) {
    const key = requireKey(options.model);
    this.#options = options;
    this.#shared = shared;
    this.#context = { upstream: shared.upstream, usageGraceMs: shared.usageGraceMs, redactors: redactorsFor(key) };
    this.#intake = new Intake(contentRedactor(key ?? "", ...(options.secrets ?? [])));
    this.#outfitter = new Outfitter(options.model, options.pins ?? {}, key);
    this.#terms = new Terms(options);
    this.#recorder = new Recorder(options, () => this.#stop({ label: "setup", detail: "The run cannot be written." }));
    this.#parts = {
      trial: options.trial,
      model: options.model,
      lane: shared.lane,
      budget: shared.budget,
      context: this.#context,
      outfitter: this.#outfitter,
      recorder: this.#recorder,
      conversations: this.#conversations,
      stopped: this.stopped,
      stop: (ending) => this.#stop(ending),
      refusal: () => this.#refusal(),
    };
    this.#delivery = new Delivery(this.#parts);
    this.#pass = shared.door.issue((request, response) => this.#handle(request, response));
    this.token = this.#pass.token;
    this.origin = this.#pass.origin;
  }

  get stopped(): AbortSignal {
    return this.#stopper.signal;
  }

  get queuedMs(): number {
    return this.#delivery.queuedMs + this.#checkWaitMs;
  }

  readonly accept = (connection: Duplex): void => this.#pass.accept(connection);

  close(): Promise<SessionSummary> {
    this.#summary ??= this.#close();
    return this.#summary;
  }

  async endStep(isLast: boolean): Promise<SessionSummary> {
    const agentMs = await (isLast ? this.#endLastStep() : this.#hangUp());
    const summary = this.#summarize(agentMs);
    if (!isLast) {
      this.#conversations.restart();
      this.#since = { index: this.#steps.length, atMs: runningNow() - this.queuedMs };
    }
    return summary;
  }

  async awaitCheck(): Promise<Checked | undefined> {
    if (!this.#check) return undefined;
    const since = runningNow();
    await this.#check;
    this.#checkWaitMs += runningNow() - since;
    return { ending: this.#accountFault, requests: this.#recorder.rows.length };
  }

  async #close(): Promise<SessionSummary> {
    const agentMs = await this.#endLastStep();
    await this.awaitCheck();
    this.#recorder.close(this.#conversations.main());
    this.#shared.onClose();
    return this.#summarize(agentMs);
  }

  #endLastStep(): Promise<number> {
    this.#lastStepMs ??= this.#hangUp();
    this.#pass.revoke();
    return this.#lastStepMs;
  }

  /** Ends the requests in flight and begins any check. Resolves to the time that the agent had. */
  async #hangUp(): Promise<number> {
    const agentMs = runningNow() - this.queuedMs - this.#since.atMs;
    for (const gone of this.#serving.keys()) gone.abort();
    await Promise.allSettled(this.#serving.values());
    this.#conversations.close();
    this.#check = this.#checkRejection(agentMs) ?? this.#check;
    return agentMs;
  }

  #checkRejection(agentMs: number): Promise<void> | undefined {
    const { interrupt } = this.#options;
    const rejection = scoredRejection(...this.#wire(agentMs));
    const isGraded = !this.#stoppedFor || this.#stoppedFor.label === "limit";
    if (!rejection || !isGraded || !this.#manner || !interrupt || interrupt.aborted) return undefined;
    const check = { session: this.#parts, door: this.#shared.door, intake: this.#intake, manner: this.#manner };
    return checkAccount({ ...check, interrupt }, rejection).then((fault) => {
      this.#accountFault = fault;
    });
  }

  /** What the present step's ending is read from. */
  #wire(agentMs: number): Parameters<typeof endingOf> {
    return [this.#steps.slice(this.#since.index), this.#conversations.main(), agentMs, this.#isTranslated];
  }

  get #isTranslated(): boolean {
    return this.#recorder.rows.some((row) => row.protocol !== row.upstream_protocol);
  }

  #summarize(agentMs: number): SessionSummary {
    const main = this.#conversations.main();
    const { rows, toolCalls, unsentResults, failure } = this.#recorder;
    if (failure) throw failure.error;
    const turns = this.#steps.filter(({ thread, outcome }) => main.has(thread) && gotReply(outcome));
    const breach = this.#terms.verdict(main, turns.length);
    return {
      metered: { ...totalOf(rows, this.#options.model.tariff), turns: turns.length, tool_calls: toolCalls },
      scripted: this.#recorder.scripted ?? false,
      translated: this.#isTranslated,
      unsentResults,
      ending: breach ? { label: "setup", detail: breach } : this.#ending(endingOf(...this.#wire(agentMs))),
    };
  }

  #ending(onTheWire: Ending | undefined): Ending | undefined {
    // A harness that retries a broken provider without end reaches the request limit through no fault of the model's.
    if (this.#stoppedFor?.label === "limit" && onTheWire?.label === "provider") return onTheWire;
    const neverBegan = this.#steps.length === 0 && this.#lastRefusal;
    const refused = neverBegan
      ? { label: "setup" as const, detail: `The gateway refused the harness: ${neverBegan}` }
      : undefined;
    return this.#accountFault ?? this.#stoppedFor ?? onTheWire ?? refused;
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.once("close", () => response.writableFinished || gone.abort());
    try {
      const incoming = await this.#intake.read(request, response, this.#memory.loan());
      if (this.#lastStepMs) return;
      const serve = incoming.parsed().wire.kind === "generate" ? this.#generate : this.#countTokens;
      const serving = serve.call(this, incoming, response, gone.signal);
      this.#serving.set(gone, serving);
      await serving;
    } catch (error) {
      if (error instanceof Refusal && request.method === "POST") this.#lastRefusal = error.message;
      // The harness goes on without whatever it wanted that model for, so it is no longer the one that the cell names.
      if (error instanceof WrongModel) this.#terms.note(`The gateway refused the harness: ${error.message}`);
      throw error;
    } finally {
      this.#serving.delete(gone);
    }
  }

  async #generate(incoming: Incoming, response: ServerResponse, gone: AbortSignal): Promise<void> {
    // Before any refusal, since this request holds the results of the last reply's tool calls.
    const { headers } = incoming;
    const subagent = headers[SUBAGENT_HEADER]?.toString();
    const thread = this.#conversations.observe(incoming.parsed().conversation, COMPACTION_HEADER in headers, subagent);
    this.#checkRequest(incoming, thread);
    this.#checkLimits();
    const unsent: Outcome = { kind: "abandoned", silentMs: 0, hadOutput: false };
    const step: Step = { thread, startedAt: runningNow(), endedAt: Infinity, outcome: unsent };
    this.#steps.push(step);
    try {
      const job = { incoming, thread, response, gone };
      const recorded = this.#options.prelude?.take(incoming.parsed().conversation, incoming.protocol.name);
      step.outcome = recorded ? this.#repeat(job, recorded) : await this.#deliver(job);
    } catch (error) {
      const isOurFailing = error instanceof Untranslatable || !(error instanceof Refusal);
      if (isOurFailing) step.outcome = { kind: "unserved", detail: `The request cannot be sent: ${messageOf(error)}` };
      throw error;
    } finally {
      step.endedAt = runningNow();
    }
  }

  #repeat({ incoming, thread, response }: Job, reply: RecordedReply): Outcome {
    const request = this.#recorder.repeated(incoming, thread, reply);
    if (request === undefined) throw this.#refusal();
    this.#conversations.answered(thread, request, reply.parts);
    sendRecorded(reply, incoming.protocol, incoming.parsed().conversation, response);
    return { kind: reply.stop === "length" ? "truncation" : "answered" };
  }

  async #deliver(job: Job): Promise<Outcome> {
    const outbound = this.#outfitter.prepare(job.incoming);
    this.#hold(job.thread, this.#terms.checkSettings(outbound.settings));
    const manner = this.#manner?.wasAnswered ? this.#manner : mannerOf(job.incoming, outbound);
    this.#manner = manner;
    const outcome = await this.#delivery.deliver(job, outbound);
    if (gotReply(outcome) && !this.#manner.wasAnswered) this.#manner = { ...manner, wasAnswered: true };
    return outcome;
  }

  /** Counting is free and shows the model nothing, so it has no row. */
  async #countTokens(incoming: Incoming, response: ServerResponse, gone: AbortSignal): Promise<void> {
    this.#outfitter.check(incoming);
    const { model, limits } = this.#options;
    const isWithinLimit = ++this.#tokenCounts <= (limits?.requests ?? DEFAULT_REQUEST_LIMIT);
    if (!isWithinLimit || isTranslated(model, incoming.protocol.name)) return sendTokenEstimate(incoming, response);
    const context = { ...this.#context, usageGraceMs: 0 };
    const relayed = await relay(context, this.#outfitter.prepare(incoming), { response, gone, onReply() {} });
    if (!isSuccess(relayed.status)) sendFailure(response, relayed, false);
  }

  #checkRequest(incoming: Incoming, thread: Thread): void {
    const { conversation } = incoming.parsed();
    const leak = this.#terms.checkNetwork(incoming.protocol.name, conversation);
    this.#hold(thread, leak);
    // A search that the model asked its harness for fails, as any use of the network would, and the trial goes on.
    if (leak) throw new Refusal(400, leak);
    this.#outfitter.check(incoming);
    this.#hold(thread, this.#terms.checkTools(incoming.protocol.name, conversation));
    this.#hold(thread, this.#options.prelude?.objection(conversation));
  }

  /** Stops the attempt at once where the conversation is surely the agent's own, so that nothing more is spent. */
  #hold(thread: Thread, breach: string | undefined): void {
    if (!breach) return;
    this.#terms.note(breach, thread);
    if (thread.hasTools && this.#conversations.main().has(thread)) throw this.#stop({ label: "setup", detail: breach });
  }

  #checkLimits(): void {
    const { cost, tokens = Infinity, requests = DEFAULT_REQUEST_LIMIT } = this.#options.limits ?? {};
    const reached = (limit: string) =>
      this.#stop({ label: "limit", detail: `The trial reached its limit of ${limit}.` });
    if (this.#stoppedFor) throw this.#refusal();
    if (this.#steps.length >= requests) throw reached(`${requests} requests`);
    if (this.#delivery.used.tokens >= tokens) throw reached(`${tokens} tokens`);
    if (cost !== undefined && this.#delivery.used.cost.gte(cost)) {
      throw reached(formatMoney(cost, this.#options.model.tariff?.currency ?? ""));
    }
  }

  #stop(ending: Ending): Refusal {
    this.#stoppedFor ??= ending;
    this.#stopper.abort(new Error(this.#stoppedFor.detail));
    return this.#refusal();
  }

  /** 402 is the one status that nearly every harness takes as final. */
  #refusal(): Refusal {
    return new Refusal(402, this.#stoppedFor?.detail ?? "The trial has ended.");
  }
}
