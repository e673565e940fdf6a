import { addAbortListener, setMaxListeners } from "node:events";
import type { Gateway } from "../gateway/gateway.ts";
import { requireKey } from "../gateway/models.ts";
import { storeProfiles } from "../profiles/record.ts";
import type { AttemptRecord, RequestRecord } from "../results/record.ts";
import { logPath } from "../results/run-folder.ts";
import { RunWriter } from "../results/run-writer.ts";
import { Compressor } from "../results/stored/compressor.ts";
import { InputError, isSystemError, RunStopped } from "../support/errors.ts";
import { removeAbandoned, temporaryFiles } from "../support/temporary.ts";
import { modelsOf } from "./cells.ts";
import { type History, readHistory } from "./history.ts";
import { type Installer, installer } from "./install.ts";
import { saveLedger } from "./ledger.ts";
import { nextManifest } from "./manifest.ts";
import { interleave, type Trial } from "./order.ts";
import { secretsOf } from "./own-harnesses.ts";
import type { Plan } from "./plan.ts";
import { cacheVerifiers } from "./regrade/kept-verifiers.ts";
import { takeOver } from "./take-over.ts";
import { type Attempt, runAttempt } from "./trial.ts";
import { tariffsOf, waitForOffPeak } from "./window.ts";

/** With two retries, this outlasts three tries by a harness that gives up after five minutes. */
const OUTAGE_SEC = 600;

export interface Reporter {
  note(line: string): void;
  /** What the folder held of the plan before this run, and all that it has been billed, by currency. */
  begin(earlier: { graded: number; passed: number; billed: Map<string, string>; isSpendPartial: boolean }): void;
  /** A later row for a request replaces the earlier. */
  request(record: RequestRecord): void;
  attempt(record: AttemptRecord, willRetry: boolean): void;
  /** No trial starts before this instant. */
  waiting(until: number): void;
}

export interface RunResult {
  /** Planned trials that have no grade. The same command runs them. */
  ungraded: number;
  isOutOfBudget: boolean;
  /** Why a provider was given up on, which started no more trials. */
  providerFault: string | undefined;
}

/** Hears how each trial ends. Once it has had `enough`, the attempts under way finish and no more start. */
export interface StopRule {
  enough: AbortSignal;
  record(lastAttempt: AttemptRecord): void;
}

/** Runs every trial of the plan that has no grade in `dir` yet. */
export async function runPlan(
  plan: Plan,
  dir: string,
  reporter: Reporter,
  interrupt: AbortSignal,
  stopRule?: StopRule,
): Promise<RunResult> {
  for (const model of modelsOf(plan.arms)) requireKey(model);
  if (plan.judge) requireKey(plan.judge);
  for (const { harness } of plan.arms) secretsOf(harness);
  await removeAbandoned(temporaryFiles());
  const writer = await RunWriter.open(dir);
  const compressor = new Compressor(interrupt);
  try {
    const history = readHistory(dir, writer.manifest);
    const manifest = nextManifest(plan, dir, writer.manifest, history);
    const install = installer((line) => reporter.note(line));
    // Most images are the engine's own kind, and a harness that does not install should stop the run before it spends.
    for (const arm of plan.arms) for (const task of plan.tasks) await install({ arm, task }, plan.provider.platform);
    writer.saveManifest(manifest);
    cacheVerifiers(plan.tasks);
    storeProfiles(
      dir,
      plan.arms.map(({ profile }) => profile),
    );
    await takeOver(writer, history, compressor);
    const result = await new Run(
      { plan, writer, history, install, compressor, reporter, stopRule },
      interrupt,
    ).finish();
    saveLedger(dir);
    compressor.addLog(logPath(dir, "requests"));
    return result;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const isFull = ["ENOSPC", "EDQUOT"].includes(error.code ?? "");
    throw isFull ? explained(error, dir) : new InputError(`${dir}: cannot be a run folder: ${error.message}.`);
  } finally {
    await compressor.done.finally(() => writer.close());
  }
}

function explained(error: unknown, dir: string): unknown {
  if (!(error instanceof InputError || isSystemError(error))) return error;
  const advice = "What was recorded is kept. Put that right, and the same command resumes.";
  return new RunStopped(`the run in ${dir} stopped: ${error.message.replace(/\.$/, "")}. ${advice}`);
}

interface Parts {
  plan: Plan;
  writer: RunWriter;
  history: History;
  install: Installer;
  compressor: Compressor;
  reporter: Reporter;
  stopRule: StopRule | undefined;
}

/** Workers that take trials in the plan's order. */
class Run {
  readonly #plan: Plan;
  readonly #writer: RunWriter;
  readonly #history: History;
  readonly #install: Installer;
  readonly #compressor: Compressor;
  readonly #reporter: Reporter;
  readonly #stopRule: StopRule | undefined;
  readonly #failed = new AbortController();
  readonly #outOfBudget = new AbortController();
  /** Going on with the other models would spend on trials that have no pair. */
  readonly #providerLost = new AbortController();
  /** Ends the attempts under way. */
  readonly #interrupt: AbortSignal;
  /** Lets them finish, and starts no more. */
  readonly #drain: AbortSignal;
  #gateway: Promise<Gateway> | undefined;
  #graded = 0;

