// From a blueprint to a sandbox.
import { once } from "node:events";
import { posix } from "node:path";
import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { capsOf } from "../caps.ts";
import { SUPERVISOR_COMMAND } from "../channel.ts";
import type { ComposeService, Project } from "../compose/model.ts";
import { bootMain, definedIn } from "../docker/main.ts";
import { hostNames } from "../docker/trial-file.ts";
import { Egress, PROXY_PORT, proxyVariables } from "../network/egress.ts";
import { quote } from "../quote.ts";
import { followRelay, RELAY } from "../relay.ts";
import type { Machine } from "../supervised.ts";
import { MAIN, type Sandbox, SandboxError } from "../types.ts";
import type { Cluster } from "./cluster.ts";
import { Container } from "./container.ts";
import { copySteps } from "./harness-files.ts";
import { networkScript, podNetwork } from "./network.ts";
import { MEASURE_ROOM, overuseOf } from "./node-room.ts";
import { Pod } from "./pod.ts";
import type { ProcessLimits } from "./process-limit.ts";
import { type Member, startServices } from "./services.ts";
import { type Blueprint, BUSYBOX, containerName, GATE, KEEPER, keeperPath, PIPES, podSpec, SHOWN } from "./spec.ts";

const LOOPBACK = "127.0.0.1";

/** Joins the keeper's standard streams to the supervisor's, and ends when those do. */
const BRIDGE = `
  cd ${PIPES}; until [ -p err ]; do usleep 10000; done
  exec 3>in 4<out 5<err 6<&0; rm in out err
  dd bs=65536 <&6 >&3 2>/dev/null & exec 3>&-
  dd bs=65536 <&4 2>/dev/null & output=$!
  dd bs=65536 <&5 >&2 2>/dev/null; wait $output`;

export async function startPod(
  cluster: Cluster,
  limits: ProcessLimits,
  blueprint: Blueprint,
  images: Map<string, Docker.ImageInspectInfo>,
  interrupt: AbortSignal | undefined,
): Promise<Sandbox> {
  if (limits.refusal) throw limits.refusal;
  const { settings, environment, compose } = blueprint;
  const project: Project = compose?.project ?? { services: { [MAIN]: {} } };
  const since = performance.now();
  const pod = new Pod(cluster);
  const ended = new AbortController();
  let crashOfGate: number | undefined;
  // Nothing more may be graded, though the cause takes a while: any of an evicted pod's streams may close first.
  const lose = (error: SandboxError, gateStatus?: number): void => {
    crashOfGate ??= gateStatus;
    pod.disconnect();
    void pod.awaitEnd().then(({ reason }) => ended.abort(reason ? new SandboxError(reason) : error));
  };
  const destroy = (): Promise<void> => {
    ended.abort(new SandboxError("the sandbox is closed"));
    return pod.remove();
  };
  let sandbox: Sandbox | undefined;
  try {
    const { spec, status = {} } = await pod.start(podSpec(blueprint), interrupt);
    const confinement = networkScript(podNetwork(settings, environment), status, settings);
    const signals = [ended.signal, ...(interrupt ? [interrupt] : [])];
    const settle = <Result>(work: Promise<Result>): Promise<Result> =>
      inTime(work, "the pod was not set up", { name: "pending_sec", ms: settings.pending_sec * 1000 }, signals);
    await settle(limits.require(pod, spec?.nodeName ?? "", capsOf(environment).processes));
    const proxy = blueprint.gate ? proxyVariables(LOOPBACK, compose ? hostNames(project) : []) : {};
    const envOf = (name: string, service: ComposeService): Record<string, string> => ({
      ...proxy,
      ...definedIn(service.environment),
      ...(name === MAIN && environment.env),
    });
    const members = new Map<string, Member>();
    for (const [name, service] of Object.entries(project.services)) {
      const { Config: image } = images.get(name) as Docker.ImageInspectInfo;
      const home = image.Env?.find((pair) => pair.startsWith("HOME="))?.slice("HOME=".length);
      const env = { ...(home && { HOME: home }), ...envOf(name, service) };
      const defaults = { user: service.user ?? image.User, cwd: service.working_dir ?? (image.WorkingDir || "/"), env };
      members.set(name, {
        service,
        image,
        container: new Container(pod, containerName(project, name), BUSYBOX, defaults),
      });
    }

    const main = project.services[MAIN] ?? {};
    const [network, channel, room] = await settle(
      Promise.all([
        blueprint.gate ? openGate(pod, blueprint, lose) : undefined,
        openChannel(pod, envOf(MAIN, main), ended.signal),
        furnish(pod, blueprint, members, confinement),
      ]),
    );
    const waitedMs = performance.now() - since;

    const fate: Machine["fate"] = async (hasEnded) => {
      if (!hasEnded && (await pod.answers(KEEPER))) return "running";
      const end = await pod.awaitEnd();
      // `main` ends in good order once the gate is lost, and only the agent's connections reach that.
      if (end.fate === 0) return crashOfGate ?? 0;
      return end.fate ?? overuseOf(end.reason ?? "", room, environment);
    };
    const sidecars = new Map([...members].map(([name, { container }]) => [name, container]));
    const startMain = async (): Promise<void> => {
      ended.signal.throwIfAborted();
      const launch = { environment, image: images.get(MAIN) as Docker.ImageInspectInfo };
      sandbox = await bootMain(launch, main, undefined, { ...channel, fate, network, sidecars, destroy });
    };
    if (!compose) await startMain();
    else {
      const startup = startServices({ members, startMain, ended: ended.signal, onLost: lose });
      const limit = { name: "build_timeout_sec", ms: environment.buildTimeoutMs };
      await inTime(startup, "the task's services did not start", limit, signals);
    }
    return Object.assign(sandbox as Sandbox, { waitedMs });
  } catch (error) {
    await (sandbox ? sandbox.close() : destroy());
    throw error;
  }
}

