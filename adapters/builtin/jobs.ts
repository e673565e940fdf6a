import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { BoundedOutput } from "../../sandbox/bounded-output.ts";
import { quote } from "../../sandbox/quote.ts";
import type { SandboxProcess } from "../../sandbox/types.ts";
import type { AgentContext } from "../types.ts";
import { MAX_KEPT_BYTES, UNATTENDED } from "./shell.ts";

/** One command in a shell of its own. Nothing ends it with the agent, since a verifier may need its server. */
export class Job {
  readonly command: string;
  /** Undefined while it runs. */
  exitCode: number | undefined;
  readonly #context: AgentContext;
  readonly #process: SandboxProcess;
  readonly #ended = new AbortController();
  #output = new BoundedOutput(MAX_KEPT_BYTES);

  constructor(context: AgentContext, command: string, workdir: string | undefined) {
    this.command = command;
    this.#context = context;
    const script = `exec </dev/null; ${workdir ? `cd -- ${quote(workdir)} || exit;` : ""} eval -- ${quote(command)}`;
    const options = { user: context.task.agent.user, env: UNATTENDED };
    this.#process = context.sandbox.spawn(script, options, (chunk) => this.#output.push(chunk));
    const onExit = (exitCode: number): void => {
      this.exitCode = exitCode;
      this.#ended.abort();
    };
    // `wait` reports a lost sandbox.
    this.#process.exited.then(onExit, () => onExit(-1));
  }

  /** Until it has ended, or for `ms` at most. */
  async wait(ms: number): Promise<void> {
    const { signal, sandbox } = this.#context;
    const enough = new AbortController();
    const timer = setTimeout(() => enough.abort(), ms);
    const over = AbortSignal.any([this.#ended.signal, enough.signal, signal]);
    if (!over.aborted) await once(over, "abort");
    clearTimeout(timer);
    signal.throwIfAborted();
    sandbox.lost.throwIfAborted();
  }

  async kill(): Promise<void> {
    if (this.exitCode === undefined) this.#process.kill();
    await this.wait(5_000);
  }

  /** What it has printed since the last call. */
  takeOutput(): string {
    const text = stripVTControlCharacters(this.#output.toBuffer().toString());
    this.#output = new BoundedOutput(MAX_KEPT_BYTES);
    return text.replace(/\n$/, "");
  }
}
