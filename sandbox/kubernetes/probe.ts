import { setTimeout as sleep } from "node:timers/promises";
import type { Remote } from "./exec.ts";
import type { Pod } from "./pod.ts";

const END = "\n.\n";
/** With `command`, the shell outlives a fork that fails. */
const SERVE = `while read -r line; do command eval "$line" </dev/null 2>/dev/null; printf '\\n.\\n'; done`;
const PATIENCE_MS = 60_000;
const REOPEN_MS = 1_000;
const LONGEST_ANSWER = 1_000;

/** A shell that waits in a container, since a node whose disk or memory is used up may start no new one. */
export class Probe {
  readonly #start: () => Promise<Remote>;
  #remote: Remote | undefined;
  #openedAt = -Infinity;

  constructor(pod: Pod, container: string, busybox: string) {
    this.#start = () => pod.open(container, [busybox, "sh", "-c", `box=${busybox}; export TZ=UTC0; ${SERVE}`]);
  }

  /** Starts the shell, or another if something in the container has killed it. */
  async open(): Promise<Remote | undefined> {
    if (this.#remote?.stdout.readable) return this.#remote;
    // A pod that is full refuses one after another.
    await sleep(Math.max(0, this.#openedAt + REOPEN_MS - performance.now()));
    this.#openedAt = performance.now();
    this.#remote = await this.#start().catch(() => undefined);
    for (const stream of [this.#remote?.stdout, this.#remote?.stderr]) stream?.resume();
    return this.#remote;
  }

  /**
   * The words that one line of shell prints, in which `$box` is BusyBox. One question at a time.
   * There are none if the shell was killed or stopped.
   */
  async ask(line: string): Promise<string[]> {
    const remote = await this.open();
    const answer = remote && (await answerOf(remote, line));
    if (answer === undefined) remote?.abandon();
    return answer?.match(/\S+/g) ?? [];
  }
}

function answerOf({ stdin, stdout }: Remote, line: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    let text = "";
    const finish = (answer?: string): void => {
      clearTimeout(timer);
      stdout.off("data", read).off("end", finish);
      resolve(answer);
    };
    const read = (chunk: Buffer): void => {
      text = (text + chunk).slice(-LONGEST_ANSWER);
      if (text.endsWith(END)) finish(text.slice(0, -END.length));
    };
    const timer = setTimeout(finish, PATIENCE_MS).unref();
    stdout.on("data", read).on("end", finish);
    stdin.write(`${line}\n`);
  });
}
