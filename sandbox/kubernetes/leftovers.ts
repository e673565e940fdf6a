import { InputError } from "../../support/errors.ts";
import type { Leftover } from "../../support/leftover.ts";
import { OWNER_LABEL } from "../../support/owner.ts";
import { type Cluster, complaintOf, openCluster } from "./cluster.ts";
import { removeLeased } from "./lease.ts";

/** Everybody's pods in the namespace. Each is found by its Job, which is made before it and removed after it. */
export async function clusterLeftovers(opened?: Cluster): Promise<Leftover[]> {
  const cluster = opened ?? (await openCluster());
  const fail = (error: unknown): never => {
    throw new InputError(`Kubernetes: ${complaintOf(error)}`);
  };
  const query = { namespace: cluster.namespace, labelSelector: "harnessgrid=trial" };
  const { items } = await cluster.batch.listNamespacedJob(query).catch(fail);
  return items.map(({ metadata: { name = "", labels = {} } = {} }) => ({
    kind: "pod",
    name,
    owner: labels[OWNER_LABEL],
    remove: () => removeLeased(cluster, name).catch(fail),
  }));
}
