import { messageOf } from "../../support/errors.ts";
import type { Finding } from "../../support/finding.ts";
import { quote } from "../quote.ts";
import type { Environment } from "../types.ts";
import { type Cluster, openCluster } from "./cluster.ts";
import { keeperOf } from "./container.ts";
import { networkScript, podNetwork } from "./network.ts";
import { Pod } from "./pod.ts";
import { ProcessLimits } from "./process-limit.ts";
import { openBuilder } from "./provider.ts";
import { bareKeeper, bareSpec } from "./spec.ts";

const PENDING_SEC = 180;
const PORT = 8080;
const PUBLIC = { contextHash: "", buildTimeoutMs: 300_000, network: "public" } as Environment;

/** Goes the way of a trial: the API server, a push, a pull, a pod and a command in it. Never rejects. */
export async function checkCluster(processes: number): Promise<Finding[]> {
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
    const { reference } = await registry.keeper([], PUBLIC);
    findings.push({ check: step.check, status: "ok", detail: `Pushed ${reference}` });

    step = {
      check: "pods",
      fix: `Check the namespace's rules, the nodes and ${settings.file}, against docs/kubernetes.md.`,
    };
    const pending_sec = Math.min(settings.pending_sec, PENDING_SEC);
    findings.push(await checkPods({ ...cluster, settings: { ...settings, pending_sec } }, arch, reference, processes));
  } catch (error) {
    findings.push({ ...step, status: "failed", detail: messageOf(error) });
  }
  return findings;
}

/** Two pods are set up as a public trial's would be, and one calls the other. */
async function checkPods(cluster: Cluster, arch: string, image: string, processes: number): Promise<Finding> {
  const { settings } = cluster;
  const network = podNetwork(settings, PUBLIC);
  const command = ["httpd", "-f", "-p", String(PORT), "-h", "/dev/shm"];
  const spec = bareSpec(settings, arch, [{ ...bareKeeper(image, network), command }]);
  const limits = new ProcessLimits(settings);
  const setUp = async (pod: Pod): Promise<string> => {
    const { spec: placed, status = {} } = await pod.start(spec, undefined);
    await limits.require(pod, placed?.nodeName ?? "", processes);
    await keeperOf(pod).must("set the pod up", networkScript(network, status, settings));
    return status.podIP ?? "";
  };
  const [caller, callee] = [new Pod(cluster), new Pod(cluster)];
  try {
    const starts = [setUp(callee), setUp(caller)];
    // Neither may still be on its way when both are removed.
    await Promise.allSettled(starts);
    const [address = ""] = await Promise.all(starts);
    const call = `printf 'GET / HTTP/1.0\\r\\n\\r\\n' | nc -w 3 ${quote(address)} ${PORT}`;
    const isReached = async (from: Pod): Promise<boolean> => (await keeperOf(from).exec(call)).output.includes("HTTP/");
    // Or silence would prove nothing.
    if (!(await isReached(callee))) throw new Error("a pod cannot reach its own address");
    if (!(await isReached(caller)))
      return { check: "pods", status: "ok", detail: "They run, and cannot reach each other" };
    return {
      check: "pods",
      status: "failed",
      detail: "They run, but two trials whose network is public throughout can reach each other's ports",
      fix: `Take "pod-network" out of "allow" in ${settings.file}, or apply examples/kubernetes/network-policy.yaml on a network plugin that enforces it.`,
    };
  } finally {
    await Promise.all([caller.remove(), callee.remove()]);
  }
}