  constructor({ plan, writer, history, install, compressor, reporter, stopRule }: Parts, interrupt: AbortSignal) {
    this.#plan = plan;
    this.#writer = writer;
    this.#history = history;
    this.#install = install;
    this.#compressor = compressor;
    this.#reporter = reporter;
    this.#stopRule = stopRule;
    this.#interrupt = AbortSignal.any([interrupt, this.#failed.signal]);
    this.#drain = AbortSignal.any([
      this.#interrupt,
      this.#outOfBudget.signal,
      this.#providerLost.signal,
      ...(stopRule ? [stopRule.enough] : []),
    ]);
    setMaxListeners(0, this.#interrupt, this.#drain);
  }

  async finish(): Promise<RunResult> {
    const { latest, spend, isSpendPartial } = this.#history;
    const pending: Trial[] = [];
    let passed = 0;
    for (const trial of [...interleave(this.#plan)].slice(0, this.#plan.trials)) {
      const status = latest.get(trial.id)?.status ?? "error";
      if (status === "error") pending.push(trial);
      else if (status === "passed") passed++;
    }
    this.#graded = this.#plan.trials - pending.length;
    if (pending.some(({ arm, task }) => arm.link || task.judge)) this.#writer.expectRequests();
    const billed = new Map([...spend].map(([currency, it]) => [currency, it.billed.toFixed()]));
    // An unmetered harness spends from its first moment, long before it has a record.
    const willBePartial = pending.some(({ arm }) => arm.harness.adapter.unmetered);
    this.#reporter.begin({ graded: this.#graded, passed, billed, isSpendPartial: isSpendPartial || willBePartial });

    const queue = pending.values();
    const work = async (): Promise<void> => {
      for (const trial of queue) await this.#runTrial(trial);
      this.#plan.provider.rest?.();
    };
    // A fault of the runner's own, such as a full disk, stops all spending.
    const workers = Array.from({ length: this.#plan.concurrency }, () =>
      work().catch((error) => this.#failed.abort(explained(error, this.#writer.dir))),
    );
    await Promise.all(workers);
    await (await this.#gateway)?.close();
    this.#failed.signal.throwIfAborted();
    return {
      ungraded: this.#plan.trials - this.#graded,
      isOutOfBudget: this.#outOfBudget.signal.aborted,
      providerFault: this.#providerLost.signal.reason,
    };
  }

  async #runTrial(trial: Trial): Promise<void> {
    const first = (this.#history.latest.get(trial.id)?.attempt ?? 0) + 1;
    for (let number = first, again = true; again; number++) {
      await this.#waitForWindow(trial);
      if (this.#drain.aborted) return;
      // A signal remembers every `AbortSignal.any` that was made of it, so the run's own would grow with each trial.
      const interrupt = new AbortController();
      setMaxListeners(0, interrupt.signal);
      const attempt: Attempt = {
        trial,
        number,
        dir: this.#writer.emptyAttemptDir(trial.id, number),
        provider: this.#plan.provider,
        judge: this.#plan.judge,
        install: (platform) => this.#install(trial, platform),
        gateway: () => this.#startGateway(),
        interrupt: interrupt.signal,
        onRequest: (record) => {
          this.#writer.appendRequest(record);
          this.#reporter.request(record);
        },
        onEnd: (record, mayRetry) => {
          this.#writer.appendAttempt(record);
          if (record.status !== "error") this.#graded++;
          if (record.label === "budget") this.#outOfBudget.abort();
          again = mayRetry && number - first < this.#plan.retries && !this.#drain.aborted;
          this.#reporter.attempt(record, again);
          if (!again && record.label !== "interrupted") this.#stopRule?.record(record);
        },
      };
      const link = addAbortListener(this.#interrupt, () => interrupt.abort(this.#interrupt.reason));
      await runAttempt(this.#plan.fork?.prepare(attempt) ?? attempt).finally(() => link[Symbol.dispose]());
      this.#compressor.addAttempt(attempt.dir);
    }
  }

  async #waitForWindow(trial: Trial): Promise<void> {
    if (this.#plan.window === "any" || this.#drain.aborted) return;
    // A build can take minutes, which would push the trial into the peak. Its attempt reports a build that fails.
    await this.#plan.provider.prepare(trial.task.environment, this.#interrupt).catch(() => {});
    await waitForOffPeak(tariffsOf(this.#plan.arms, this.#plan.judge), trial, this.#drain, (until) =>
      this.#reporter.waiting(until),
    );
  }

  /** A run that calls no model never loads it. */
  #startGateway(): Promise<Gateway> {
    const { budget } = this.#plan;
    const spent = budget && this.#history.spend.get(budget.currency)?.charged.toFixed();
    const watcher = {
      patienceMs: (this.#plan.outageSec ?? OUTAGE_SEC) * 1000,
      onOutage: (sentence: string) => this.#reporter.note(sentence),
      onHopeless: (sentence: string) => this.#providerLost.abort(sentence),
    };
    this.#gateway ??= import("../gateway/gateway.ts").then(({ Gateway }) => Gateway.start({ budget, spent, watcher }));
    return this.#gateway;
  }
}
