// Holds a sandbox's containers to its network policy by what they are plugged into. No rule inside them is relied on.
import type Docker from "dockerode";
import { proxyVariables } from "../network/egress.ts";
import { isAlways, modesOf } from "../network/policy.ts";
import type { Environment, NetworkPolicy } from "../types.ts";
import { rethrow } from "./engine.ts";
import type { Gate } from "./gate.ts";
import type { Network, Resources } from "./resources.ts";

/** With no name server of its own, the engine would forward a closed network's queries to the host's. */
const NO_NAME_SERVER = "127.0.0.1";

/** What a container needs to find the gate, if there is one. */
export interface Directions {
  dns: string[];
  env: Record<string, string>;
  /** For bash, as root. Some engines forward no query from a closed network, not even to a server on it. */
  script: string;
}

/** Sidecars need a network of their own, whose names only the gate can keep apart from the world's. */
export function needsGate(environment: Environment): boolean {
  const modes = modesOf(environment);
  return modes.has("allowlist") || (modes.size > 1 && environment.composeFile !== undefined);
}

/** Sidecars that are public throughout have their way out by their own networks. */
export function needsOpenNetwork(environment: Environment): boolean {
  const modes = modesOf(environment);
  return modes.has("public") && (modes.size > 1 || environment.composeFile === undefined);
}

export class Fence {
  /** By the task's names for them. */
  readonly networks = new Map<string, Network>();
  gate: Gate | undefined;
  readonly #docker: Docker;
  readonly #environment: Environment;
  readonly #openNetwork: string | undefined;
  #gated: string[] = [];
  #containers: string[] = [];
  #isOpen = false;

  constructor(docker: Docker, environment: Environment, openNetwork: string | undefined) {
    this.#openNetwork = openNetwork;
    this.#docker = docker;
    this.#environment = environment;
  }

  /** Makes the sandbox's networks. One that the task calls internal gets no way out under any policy. */
  async build(resources: Resources, wanted: Record<string, { internal?: boolean }>, gateImage?: string): Promise<void> {
    const isPublic = isAlways("public", this.#environment);
    for (const [name, { internal = false }] of Object.entries(wanted)) {
      this.networks.set(name, await resources.addNetwork(internal || !isPublic));
    }
    const gated = [...this.networks].filter(([name]) => !wanted[name]?.internal);
    const [first, ...others] = gated.map(([, network]) => network);
    if (!gateImage || !first) return;
    this.#gated = gated.map(([name]) => name);
    const { startGate } = await import("./gate.ts");
    this.gate = await startGate(this.#docker, resources, gateImage, [first, ...others], this.#environment);
  }

  hasWayOut(networks: string[]): boolean {
    return networks.some((name) => this.#gated.includes(name));
  }

  /** For a container on these networks. `neighbours` are the names that it reaches without the gate. */
  directions(networks: string[], neighbours: string[] = []): Directions {
    const address = this.networks.get(networks.find((name) => this.#gated.includes(name)) ?? "")?.firstAddress;
    if (!address) return { dns: [NO_NAME_SERVER], env: {}, script: "" };
    const subnets = [...this.networks.values()].map(({ subnet }) => subnet);
    const hasProxy = modesOf(this.#environment).has("allowlist");
    const env = hasProxy ? proxyVariables(address, [...neighbours, ...subnets]) : {};
    const line = `nameserver ${address}`;
    return {
      dns: [address],
      env,
      script: `[[ $(</etc/resolv.conf) == *"${line}"* ]] || echo ${line} >>/etc/resolv.conf`,
    };
  }

  /** Names, before they start, the containers that are on the open network while the policy is public. */
  enclose(containers: string[], areOnIt: boolean): Promise<void> {
    this.#containers = containers;
    this.#isOpen = areOnIt;
    return this.setPolicy(this.#environment);
  }

  async setPolicy(policy: NetworkPolicy): Promise<void> {
    this.gate?.setPolicy(policy);
    const isOpen = policy.network === "public";
    if (isOpen === this.#isOpen || !this.#openNetwork) return;
    const network = this.#docker.getNetwork(this.#openNetwork);
    await Promise.all(
      this.#containers.map((Container) =>
        isOpen ? network.connect({ Container }) : network.disconnect({ Container }),
      ),
    ).catch(rethrow);
    this.#isOpen = isOpen;
  }
}
