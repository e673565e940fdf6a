import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { scratch } from "../support/cli.ts";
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

/** A way to the API server on which a pod's node can be cut off: the pod still looks as if it ran, and no exec reaches it. */
export async function severableApi() {
  const { kubeconfig } = parse(readFileSync(CLUSTER, "utf8"));
  const dir = scratch();
  const [socket, file] = [join(dir, "api"), join(dir, "kubeconfig")];
  const flags = ["--kubeconfig", kubeconfig, "--cache-dir", dir, "--unix-socket", socket, "--reject-paths", "^$"];
  const proxy = execa("kubectl", ["proxy", ...flags], { reject: false });
  onTestFinished(() => void proxy.kill());
  await once(proxy.stdout, "data");

  const [lost, streams] = [new Set(), new Map()];
  const front = createServer((client) => {
    const api = connect(socket);
    for (const end of [client, api]) end.on("error", () => {}).on("close", () => [client, api].map((it) => it.end()));
    client.on("data", (chunk) => {
      const pod = /^\w+ \S*\/pods\/([^/]+)\/(exec|attach)/.exec(chunk.toString("latin1", 0, 300))?.[1];
      if (pod) streams.set(client, pod);
      if (lost.has(pod)) client.destroy();
    });
    client.pipe(api).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(front, "listening");
  onTestFinished(() => void front.close());

  const config = parse(readFileSync(kubeconfig, "utf8"));
  config.clusters[0].cluster = { server: `http://127.0.0.1:${front.address().port}`, "insecure-skip-tls-verify": true };
  writeFileSync(file, stringify(config));
  const sever = () => {
    for (const [client, pod] of streams) lost.add(pod) && client.destroy();
  };
  return { kubeconfig: file, sever };
}
