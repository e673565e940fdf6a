// The two streams that last as long as a trial: its channel, and its way to the network.
import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { messageOf } from "../../support/errors.ts";
import { Egress, PROXY_PORT } from "../network/egress.ts";
import { quote } from "../quote.ts";
import { followRelay, RELAY } from "../relay.ts";
import type { Machine } from "../supervised.ts";
import { SUPERVISOR_COMMAND } from "../supervisor.ts";
import { SandboxError } from "../types.ts";
import type { Pod } from "./pod.ts";
import { type Blueprint, GATE, KEEPER, PIPES } from "./spec.ts";
import type { End } from "./status.ts";

/** Joins the keeper's standard streams to the supervisor's, and ends when those do. */
const BRIDGE = `
  cd ${PIPES}; until [ -p err ]; do usleep 10000; done
  exec 3>in 4<out 5<err 6<&0; rm in out err
  dd bs=65536 <&6 >&3 2>/dev/null & exec 3>&-
  dd bs=65536 <&4 2>/dev/null & output=$!
  dd bs=65536 <&5 >&2 2>/dev/null; wait $output`;

export async function openChannel(
  pod: Pod,
  env: Record<string, string>,
  ended: AbortSignal,
  awaitEnd: () => Promise<End>,
): Promise<Pick<Machine, "transport" | "stop">> {
  const remote = await pod.open(KEEPER, ["sh", "-c", BRIDGE]);
  const variables = Object.entries(env).map((pair) => pair.join("="));
  const supervisor = `"$BASH" ${quote(...SUPERVISOR_COMMAND.slice(1))}`;
  remote.stdin.write(`unset \${!KUBERNETES_@}; exec env -- ${quote(...variables)} ${supervisor}\0`);

  // The channel takes the end of this stream for the sandbox's, so it stays open until the cause is known.
  const stderr = new PassThrough().on("error", () => {});
  remote.stderr.pipe(stderr, { end: false });
  const end = (reason = ""): void => void stderr.end(`${reason}\n`);
  ended.addEventListener("abort", () => end(messageOf(ended.reason)));
  const gone = Promise.all([remote.ended, finished(remote.stdout)]).then(async ([status]) => {
    const { reason } = await awaitEnd();
    end(reason ?? (status === undefined ? "the connection to the pod was lost" : ""));
    return reason;
  });
  return {
    transport: { stdin: remote.stdin, stdout: remote.stdout, stderr },
    async stop() {
      // The supervisor ends with its input, and every process of its container with it.
      remote.abandon();
      const reason = await gone;
      if (reason) throw new SandboxError(reason);
    },
  };
}

/** A pod whose network is closed reaches what its policy allows through a proxy in the runner. */
export async function openGate(
  pod: Pod,
  { environment }: Blueprint,
  lose: (error: SandboxError, status?: number) => void,
): Promise<Egress> {
  const egress = new Egress(environment);
  const remote = await pod.open(GATE, ["node", "-e", `process.env.RELAY_PORTS = "${PROXY_PORT}";\n${RELAY}`]);
  const exited = remote.ended.then((status) => {
    const error = new SandboxError("the network's gate ended");
    lose(error, status);
    throw error;
  });
  await followRelay(
    "the network's gate",
    (onOutput) => {
      for (const stream of [remote.stdout, remote.stderr]) stream.on("data", onOutput);
      return { write: (data) => void remote.stdin.write(data), exited };
    },
    { accept: (connection, port) => egress.accept(connection, port) },
  );
  return egress;
}
