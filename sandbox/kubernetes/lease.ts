// A pod belongs to a Job that runs nothing. The runner keeps moving that Job's deadline. Once it stops, the cluster
// deletes the Job, and with it the pod, whether that is running, finished or still waiting for a node.
import { hostname } from "node:os";
import type { V1OwnerReference, V1PodSpec } from "@kubernetes/client-node";
import { TRIAL_LABELS } from "../docker/engine.ts";
import { type Cluster, statusOf } from "./cluster.ts";

const LEASE_SEC = 240;
const RENEW_MS = 45_000;

export interface Lease {
  owner: V1OwnerReference;
  stopRenewing(): void;
}

/** Says whose a pod is: the owner to `clean`, and the machine to people. */
export function ownLabels(): Record<string, string> {
  const host = hostname()
    .replace(/[^\w.-]/g, "-")
    .slice(0, 63);
  return { ...TRIAL_LABELS, "harnessgrid.host": host.replace(/^[\W_]+|[\W_]+$/g, "") };
}

/** `spec` is never run. It is the pod's own, so that a cluster's rules for templates judge both alike. */
export async function takeLease({ batch, namespace }: Cluster, name: string, spec: V1PodSpec): Promise<Lease> {
  const since = Date.now();
  const { metadata } = await batch.createNamespacedJob({
    namespace,
    body: {
      metadata: { name, labels: ownLabels() },
      spec: { parallelism: 0, activeDeadlineSeconds: LEASE_SEC, ttlSecondsAfterFinished: 0, template: { spec } },
    },
  });
  const timer = setInterval(() => {
    const value = Math.ceil((Date.now() - since) / 1000) + LEASE_SEC;
    const body = [{ op: "replace", path: "/spec/activeDeadlineSeconds", value }];
    // Several renewals can fail before the lease ends.
    batch.patchNamespacedJob({ namespace, name, body }).catch(() => {});
  }, RENEW_MS).unref();
  return {
    owner: { apiVersion: "batch/v1", kind: "Job", name, uid: metadata?.uid ?? "" },
    stopRenewing: () => clearInterval(timer),
  };
}

/** The pod goes first: if that fails, the Job is still there to expire. */
export async function removeLeased({ core, batch, namespace }: Cluster, name: string): Promise<void> {
  const unlessGone = (error: unknown): void => {
    if (statusOf(error) !== 404) throw error;
  };
  await core.deleteNamespacedPod({ namespace, name, gracePeriodSeconds: 0 }).catch(unlessGone);
  await batch.deleteNamespacedJob({ namespace, name, propagationPolicy: "Background" }).catch(unlessGone);
}
