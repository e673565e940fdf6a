// Everything in a pod is started by `exec`, and given its script on standard input. So no variable, prompt or output
// is in a pod's spec, in a URL that the API server logs, or in a container's log.
import { PassThrough, type Readable } from "node:stream";
import type { V1Status } from "@kubernetes/client-node";
import type { Transport } from "../channel.ts";
import { SandboxError } from "../types.ts";
import { type Cluster, complaintOf } from "./cluster.ts";

/** Load balancers cut a connection that has been idle for a minute. */
const PING_MS = 20_000;
const CONNECT_TIMEOUT_MS = 60_000;
/** How a node's streaming server begins such a message. The API server's own, for a node that is gone, differ. */
const NODE_REFUSED = "error executing command in container";

export interface Remote extends Transport {
  /** The exit status. Undefined if the connection was cut, or if nothing could be run. */
  ended: Promise<number | undefined>;
  /** Once it has ended: whether the node itself said that it could not start the command. */
  wasRefused(): boolean;
  /** Lets go of the command, which runs on with its input closed. */
  abandon(): void;
}

export async function openRemote(
  { exec, namespace }: Cluster,
  pod: string,
  container: string,
  command: string[],
): Promise<Remote> {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  let finish: (status?: number) => void = () => {};
  const ended = new Promise<number | undefined>((resolve) => {
    finish = resolve;
  });
  let verdict = "";
  const connecting = exec.exec(namespace, pod, container, command, stdout, stderr, stdin, false, (status) => {
    verdict = status.message ?? "";
    finish(exitCodeOf(status));
  });
  const socket = await new Promise<Awaited<typeof connecting>>((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error("no answer"));
      connecting.then((late) => late.terminate(), reject);
    }, CONNECT_TIMEOUT_MS).unref();
    connecting.then(resolve, reject).finally(() => clearTimeout(timer));
  }).catch((error: unknown) => {
    throw new SandboxError(`Kubernetes: cannot reach ${container} in ${pod}: ${complaintOf(error)}`);
  });

  const pings = setInterval(() => socket.ping(), PING_MS).unref();
  socket.on("close", () => {
    clearInterval(pings);
    for (const stream of [stdout, stderr]) stream.end();
    finish();
  });
  return {
    stdin,
    stdout,
    stderr,
    ended,
    wasRefused: () => verdict.includes(NODE_REFUSED),
    abandon: () => socket.terminate(),
  };
}

function exitCodeOf({ status, details }: V1Status): number | undefined {
  const code = details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  return status === "Success" ? 0 : code === undefined ? undefined : Number(code);
}

/** Keeps the end of what the streams carry. */
export function tailOf(...streams: Readable[]): () => string {
  let tail = "";
  for (const stream of streams) {
    stream.on("data", (chunk: Buffer) => {
      tail = (tail + chunk).slice(-500);
    });
  }
  return () => tail.trim();
}