/** All that must be so before any of the task's own programs runs. Resolves to what `MEASURE_ROOM` printed. */
async function furnish(
  pod: Pod,
  { settings, keeper, compose }: Blueprint,
  members: Map<string, Member>,
  confinement: string,
): Promise<string> {
  const steps = [
    `root=${SHOWN}`,
    confinement,
    ...(settings.node_cache ? [] : copySteps(keeper)),
    ...(compose ? [`printf '%s\\n' ${quote(...hostLines(compose.project))} >>/etc/hosts`] : []),
    MEASURE_ROOM,
  ];
  const container = new Container(pod, KEEPER, "busybox");
  const room = await container.must("set the pod up", steps.join("\n"));
  if (!compose) return room;
  const { folders, files } = compose.storage;
  await container.upload(
    [...folders].flatMap(([name, entries]) =>
      entries.map((it) => ({ ...it, path: posix.join(keeperPath(name), it.path) })),
    ),
  );
  await Promise.all([...members].map(([name, member]) => member.container.upload(files.get(name) ?? [])));
  return room;
}

/** The pod's containers share one hosts file. Its own `hostAliases` would refuse a name such as `my_db`. */
function hostLines(project: Project): string[] {
  const extra = Object.values(project.services).flatMap(({ extra_hosts = [] }) => extra_hosts);
  return [
    ...hostNames(project).map((name) => `${LOOPBACK} ${name}`),
    ...extra.map((entry) => entry.replace(/^([^=:]*)[=:]\[?(.*?)\]?$/, "$2 $1")),
  ];
}

async function openChannel(
  pod: Pod,
  env: Record<string, string>,
  ended: AbortSignal,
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
    const { reason } = await pod.awaitEnd();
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
async function openGate(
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

async function inTime<Result>(
  work: Promise<Result>,
  failure: string,
  limit: { name: string; ms: number },
  signals: AbortSignal[],
): Promise<Result> {
  const timeout = AbortSignal.timeout(Math.ceil(limit.ms));
  const signal = AbortSignal.any([timeout, ...signals]);
  const done = new AbortController();
  await Promise.race([work, signal.aborted || once(signal, "abort", { signal: done.signal })]).finally(() =>
    done.abort(),
  );
  if (!signal.aborted) return work;
  if (signal.reason instanceof SandboxError) throw signal.reason;
  const reason = timeout.aborted ? `${limit.name} (${limit.ms / 1000}) ran out` : "the run was stopped";
  throw new SandboxError(`${failure}: ${reason}`);
}
