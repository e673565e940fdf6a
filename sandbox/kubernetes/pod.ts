import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { runningNow } from "../../support/running-time.ts";
import { SandboxError, SetupError } from "../types.ts";
import { type Cluster, complaintOf, statusOf } from "./cluster.ts";
import { openRemote, type Remote } from "./exec.ts";
import { type Lease, ownLabels, removeLeased, takeLease } from "./lease.ts";
import {
  disruptionOf,
  type End,
  endOf,
  isRunning,
  pullFaultOf,
  rejectionOf,
  startFaultOf,
  whyPending,
} from "./status.ts";

const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 3_000;
const PULL_PATIENCE_MS = 120_000;
/** How far a pod's status may lag behind what happened to it. */
const STATUS_LAG_MS = 20_000;
const OVER_QUOTA = /exceeded quota|status unknown for quota/;

const POD_METADATA = {
  // A mesh's proxy would be one more container, with a token and a way out.
  labels: { "sidecar.istio.io/inject": "false" },
  annotations: {
    "linkerd.io/inject": "disabled",
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
    "karpenter.sh/do-not-disrupt": "true",
  },
};

/** One trial's pod, from its request to its removal. */
export class Pod {
  readonly name = `harnessgrid-${randomBytes(6).toString("hex")}`;
  readonly #cluster: Cluster;
  readonly #remotes = new Set<Remote>();
  #lease: Lease | undefined;
  #removal: Promise<void> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Why the cluster would turn such a pod away, if it would. */
  async rehearse(spec: V1PodSpec): Promise<string | undefined> {
    const { core, namespace } = this.#cluster;
    return core.createNamespacedPod({ namespace, body: this.#body(spec), dryRun: "All" }).then(
      () => undefined,
      (error: unknown) => (mayPass(error) ? undefined : this.#refusal(error)),
    );
  }

  /** Resolves when every container runs. Until then it waits: for quota, for a node and for images. */
  async start(spec: V1PodSpec, interrupt: AbortSignal | undefined): Promise<V1Pod> {
    const { core, namespace, settings } = this.#cluster;
    let pod: V1Pod | undefined;
    let isCreated = false;
    let pullFailingSince: number | undefined;
    let reason = "";
    const advance = async (): Promise<boolean> => {
      this.#lease ??= await takeLease(this.#cluster, this.name, spec);
      if (!isCreated) await core.createNamespacedPod({ namespace, body: this.#body(spec) }).catch(unlessThere);
      isCreated = true;
      pod = await this.#read();
      const rejection = rejectionOf(pod);
      if (rejection) {
        await core.deleteNamespacedPod({ namespace, name: this.name, gracePeriodSeconds: 0 });
        [isCreated, reason] = [false, rejection];
        return false;
      }
      const disruption = disruptionOf(pod);
      if (disruption || !pod) throw new SandboxError(disruption?.reason);
      const fault = startFaultOf(pod);
      if (fault) throw fault;
      const pull = pullFaultOf(pod);
      pullFailingSince = pull && (pullFailingSince ?? Date.now());
      if (pull && (pull.isFinal || Date.now() - (pullFailingSince ?? 0) > PULL_PATIENCE_MS)) throw pull.error;
      reason = whyPending(pod);
      return isRunning(pod);
    };
    const explain = (error: unknown): false => {
      if (error instanceof SandboxError || error instanceof SetupError) throw error;
      if (statusOf(error) === 401 || isThere(error)) throw new SandboxError(`Kubernetes: ${complaintOf(error)}`);
      if (!mayPass(error)) throw new SetupError(this.#refusal(error));
      reason = complaintOf(error);
      return false;
    };
    if (await poll(() => advance().catch(explain), settings.pending_sec * 1000, interrupt)) return pod as V1Pod;
    if (interrupt?.aborted) throw new SandboxError("the run was stopped");
    throw new SandboxError(`the pod did not start within pending_sec (${settings.pending_sec}): ${reason}`);
  }

  async open(container: string, command: string[]): Promise<Remote> {
    const remote = await openRemote(this.#cluster, this.name, container, command);
    this.#remotes.add(remote);
    void remote.ended.then(() => this.#remotes.delete(remote));
    if (this.#removal) remote.abandon();
    return remote;
  }

  /** Waits for the status to show that the container has ended, and why. */
  async awaitEnd(container: string): Promise<End> {
    let end: End | undefined;
    const hasEnded = async (): Promise<boolean> => {
      end = this.#removal ? {} : endOf(await this.#read(), container);
      return end !== undefined;
    };
    await poll(() => hasEnded().catch(() => false), STATUS_LAG_MS);
    return end ?? { reason: "the connection to the pod was lost" };
  }

  /** A lost node's pods go on looking as if they ran, so this asks the node. Any answer will do: the pod may be full. */
  async answers(container: string): Promise<boolean> {
    if (endOf(await this.#read())) return false;
    const { ended, stdout, wasRefused } = await this.open(container, ["true"]);
    stdout.resume();
    return (await Promise.race([ended, sleep(STATUS_LAG_MS, undefined, { ref: false })])) === 0 || wasRefused();
  }

  disconnect(): void {
    for (const remote of this.#remotes) remote.abandon();
  }

  /** Never rejects: what cannot be removed now expires. */
  remove(): Promise<void> {
    this.#lease?.stopRenewing();
    this.#removal ??= removeLeased(this.#cluster, this.name).catch(() => {});
    this.disconnect();
    return this.#removal;
  }

  #read(): Promise<V1Pod | undefined> {
    const { core, namespace } = this.#cluster;
    return core.readNamespacedPod({ namespace, name: this.name }).catch((error: unknown) => {
      if (statusOf(error) !== 404) throw error;
      return undefined;
    });
  }

  #body(spec: V1PodSpec): V1Pod {
    const labels = { ...POD_METADATA.labels, ...ownLabels() };
    const ownerReferences = this.#lease ? [this.#lease.owner] : [];
    return { metadata: { ...POD_METADATA, name: this.name, labels, ownerReferences }, spec };
  }

  #refusal(error: unknown): string {
    return `the cluster refuses its pod: ${complaintOf(error).replace(/^pods "[^"]*" is forbidden: /, "")}`;
  }
}

/** A full quota is a queue, like a full cluster. So is a server that is busy or does not answer. */
function mayPass(error: unknown): boolean {
  const status = statusOf(error) ?? 500;
  return status >= 500 || status === 409 || status === 429 || OVER_QUOTA.test(complaintOf(error));
}

/** An earlier request got through, and its answer did not. */
function isThere(error: unknown): boolean {
  return statusOf(error) === 409 && /already exists/.test(complaintOf(error));
}

function unlessThere(error: unknown): void {
  if (!isThere(error)) throw error;
}

/** Asks less often the longer it takes. False if time ran out or `signal` aborted. */
async function poll(isDone: () => Promise<boolean>, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
  const start = runningNow();
  while (!signal?.aborted) {
    if (await isDone()) return true;
    const elapsedMs = runningNow() - start;
    if (elapsedMs >= timeoutMs) break;
    await sleep(Math.min(FIRST_POLL_MS + elapsedMs / 10, LONGEST_POLL_MS), null, { signal }).catch(() => {});
  }
  return false;
}
