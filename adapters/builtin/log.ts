const MAX_BYTES = 16 * 2 ** 20;

/** `agent.log`: one JSON object a line, timed from the agent's start. */
export class AgentLog {
  readonly #startedAt = performance.now();
  readonly #lines: string[] = [];
  #bytes = 0;

  add(entry: object): void {
    if (this.#bytes > MAX_BYTES) return;
    const at_ms = Math.round(performance.now() - this.#startedAt);
    const line = JSON.stringify({ at_ms, ...entry });
    this.#bytes += Buffer.byteLength(line);
    this.#lines.push(this.#bytes > MAX_BYTES ? JSON.stringify({ at_ms, event: "log-full" }) : line);
  }

  toBuffer(): Buffer {
    return Buffer.from(this.#lines.map((line) => `${line}\n`).join(""));
  }
}
