// Whether a provider is worth waiting for. One bad request must not stop a run, and one bad minute must not cost a trial.
import { runningNow } from "../support/running-time.ts";
import type { Outcome } from "./ending.ts";
import { isBroken, isSuccess, type Relayed } from "./relay.ts";

const BACKOFF_MS = { least: 500, most: 15_000 };
/** A provider that has not yet answered in this run is more likely misaddressed than down. */
const FIRST_PATIENCE_MS = { unreachable: 5_000, failing: 90_000 };
/** Resends of a request that fails while others succeed, or that may be billed each time. */
const MAX_STRIKES = 3;
const REFUSALS_TO_STOP = 2;
const FAILED_TRIALS_TO_STOP = 3;
const NOTICE_AFTER_MS = 3_000;

export interface Watcher {
  /** How long an outage is waited out. */
  patienceMs: number;
  onOutage(sentence: string): void;
  /** No further request goes to this provider. */
  onHopeless(sentence: string): void;
}

/** What is remembered of one request from one sending to the next. */
export interface Resends {
  /** When it first failed. */
  since?: number;
  strikes: number;
  successesSeen: number;
}

export interface Verdict {
  /** For every request to the model. */
  pauseMs: number;
  resend: boolean;
}

export class Health {
  /** Why nothing more is sent. */
  hopeless: string | undefined;
  readonly #name: string;
  readonly #watcher: Watcher;
  #successes = 0;
  #hasConnected = false;
  #refusals = 0;
  /** Since the last success. */
  #outage: { since: number; trials: Set<string>; isTold: boolean } | undefined;

  constructor(name: string, watcher: Watcher) {
    this.#name = name;
    this.#watcher = watcher;
  }

  get isPatient(): boolean {
    return this.#watcher.patienceMs > 0;
  }

  newRequest(): Resends {
    return { strikes: 0, successesSeen: this.#successes };
  }

  /** Notes how a sending ended. Undefined unless it failed in a way that is worth a pause. */
  judge(
    trial: string,
    request: Resends,
    relayed: Relayed,
    outcome: Outcome,
    mayBeBilled: boolean,
  ): Verdict | undefined {
    this.#hasConnected ||= relayed.wasSent;
    if (isSuccess(relayed.status) && !isBroken(relayed.reply)) {
      this.#successes++;
      [this.#outage, this.#refusals] = [undefined, 0];
      return undefined;
    }
    if (outcome.kind !== "fault") return undefined;
    if (outcome.permanent) {
      // Once a model has answered, a 404 is about one request, as when no route takes its image.
      const isOfAccount = ["auth", "quota"].includes(relayed.reply.error?.kind ?? "");
      if ((isOfAccount || this.#successes === 0) && ++this.#refusals >= REFUSALS_TO_STOP) this.giveUp(outcome.detail);
      return undefined;
    }

    const now = runningNow();
    this.#outage ??= { since: now, trials: new Set(), isTold: false };
    const outageMs = now - this.#outage.since;
    const patienceMs = this.#patienceMs();
    if (outageMs >= patienceMs) {
      const isGeneral = this.#outage.trials.add(trial).size >= FAILED_TRIALS_TO_STOP && patienceMs > 0;
      if (isGeneral) this.giveUp(`It has failed for ${Math.round(outageMs / 1000)} s. ${outcome.detail}`);
      return undefined;
    }
    if (outageMs >= NOTICE_AFTER_MS && !this.#outage.isTold) {
      this.#outage.isTold = true;
      this.#watcher.onOutage(`${this.#name}: waiting up to ${patienceMs / 1000} s. ${outcome.detail}`);
    }
    const failsAlone = request.successesSeen < this.#successes && relayed.reply.error?.kind !== "rate-limit";
    request.successesSeen = this.#successes;
    if (failsAlone || mayBeBilled) request.strikes++;
    request.since ??= now;
    const hasReachedHarness = isSuccess(relayed.status) && !relayed.passOn;
    return {
      pauseMs: Math.min(Math.max(outageMs / 2, BACKOFF_MS.least), BACKOFF_MS.most, patienceMs - outageMs),
      resend: !hasReachedHarness && request.strikes <= MAX_STRIKES && now - request.since < patienceMs,
    };
  }

  #patienceMs(): number {
    const first = this.#hasConnected ? FIRST_PATIENCE_MS.failing : FIRST_PATIENCE_MS.unreachable;
    return Math.min(this.#watcher.patienceMs, this.#successes > 0 ? Infinity : first);
  }

  giveUp(reason: string): void {
    if (this.hopeless) return;
    this.hopeless = reason;
    this.#watcher.onHopeless(`${this.#name}: ${reason}`);
  }
}
