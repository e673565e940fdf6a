// The funnel takes what a program sends straight to a listed address, or to any port of a listed name, and hands it to
// the gate. It only adds a way to the gate, and the runner still judges each connection.
import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import type Docker from "dockerode";
import { packagePath } from "../../support/package-path.ts";
import { FUNNEL_PORT, GATE_PORTS, MAX_CONNECTIONS } from "../network/egress.ts";
import { addRoutes, redirect } from "../network/netlink.ts";
import { listedAddresses } from "../network/policy.ts";
import { type Environment, SandboxError } from "../types.ts";
import { type Held, outputOf } from "./engine.ts";
import type { Resources } from "./resources.ts";

export const FUNNEL_IMAGE = "debian:bookworm-slim";
const SCRIPT = readFileSync(packagePath("sandbox/guest/funnel.pl"), "utf8");
const READY = "listening\n";
const MAX_MEMORY = 2 ** 30;

function optionsOf(network: string, gate: string, ranges: string[], script = SCRIPT): Docker.ContainerCreateOptions {
  const requests = [...addRoutes(ranges, gate), redirect(gate, GATE_PORTS, FUNNEL_PORT)];
  const words = requests.map(({ protocol, bytes }) => `${protocol}:${bytes.toString("hex")}`);
  return {
    Image: FUNNEL_IMAGE,
    Entrypoint: ["perl", "-e", script, gate, String(FUNNEL_PORT), ...words],
    HostConfig: {
      NetworkMode: network,
      CapDrop: ["ALL"],
      CapAdd: ["NET_ADMIN"],
      Memory: MAX_MEMORY,
      // One for each way of each connection.
      PidsLimit: 2 * MAX_CONNECTIONS + 1,
    },
  };
}

/** In the network namespace of `owner`, which is running. */
export async function startFunnel(
  resources: Resources,
  owner: string,
  gate: string,
  environment: Environment,
): Promise<Held> {
  const ranges = listedAddresses(environment).filter((range) => isIPv4(range.replace(/\/\d+$/, "")));
  const funnel = await resources.addHeld(optionsOf(`container:${owner}`, gate, ranges));
  const listening = new Promise((resolve, reject) => {
    let complaint = "";
    funnel.transport.stdout.once("data", resolve);
    funnel.transport.stderr
      .on("data", (chunk: Buffer) => {
        complaint = `${complaint}${chunk}`.slice(0, 500);
      })
      .on("close", () => reject(new SandboxError(`the network's funnel did not start: ${complaint.trim()}`)));
  });
  await Promise.all([listening, funnel.container.start()]);
  return funnel;
}

/** Why this engine can run no funnel, found by starting one that has no network. */
export async function funnelRefusal(docker: Docker): Promise<string | undefined> {
  const output = await outputOf(docker, optionsOf("none", "127.0.0.1", [], SCRIPT.replace(/^while \(select.*/ms, "")));
  if (output === READY) return undefined;
  return `its allowlist needs the routing rules and nftables redirect of Linux, which the engine lacks (${output.trim()})`;
}
