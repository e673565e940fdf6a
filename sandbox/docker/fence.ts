// Holds a sandbox's containers to its network policy by what they are plugged into. No rule inside them is relied on.
import { finished } from "node:stream";
import type Docker from "dockerode";
import { KILLED } from "../channel.ts";
import { proxyVariables } from "../network/egress.ts";
import { isAlways, modesOf } from "../network/policy.ts";
import type { SupervisedSandbox } from "../supervised.ts";
import type { Environment, NetworkPolicy, Wreck } from "../types.ts";
import { type Held, rethrow } from "./engine.ts";
import { fateOf } from "./fate.ts";
import type { Gate } from "./gate.ts";
import type { Network } from "./networks.ts";
import type { Resources } from "./resources.ts";

/** With no name server of its own, the engine would forward a closed network's queries to the host's. */
const NO_NAME_SERVER = "127.0.0.1";

/** What a container needs to find the gate, if there is one. */
export interface Directions {
  dns: string[];
  env: Record<string, string>;
  /** For bash, as root. Some engines forward no query from a closed network, not even to a server on it. */
  script: string;
}

export class Fence {
  /** By the task's names for them. */
  readonly networks = new Map<string, Network>();
  #gate: Gate | undefined;
  /** The gate and the funnels, by what each is called. */
  readonly #parts: [string, Pick<Held, "container" | "transport">][] = [];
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
    this.#gated = gated.map(([name]) => name);
    if (!gateImage || !first) return;
    const { startGate } = await import("./gate.ts");
    this.#gate = await startGate(this.#docker, resources, gateImage, [first, ...others], this.#environment);
    this.#parts.push(["gate", this.#gate]);
  }

  /** Lets the programs of a running container reach what an allowlist has without knowing of the proxy. */
  async addFunnel(resources: Resources, owner: string, networks: string[]): Promise<void> {
    const address = this.#gateOn(networks);
    if (!address || !modesOf(this.#environment).has("allowlist")) return;
    const { startFunnel } = await import("./funnel.ts");
    this.#parts.push(["funnel", await startFunnel(resources, owner, address, this.#environment)]);
  }

  /** A sandbox is lost with any part of its way out. A part that fell by itself fell to what the sandbox sent it. */
  guard(sandbox: Pick<SupervisedSandbox, "lose">): void {
    for (const [name, { container, transport }] of this.#parts) {
      const reason = `the network's ${name} ended`;
      const examine = async (): Promise<Wreck | undefined> => {
        const fate = await fateOf(this.#docker, container.id, true).catch(() => undefined);
        if (fate === "out-of-memory") return { reason: `the network's ${name} ran out of memory`, isOverCap: true };
        return fate && fate !== KILLED ? { reason, isOverCap: false } : undefined;
      };
      finished(transport.stderr, () => sandbox.lose(reason, examine));
    }
  }

  #gateOn(networks: string[]): string | undefined {
    return this.#gate && this.networks.get(networks.find((name) => this.#gated.includes(name)) ?? "")?.firstAddress;
  }

  hasWayOut(networks: string[]): boolean {
    return networks.some((name) => this.#gated.includes(name));
  }

  /** For a container on these networks. `neighbours` are the names that it reaches without the gate. */
  directions(networks: string[], neighbours: string[] = []): Directions {
    const address = this.#gateOn(networks);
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

  /** Gives containers that have not started a way out that no policy closes. */
  async exempt(resources: Resources, containers: string[]): Promise<void> {
    if (containers.length === 0 || isAlways("public", this.#environment)) return;
    const network = this.#docker.getNetwork((await resources.addNetwork(false)).name);
    for (const Container of containers) await network.connect({ Container });
  }

  /** Names, before they start, the containers that are on the open network while the policy is public. */
  enclose(containers: string[], areOnIt: boolean): Promise<void> {
    this.#containers = containers;
    this.#isOpen = areOnIt;
    return this.setPolicy(this.#environment);
  }

  async setPolicy(policy: NetworkPolicy): Promise<void> {
    this.#gate?.setPolicy(policy);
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
