import { execa } from "execa";
import { available } from "../support/needs.ts";
import { hasDocker } from "../support/sandboxes.ts";

/** The settings file and the administrator's kubeconfig of a cluster that is there to be tested, as by .ci/with-cluster. */
export const { HARNESSGRID_TEST_CLUSTER: CLUSTER, HARNESSGRID_TEST_CLUSTER_ADMIN: ADMIN } = process.env;
export const hasCluster = available("a cluster at HARNESSGRID_TEST_CLUSTER", hasDocker && CLUSTER && ADMIN);
export const CLUSTERS = hasCluster ? ["kubernetes"] : [];

// Never a developer's own.
process.env.HARNESSGRID_CLUSTER = CLUSTER ?? "";

/** As the administrator. harnessgrid itself has only the role in examples/kubernetes/rbac.yaml. */
export async function kubectl(args, input = undefined) {
  return (await execa("kubectl", ["--kubeconfig", ADMIN, "--cache-dir", `${ADMIN}.cache`, ...args], { input })).stdout;
}
