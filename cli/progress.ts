import Big from "big.js";
import { createLogUpdate } from "log-update";
import { formatDuration } from "../analysis/formats.ts";
import { markedLabel } from "../analysis/wording.ts";
import { formatMoney } from "../billing/money.ts";
import type { AttemptRecord, RequestRecord } from "../results/record.ts";
import { lacksSomeCost } from "../runner/history.ts";
import type { Reporter } from "../runner/run.ts";
import { printNote } from "./print.ts";

const REDRAW_MS = 200;
const BAR_WIDTH = 20;

/** A status line that updates in place on a terminal, and a plain line per attempt anywhere else. */
export class Progress implements Reporter {
  readonly #total: number;
  readonly #live = process.stderr.isTTY && process.env.TERM !== "dumb" ? createLogUpdate(process.stderr) : undefined;
  readonly #spend = new Map<string, Big>();
  /** By trial, the cost so far of each request of the attempt under way. */
  readonly #counted = new Map<string, Map<number, string>>();
  #timer: NodeJS.Timeout | undefined;
  #tally = { done: 0, passed: 0, errors: 0 };
  #pace = { since: Date.now(), done: 0 };
  #waitingUntil = 0;
  #isSpendPartial = false;
  #isScripted = false;
  #lastError: string | null = null;

  constructor(total: number) {
    this.#total = total;
  }

  note(line: string): void {
    this.#live?.clear();
    printNote(line);
  }

  begin({ graded, passed, billed, isSpendPartial }: Parameters<Reporter["begin"]>[0]): void {
    this.#tally = { done: graded, passed, errors: 0 };
    this.#pace = { since: Date.now(), done: 0 };
    this.#isSpendPartial = isSpendPartial;
    for (const [currency, amount] of billed) this.#spend.set(currency, new Big(amount));
    if (graded > 0) this.note(`Resuming: ${graded} of ${this.#total} trials are already graded.`);
    if (this.#live) this.#timer = setInterval(() => this.#live?.(this.#statusLine()), REDRAW_MS);
  }

  request({ trial, request, cost, currency }: RequestRecord): void {
    if (cost === null || currency === null) return;
    const counted = this.#counted.get(trial) ?? new Map<number, string>();
    const added = new Big(cost).minus(counted.get(request) ?? 0);
    this.#spend.set(currency, added.plus(this.#spend.get(currency) ?? 0));
    this.#counted.set(trial, counted.set(request, cost));
  }

  attempt(record: AttemptRecord, willRetry: boolean): void {
    const { status, label, detail, task, model, harness, profile, wall_ms } = record;
    this.#counted.delete(record.trial);
    this.#counted.delete(`judge:${record.trial}`);
    this.#isSpendPartial ||= lacksSomeCost(record);
    this.#isScripted ||= record.scripted;
    if (label === "interrupted") return;
    if (!willRetry) {
      this.#tally.done++;
      this.#pace.done++;
      if (status === "passed") this.#tally.passed++;
      if (status === "error") this.#tally.errors++;
    }
    if (this.#live && status !== "error") return;

    const result = `${willRetry ? "retrying" : status}${label ? ` (${label})` : ""}${record.model_graded ? " [model-graded]" : ""}`;
    const cell = `${markedLabel({ label: model, scripted: record.scripted })} · ${harness} · ${profile}`;
    const time = wall_ms === null ? [] : [formatDuration(wall_ms)];
    const line = [`[${this.#tally.done}/${this.#total}] ${result}`, task, cell, ...time, `spent ${this.#spendText()}`];
    // One cause often ends every trial under way.
    const isNews = status === "error" && detail !== this.#lastError;
    if (isNews) this.#lastError = detail;
    this.note(line.join("  ") + (isNews ? `\n    ${detail?.replaceAll("\n", "\n    ")}` : ""));
  }

  waiting(until: number): void {
    if (until <= this.#waitingUntil) return;
    this.#waitingUntil = until;
    this.#pace = { since: until, done: 0 };
    this.note(
      `Waiting for off-peak rates: going on at ${new Date(until).toISOString()}, in ${formatDuration(until - Date.now())}.`,
    );
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#live?.clear();
    this.#live?.done();
  }

  #statusLine(): string {
    const { done, passed, errors } = this.#tally;
    const filled = Math.floor((BAR_WIDTH * done) / this.#total);
    return [
      `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done}/${this.#total} done`,
      `${passed} passed`,
      ...(errors > 0 ? [`${errors} in error`] : []),
      `spent ${this.#spendText()}`,
      this.#timeLeft(),
      ...(this.#isScripted ? ["scripted"] : []),
    ].join(" · ");
  }

  #spendText(): string {
    const amounts = [...this.#spend].map(([currency, amount]) => formatMoney(amount.toFixed(), currency)).join(" + ");
    if (!amounts) return this.#isSpendPartial ? "an unknown amount" : "nothing";
    return this.#isSpendPartial ? `at least ${amounts}` : amounts;
  }

  #timeLeft(): string {
    const now = Date.now();
    if (now < this.#waitingUntil) return `off-peak in ${formatDuration(this.#waitingUntil - now)}`;
    if (this.#pace.done === 0) return "time left unknown";
    return `${formatDuration(((now - this.#pace.since) / this.#pace.done) * (this.#total - this.#tally.done))} left`;
  }
}
