import { type Duplex, PassThrough } from "node:stream";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { LASTING_OWNER, OWNER, OWNER_LABEL } from "../../support/owner.ts";
import type { Transport } from "../channel.ts";
import { SandboxError, SetupError } from "../types.ts";

export const TRIAL_LABELS = { harnessgrid: "trial", [OWNER_LABEL]: OWNER };
export const CACHE_LABELS = { harnessgrid: "cache", [OWNER_LABEL]: LASTING_OWNER };

export interface Engine {
  docker: Docker;
  /** Such as `20.10.24`. */
  version: string;
  /** Makes the `docker` command use this engine, whatever context the user has chosen. */
  variables: Record<string, string>;
}

/** A container that runs for as long as its standard input is held open. */
export interface Held {
  container: Docker.Container;
  transport: Transport;
  remove(): Promise<void>;
}

/** Creates, and does not start, a container that outlives no runner, however that ends. */
export async function createHeld(docker: Docker, options: Docker.ContainerCreateOptions): Promise<Held> {
  const container = await docker.createContainer({
    Cmd: [],
    User: "0:0",
    Labels: TRIAL_LABELS,
    Healthcheck: { Test: ["NONE"] },
    OpenStdin: true,
    StdinOnce: true,
    // Process 1 ignores any other signal, and an engine that shuts down would wait for it.
    StopSignal: "SIGKILL",
    ...options,
    // The streams carry prompts and tokens, which do not belong in the engine's logs.
    HostConfig: { AutoRemove: true, Init: false, LogConfig: { Type: "none", Config: {} }, ...options.HostConfig },
  });
  return hold(container);
}

export async function hold(container: Docker.Container): Promise<Held> {
  let stream: Duplex | undefined;
  const remove = async (): Promise<void> => {
    // If this fails, the closed stream ends the container, which then removes itself.
    await container.remove({ force: true, v: true }).catch(() => {});
    stream?.destroy();
  };
  const streams = { stream: true, stdin: true, stdout: true, stderr: true };
  // Without an empty `_body`, dockerode also sends the options as a body, which can reach the container's stdin.
  const options = { hijack: true, _query: streams, _body: {} };
  try {
    stream = (await container.attach(options)) as Duplex;
  } catch (error) {
    await remove();
    throw error;
  }
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  container.modem.demuxStream(stream, stdout, stderr);
  for (const event of ["end", "close", "error"]) stream.on(event, () => stderr.end());
  return { container, transport: { stdin: stream, stdout, stderr }, remove };
}

/** Runs a container to its end, and gives all that it printed. */
export async function outputOf(docker: Docker, options: Docker.ContainerCreateOptions): Promise<string> {
  const { container, transport, remove } = await createHeld(docker, options);
  let output = "";
  for (const stream of [transport.stdout, transport.stderr]) {
    stream.on("data", (chunk: Buffer) => {
      output += chunk;
    });
  }
  const ended = new Promise((resolve) => transport.stderr.on("close", resolve));
  try {
    await container.start();
    await ended;
    return output;
  } finally {
    await remove();
  }
}

export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

/** For a `catch`: what the engine does not have is undefined. */
export function unlessMissing(error: unknown): undefined {
  if (statusOf(error) !== 404) throw error;
  return undefined;
}

/** What the engine refuses is the task's to correct. Any other fault of the engine's may pass. */
export function rethrow(error: unknown): never {
  const message = messageOf(error);
  if (/"bash": executable file not found/.test(message)) throw new SetupError("the image has no bash");
  if (error instanceof SetupError || error instanceof SandboxError) throw error;
  throw statusOf(error) === 400 ? new SetupError(message) : new SandboxError(`Docker: ${message}`);
}
