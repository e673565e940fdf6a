import { Agent } from "node:http";
import { Agent as TlsAgent } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import Docker from "dockerode";
import { runningNow } from "../../support/running-time.ts";
import { SandboxError } from "../types.ts";

const TIMEOUT_MS = 10_000;
const POLL_MS = 500;
const PATIENCE_MS = 300_000;

/** A client that waits for nothing long. An engine that is shutting down still serves old connections, so it keeps none. */
export function impatientClient(): Docker {
  const { protocol } = new Docker().modem as { protocol?: string };
  const agent = protocol === "https" ? new TlsAgent() : new Agent();
  return new Docker({ timeout: TIMEOUT_MS, ...(protocol !== "ssh" && { agent }) } as Docker.DockerOptions);
}

export function engineAnswers(): Promise<boolean> {
  return impatientClient()
    .ping()
    .then(
      () => true,
      () => false,
    );
}

/** Holds attempts back while the engine is away, so that a restart does not use up their retries. */
export class Outage {
  #since: number | undefined;

  async waitOut(signal: AbortSignal): Promise<void> {
    while (!(await engineAnswers())) {
      this.#since ??= runningNow();
      if (signal.aborted || runningNow() - this.#since > PATIENCE_MS) {
        throw new SandboxError(`Docker: the engine has not answered for ${PATIENCE_MS / 60_000} minutes`);
      }
      await sleep(POLL_MS);
    }
    this.#since = undefined;
  }
}
