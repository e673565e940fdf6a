import Big from "big.js";
import { runningNow } from "../support/running-time.ts";
import type { Budget } from "./budget.ts";
import { Ceiling } from "./ceiling.ts";
import type { Lane } from "./lane.ts";
import { endpointFor, type Model } from "./models.ts";
import type { Outbound } from "./outbound.ts";

/** For a request that names no cap, to a model whose `max_output_tokens` is not known. */
const ASSUMED_MAX_OUTPUT = 131_072;
/** A cap that we add must be one that such a model accepts. */
const SAFE_CAP = 16_384;
/** A reply cut shorter than this would be paid for and of no use. */
const LEAST_USEFUL_OUTPUT = 256;

/** Leave to send one request now. */
export interface Ticket {
  /** The instant that it was priced at, which is its dispatch. */
  at: number;
  ceiling: Ceiling | undefined;
  /** The most that it can cost. */
  amount: Big;
  /** Over all of its replies. */
  maxOutput: number;
  /** The `maxOutputTokens` to send, when the budget cannot pay for the harness's own. */
  loweredTo: number | undefined;
  /** Call it exactly once, with what the request takes from the budget. */
  settle(charge: string): void;
}

/** The way from one session to its provider: a place in the model's lane, then money from the budget. */
export class Admission {
  readonly #model: Model;
  readonly #lane: Lane;
  readonly #budget: Budget | undefined;
  #waiting = 0;
  #inFlight = 0;
  #heldUp = { ms: 0, since: undefined as number | undefined };

  constructor(model: Model, lane: Lane, budget: Budget | undefined) {
    this.#model = model;
    this.#lane = lane;
    this.#budget = budget;
  }

  get queuedMs(): number {
    const { ms, since } = this.#heldUp;
    return ms + (since === undefined ? 0 : runningNow() - since);
  }

  /** The time of a request that failed and is sent again was not the agent's either. */
  refund(ms: number): void {
    if (this.#inFlight === 0) this.#heldUp.ms += ms;
  }

  /** `refused` when the budget cannot pay for it, and undefined if the harness left first. */
  async admit(outbound: Outbound, promptTokens: number, gone: AbortSignal): Promise<Ticket | "refused" | undefined> {
    this.#count(1, 0);
    const isInLane = await this.#lane.enter(gone);
    const planFor = (available?: Big, isFinal = true) => this.#plan(outbound, promptTokens, available, isFinal);
    const plan = isInLane ? await (this.#budget ? this.#budget.reserve(planFor, gone) : planFor()) : undefined;
    if (plan === undefined || plan === "refused") {
      if (isInLane) this.#lane.leave();
      this.#count(-1, 0);
      return plan;
    }
    this.#count(-1, 1);
    const settle = (charge: string): void => {
      this.#budget?.settle(plan.amount, charge);
      this.#lane.leave();
      this.#count(0, -1);
    };
    return { ...plan, settle };
  }

  /** Waiting leaves the request as the harness wrote it, so its cap is lowered only when waiting cannot help. */
  #plan(
    { protocol, settings }: Outbound,
    promptTokens: number,
    available: Big | undefined,
    isFinal: boolean,
  ): Omit<Ticket, "settle"> | undefined {
    const at = Date.now();
    const ceiling = Ceiling.at(at, this.#model.tariff, promptTokens);
    const cap = settings.maxOutputTokens || endpointFor(this.#model, protocol.name).compat.max_output_tokens;
    const plan = (perReply: number, loweredTo?: number) => {
      const maxOutput = perReply * settings.choices;
      return { at, ceiling, maxOutput, loweredTo, amount: ceiling?.withOutput(maxOutput) ?? new Big(0) };
    };
    const whole = plan(cap ?? ASSUMED_MAX_OUTPUT);
    if (!available || (ceiling && whole.amount.lte(available))) return whole;
    if (!ceiling || !isFinal) return undefined;
    const lowered = Math.min(Math.floor(ceiling.outputFor(available) / settings.choices), cap ?? SAFE_CAP);
    return lowered >= LEAST_USEFUL_OUTPUT ? plan(lowered, lowered) : undefined;
  }

  #count(waiting: number, inFlight: number): void {
    this.#waiting += waiting;
    this.#inFlight += inFlight;
    const isHeldUp = this.#waiting > 0 && this.#inFlight === 0;
    this.#heldUp = { ms: this.queuedMs, since: isHeldUp ? runningNow() : undefined };
  }
}
