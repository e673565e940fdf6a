import { Budget } from "./budget.ts";
import { Door } from "./door.ts";
import { Health, type Watcher } from "./health.ts";
import { Lane } from "./lane.ts";
import { type Model, requirePrice } from "./models.ts";
import { MeteredSession } from "./session.ts";
import type { GatewayOptions, Session, SessionOptions } from "./types.ts";
import { Upstream } from "./upstream.ts";

const USAGE_GRACE_MS = 5000;
/** Above the longest reply that is not streamed. Without it a dead connection holds a task with no timeout for ever. */
const SILENCE_MS = 3_600_000;

const UNWATCHED: Watcher = { patienceMs: 0, onOutage() {}, onHopeless() {} };

/** The one meter of a run: every model request of every trial passes it. */
export class Gateway {
  readonly #options: GatewayOptions;
  readonly #door: Door;
  readonly #upstream: Upstream;
  readonly #budget: Budget | undefined;
  readonly #lanes = new Map<string, Lane>();
  readonly #sessions = new Set<Session>();

  private constructor(options: GatewayOptions, door: Door, upstream: Upstream) {
    this.#options = options;
    this.#door = door;
    this.#upstream = upstream;
    this.#budget = options.budget && new Budget(options.budget.amount, options.spent);
  }

  static async start(options: GatewayOptions = {}): Promise<Gateway> {
    const upstream = await Upstream.create(options.silenceMs ?? SILENCE_MS);
    const door = new Door();
    await door.listen();
    return new Gateway(options, door, upstream);
  }

  /** What the budget counts as spent, ceilings of incomplete requests included, and what requests in flight hold. */
  get balance(): { spent: string; reserved: string } | undefined {
    return this.#budget?.balance;
  }

  /** Throws an `InputError` if the model has no key, or no price that the budget or the cost limit can use. */
  open(options: SessionOptions): Session {
    const { budget, usageGraceMs = USAGE_GRACE_MS } = this.#options;
    if (budget || options.limits?.cost !== undefined) requirePrice(options.model, budget?.currency);
    const session: Session = new MeteredSession(options, {
      door: this.#door,
      upstream: this.#upstream,
      lane: this.#laneOf(options.model),
      budget: this.#budget,
      usageGraceMs,
      onClose: () => this.#sessions.delete(session),
    });
    this.#sessions.add(session);
    return session;
  }

  /** Closes the sessions that are still open first, so that their requests are recorded. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#sessions].map((session) => session.close()));
    await Promise.all([this.#door.close(), this.#upstream.close()]);
  }

  /** Providers count per account and model, whatever the grid calls it. */
  #laneOf({ id, endpoints, api_key_env, model, concurrency }: Model): Lane {
    const name = JSON.stringify([new URL(endpoints[0].base_url).origin, api_key_env, model]);
    const lane = this.#lanes.get(name) ?? new Lane(new Health(`Model "${id}"`, this.#options.watcher ?? UNWATCHED));
    this.#lanes.set(name, lane);
    lane.limitTo(concurrency);
    return lane;
  }
}
