import { messageOf } from "../../support/errors.ts";
import type { Finding } from "../../support/finding.ts";
import { quote } from "../quote.ts";
import type { Environment } from "../types.ts";
import { type Cluster, openCluster } from "./cluster.ts";
import { Container } from "./container.ts";
import { Pod } from "./pod.ts";
import { openBuilder } from "./provider.ts";
import { bareSpec, HELPER_RESOURCES, KEEPER } from "./spec.ts";

const PENDING_SEC = 180;
const PORT = 8080;
const PULL = { contextHash: "", buildTimeoutMs: 300_000 } as Environment;

/** Goes the way of a trial: the API server, a push, a pull, a pod and a command in it. Never rejects. */
export async function checkCluster(): Promise<Finding[]> {
  const findings: Finding[] = [];
  let step = { check: "cluster", fix: "See docs/kubernetes.md for the settings and the role that a runner needs." };
  try {
    const cluster = await openCluster();
    const { version, server, namespace, settings } = cluster;
    findings.push({ check: step.check, status: "ok", detail: `Kubernetes ${version} at ${server}, in ${namespace}` });

    step = {
      check: "registry",
      fix: `Check Docker, its login, and "registry" and "busybox_image" in ${settings.file}.`,
    };
    const { arch, registry } = await openBuilder(cluster);
    const { reference } = await registry.keeper([], PULL);
    findings.push({ check: step.check, status: "ok", detail: `Pushed ${reference}` });

    step = { check: "pods", fix: `Check "pull_secret", "node_selector" and "tolerations" in ${settings.file}.` };
    const pending_sec = Math.min(settings.pending_sec, PENDING_SEC);
    findings.push(await checkPods({ ...cluster, settings: { ...settings, pending_sec } }, arch, reference));
  } catch (error) {
    findings.push({ ...step, status: "failed", detail: messageOf(error) });
  }
  return findings;
}

/** A network plugin may accept a NetworkPolicy and ignore it, so one pod of ours calls another. */
async function checkPods(cluster: Cluster, arch: string, image: string): Promise<Finding> {
  const command = ["httpd", "-f", "-p", String(PORT), "-h", "/dev/shm"];
  const spec = bareSpec(cluster.settings, arch, [{ name: KEEPER, image, command, resources: HELPER_RESOURCES }]);
  const [caller, callee] = [new Pod(cluster), new Pod(cluster)];
  try {
    const starts = await Promise.allSettled([caller, callee].map((pod) => pod.start(spec, undefined)));
    for (const start of starts) if (start.status === "rejected") throw start.reason;
    const call = `printf 'GET / HTTP/1.0\\r\\n\\r\\n' | nc -w 3 ${quote((await callee.address()) ?? "")} ${PORT}`;
    const isReached = async (from: Pod): Promise<boolean> =>
      (await new Container(from, KEEPER, "busybox").exec(call)).output.includes("HTTP/");
    // Or silence would prove nothing.
    if (!(await isReached(callee))) throw new Error("a pod cannot reach its own address");
    if (!(await isReached(caller)))
      return { check: "pods", status: "ok", detail: "They run, and cannot reach each other" };
    return {
      check: "pods",
      status: "warning",
      detail: "They run, but two trials whose network is public throughout can reach each other's ports",
      fix: "Apply examples/kubernetes/network-policy.yaml, on a network plugin that enforces it.",
    };
  } finally {
    await Promise.all([caller.remove(), callee.remove()]);
  }
}
