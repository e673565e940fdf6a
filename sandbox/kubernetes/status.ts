// What a pod's status says of a trial.
import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import { KILLED } from "../channel.ts";
import type { Fate } from "../supervised.ts";
import { MAIN, SandboxError, SetupError } from "../types.ts";

/** The kubelet's words for a pod over its own limit, as against a node that is short of room. */
const OWN_STORAGE = /exceeded its local ephemeral storage limit|usage exceeds the total limit|Usage of EmptyDir volume/;
const PULL_FAILED = /^(ErrImage|ImagePullBackOff|InvalidImageName|RegistryUnavailable)/;
const PULL_REFUSED = /not found|denied|unauthorized|forbidden|no match for platform|authorization failed/i;

export interface End {
  /** Set if it may be the doing of what ran in the pod. */
  fate?: Fate | undefined;
  reason?: string | undefined;
}

function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function isRunning({ status }: V1Pod): boolean {
  return status?.containerStatuses?.every(({ state }) => state?.running) ?? false;
}

/** A node that was given a pod may turn it away, as while it is short of disk. Nothing of the pod has run then. */
export function rejectionOf(pod: V1Pod | undefined): string | undefined {
  const { message } = pod?.status ?? {};
  return message?.startsWith("Pod was rejected") ? message : undefined;
}

/** Set if the cluster has ended the pod, or has begun to. `pod` is undefined once it is gone. */
export function disruptionOf(pod: V1Pod | undefined): End | undefined {
  if (!pod) return { reason: "the pod was deleted or evicted" };
  const { reason, message = "", conditions = [] } = pod.status ?? {};
  if (reason === "Evicted" && OWN_STORAGE.test(message)) return { fate: "out-of-disk", reason: message };
  const cause = reason
    ? { reason, message }
    : conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  if (cause) return { reason: `the cluster ended the pod (${cause.reason}): ${cause.message}` };
  return pod.metadata?.deletionTimestamp ? disruptionOf(undefined) : undefined;
}

/** Undefined while the container runs. With control groups v2, one process past the memory limit ends its whole container. */
export function endOf(pod: V1Pod | undefined, container = MAIN): End | undefined {
  const exit = pod && containersOf(pod).find(({ name }) => name === container)?.state?.terminated;
  const disruption = disruptionOf(pod);
  if (disruption || !exit) return disruption;
  const isOutOfMemory = exit.reason === "OOMKilled" && exit.exitCode === KILLED;
  if (isOutOfMemory) return { fate: "out-of-memory", reason: "it ran out of memory" };
  return exit.reason?.includes("Unknown") ? { reason: "the node lost the container" } : { fate: exit.exitCode };
}

/** Why a pod that has not run yet never will. */
export function startFaultOf(pod: V1Pod): Error | undefined {
  for (const { name, state } of containersOf(pod)) {
    const { reason = "", message = "" } = state?.terminated ?? state?.waiting ?? {};
    if (/"bash": executable file not found/.test(message)) return new SetupError("the image has no bash");
    const hasFailed = state?.terminated
      ? state.terminated.exitCode !== 0 || pod.spec?.containers.some((it) => it.name === name)
      : /^(CreateContainerConfigError|RunContainerError)$/.test(reason);
    if (hasFailed) return new SandboxError(`${name} did not start (${reason}): ${message}`);
  }
  return undefined;
}

/** The kubelet tries a pull again and again, which helps only if the registry has not said no. */
export function pullFaultOf(pod: V1Pod): { error: SandboxError; isFinal: boolean } | undefined {
  const failed = containersOf(pod).find(({ state }) => PULL_FAILED.test(state?.waiting?.reason ?? ""));
  const { message = "" } = failed?.state?.waiting ?? {};
  return (
    failed && {
      error: new SandboxError(`the node cannot pull an image: ${message}`),
      isFinal: PULL_REFUSED.test(message),
    }
  );
}

export function whyPending(pod: V1Pod): string {
  const unscheduled = pod.status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  const waiting = containersOf(pod).find(({ state }) => state?.waiting)?.state?.waiting;
  return unscheduled?.message ?? waiting?.message ?? waiting?.reason ?? "no node has taken it";
}
