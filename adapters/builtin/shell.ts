import { stripVTControlCharacters } from "node:util";
import { BoundedOutput } from "../../sandbox/bounded-output.ts";
import { newMarker, splitAtMarkers } from "../../sandbox/markers.ts";
import { quote } from "../../sandbox/quote.ts";
import type { Sandbox, SandboxProcess } from "../../sandbox/types.ts";

/** Far above what a result shows, so that a plugin can keep the rest. */
export const MAX_KEPT_BYTES = 4 * 2 ** 20;
/** The shell's own copy of its output, which a command's `exec >file` does not move. */
const STATUS_FD = 217;
const CLOSE_TIMEOUT_MS = 5_000;
export const UNATTENDED = { TERM: "dumb", PAGER: "cat", GIT_PAGER: "cat" };

export interface ShellResult {
  output: string;
  exitCode: number;
  /** Set when the shell itself ended. The next command gets a new one. */
  reset?: "timeout" | "exit";
}

/** One bash that keeps its directory, variables and background jobs from command to command. */
export class Shell {
  readonly #sandbox: Sandbox;
  readonly #user: string | undefined;
  readonly #marker = newMarker();
  #process: SandboxProcess | undefined;
  #output = new BoundedOutput(MAX_KEPT_BYTES);
  #onEnd: (ending: Omit<ShellResult, "output">) => void = () => {};

  constructor(sandbox: Sandbox, user: string | undefined) {
    this.#sandbox = sandbox;
    this.#user = user;
  }

  async run(command: string, timeoutMs: number, signal: AbortSignal): Promise<ShellResult> {
    signal.throwIfAborted();
    const shell = this.#process ?? this.#start();
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      this.#process = undefined;
      shell.kill();
    }, timeoutMs);
    signal.addEventListener("abort", shell.kill);

    const ending = await new Promise<Omit<ShellResult, "output">>((resolve) => {
      this.#onEnd = (it) => (timedOut && !it.reset ? undefined : resolve(it));
      // The shell's stdin carries these lines, so a command that read it would swallow them.
      const report = `{ builtin printf '%s%03d' ${quote(this.#marker)} $?; } 2>/dev/null >&${STATUS_FD}`;
      shell.write(`eval -- ${quote(command)} </dev/null ${STATUS_FD}>&-; ${report}\n`);
    });
    clearTimeout(timer);
    signal.removeEventListener("abort", shell.kill);
    signal.throwIfAborted();
    this.#sandbox.lost.throwIfAborted();

    const output = stripVTControlCharacters(this.#output.toBuffer().toString());
    this.#output = new BoundedOutput(MAX_KEPT_BYTES);
    return { output, ...ending, ...(timedOut ? { reset: "timeout" } : {}) };
  }

  /** Ends the shell. Its background jobs go on. */
  async close(signal: AbortSignal): Promise<void> {
    if (this.#process && !signal.aborted)
      await this.run("builtin trap - EXIT; builtin exit", CLOSE_TIMEOUT_MS, signal).catch(() => {});
  }

  #start(): SandboxProcess {
    const keep = (bytes: Buffer): void => this.#output.push(bytes);
    const onOutput = splitAtMarkers(this.#marker, 3, keep, (exitCode) => this.#onEnd({ exitCode }));
    const shell = this.#sandbox.spawn(`exec bash ${STATUS_FD}>&1`, { user: this.#user, env: UNATTENDED }, onOutput);
    const onExit = (exitCode: number): void => {
      this.#process = undefined;
      this.#onEnd({ exitCode, reset: "exit" });
    };
    // `run` reports a lost sandbox.
    shell.exited.then(onExit, () => onExit(-1));
    this.#process = shell;
    return shell;
  }
}
