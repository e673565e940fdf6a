import type { IncomingHttpHeaders } from "node:http";
import type { Health } from "./health.ts";
import { Silence } from "./silence.ts";
import { WaitingLine } from "./waiting-line.ts";

/** A longer Retry-After pauses the lane for this long, and goes to the harness. */
export const LONGEST_PAUSE_MS = 120_000;

/** The way to one model at one provider, shared by all sessions: its concurrency limit, its pauses and its health. */
export class Lane {
  readonly health: Health;
  readonly silence = new Silence();
  readonly #line = new WaitingLine();
  #limit = Infinity;
  #inFlight = 0;
  #pause: { until: number; timer: NodeJS.Timeout } | undefined;

  constructor(health: Health) {
    this.health = health;
  }

  /** Where two entries of a grid name one model, the lower limit holds. */
  limitTo(limit: number | null): void {
    this.#limit = Math.min(this.#limit, limit ?? Infinity);
  }

  /** False if `signal` aborted first. Otherwise call `leave` afterwards. */
  async enter(signal: AbortSignal): Promise<boolean> {
    const take = () => (this.#pause || this.#inFlight >= this.#limit ? undefined : ++this.#inFlight);
    return (await this.#line.wait(take, signal)) !== undefined;
  }

  leave(): void {
    this.#inFlight--;
    this.#line.advance();
  }

  pause(askedMs: number): void {
    const ms = Math.min(askedMs, LONGEST_PAUSE_MS);
    const until = performance.now() + ms;
    if (this.#pause && this.#pause.until >= until) return;
    clearTimeout(this.#pause?.timer);
    const resume = (): void => {
      this.#pause = undefined;
      this.#line.advance();
    };
    this.#pause = { until, timer: setTimeout(resume, ms + 1).unref() };
  }
}

/** The wait that a refusal asks for: in either header, as seconds or a date, or in Gemini's body. */
export function retryAfterMs(headers: IncomingHttpHeaders, body: string): number | undefined {
  const after = headers["retry-after"] ?? /"retryDelay"\s*:\s*"([\d.]+)s"/.exec(body)?.[1];
  const readings = [Number(headers["retry-after-ms"] || undefined), Number(after || undefined) * 1000];
  const ms = [...readings, Date.parse(String(after)) - Date.now()].find((reading) => !Number.isNaN(reading));
  return ms === undefined ? undefined : Math.max(0, ms);
}
