// From a blueprint to a sandbox.

import { once } from "node:events";
import type Docker from "dockerode";
import { runningNow } from "../../support/running-time.ts";
import { capsOf } from "../caps.ts";
import { KILLED } from "../channel.ts";
import type { ComposeService } from "../compose/model.ts";
import { bootMain, definedIn } from "../docker/main.ts";
import { hostNames } from "../docker/trial-file.ts";
import { proxyVariables } from "../network/egress.ts";
import type { Machine } from "../supervised.ts";
import { MAIN, type Sandbox, SandboxError } from "../types.ts";
import type { Cluster } from "./cluster.ts";
import { Container } from "./container.ts";
import { furnish } from "./furnish.ts";
import { LOOPBACK, networkScript, podNetwork } from "./network.ts";
import { withOveruse } from "./overuse.ts";
import { Pod } from "./pod.ts";
import type { ProcessLimits } from "./process-limit.ts";
import { type Member, startServices } from "./services.ts";
import { type Blueprint, BUSYBOX, containerName, GATE, KEEPER, podSpec, projectOf } from "./spec.ts";
import type { End } from "./status.ts";
import { openChannel, openGate } from "./streams.ts";
import { UsageWatch } from "./usage.ts";

type Images = Map<string, Docker.ImageInspectInfo>;

export async function startPod(
  cluster: Cluster,
  limits: ProcessLimits,
  blueprint: Blueprint,
  images: Images,
  interrupt: AbortSignal | undefined,
): Promise<Sandbox> {
  if (limits.refusal) throw limits.refusal;
  const { settings, environment, compose } = blueprint;
  const since = runningNow();
  const pod = new Pod(cluster);
  const ended = new AbortController();
  const watch = new UsageWatch(pod, blueprint);
  let end: Promise<End> | undefined;
  const awaitEnd = (container = MAIN): Promise<End> => {
    // As it was then, and not once the node has recovered.
    const { usage } = watch;
    end ??= pod.awaitEnd(container).then((told) => withOveruse(told, usage, environment));
    return end;
  };
  let crashOfGate: number | undefined;
  // Nothing more may be graded, though the cause takes a while: any of an evicted pod's streams may close first.
  const lose = (error: SandboxError, gateStatus?: number): void => {
    crashOfGate ??= gateStatus;
    pod.disconnect();
    const first = gateStatus === KILLED ? GATE : MAIN;
    void awaitEnd(first).then(({ reason }) => ended.abort(reason ? new SandboxError(reason) : error));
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
    const members = membersOf(pod, blueprint, images);
    const main = projectOf(blueprint).services[MAIN] ?? {};
    const [network, channel] = await settle(
      Promise.all([
        blueprint.gate ? openGate(pod, blueprint, lose) : undefined,
        openChannel(pod, variablesOf(blueprint, MAIN, main), ended.signal, awaitEnd),
        furnish(pod, blueprint, members, confinement),
        watch.begin(),
      ]),
    );
    const waitedMs = runningNow() - since;

    const fate: Machine["fate"] = async (hasEnded) => {
      if (!hasEnded && (await pod.answers(KEEPER))) return "running";
      const { fate } = await awaitEnd();
      // `main` ends in good order once the gate is lost, and only the agent's connections reach that.
      return fate === 0 ? (crashOfGate ?? 0) : fate;
    };
    const disk: Machine["disk"] = { capMb: watch.capMb, isOutgrown: (until) => watch.isOutgrown(until) };
    const sidecars = new Map([...members].map(([name, { container }]) => [name, container]));
    const startMain = async (): Promise<void> => {
      ended.signal.throwIfAborted();
      const launch = { environment, image: images.get(MAIN) as Docker.ImageInspectInfo };
      sandbox = await bootMain(launch, main, undefined, { ...channel, fate, disk, network, sidecars, destroy });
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

function membersOf(pod: Pod, blueprint: Blueprint, images: Images): Map<string, Member> {
  const project = projectOf(blueprint);
  const members = Object.entries(project.services).map(([name, service]): [string, Member] => {
    const { Config: image } = images.get(name) as Docker.ImageInspectInfo;
    const home = image.Env?.find((pair) => pair.startsWith("HOME="))?.slice("HOME=".length);
    const env = { ...(home && { HOME: home }), ...variablesOf(blueprint, name, service) };
    const defaults = { user: service.user ?? image.User, cwd: service.working_dir ?? (image.WorkingDir || "/"), env };
    return [name, { service, image, container: new Container(pod, containerName(project, name), BUSYBOX, defaults) }];
  });
  return new Map(members);
}

function variablesOf(
  { environment, compose, gate }: Blueprint,
  name: string,
  service: ComposeService,
): Record<string, string> {
  return {
    ...(gate && proxyVariables(LOOPBACK, compose ? hostNames(compose.project) : [])),
    ...definedIn(service.environment),
    ...(name === MAIN && environment.env),
  };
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
