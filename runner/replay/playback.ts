// Stands in for the gateway in one attempt. It has no way to a provider.
import { Door } from "../../gateway/door.ts";
import { totalOf } from "../../gateway/meter.ts";
import { ReplaySession, type ReplaySummary } from "../../gateway/replay.ts";
import type { Session } from "../../gateway/types.ts";

/** Where the recording's clock ran out: this long after this many replies. */
export interface Cutoff {
  replies: number;
  afterMs: number;
}

export class Playback {
  readonly door = new Door();
  /** Set once the agent has ended. */
  summary: ReplaySummary | undefined;
  readonly #trajectory: string;
  readonly #cutoff: Cutoff | undefined;
  readonly #timeUp = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #replies = 0;

  constructor(trajectory: string, cutoff: Cutoff | undefined) {
    this.#trajectory = trajectory;
    this.#cutoff = cutoff;
  }

  open(): Session {
    const replay = new ReplaySession(this.#trajectory, this.door, () => this.#onReply());
    return {
      token: replay.token,
      origin: replay.origin,
      accept: replay.accept,
      stopped: AbortSignal.any([replay.stopped, this.#timeUp.signal]),
      queuedMs: 0,
      close: async () => {
        clearTimeout(this.#timer);
        this.summary ??= replay.close();
        const metered = { ...totalOf([], null), requests: this.summary.replayed, turns: null, tool_calls: null };
        return { metered, scripted: false, translated: false, ending: undefined };
      },
    };
  }

  /** Recorded replies come at once. Left to the task's timeout, the last tool would get the model's time as well. */
  #onReply(): void {
    if (++this.#replies === this.#cutoff?.replies)
      this.#timer = setTimeout(() => this.#timeUp.abort(), this.#cutoff.afterMs);
  }
}
