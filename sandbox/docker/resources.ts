import type { ChildProcess } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { SandboxError } from "../types.ts";
import { createHeld, type Engine, type Held, TRIAL_LABELS } from "./engine.ts";
import { startReaper } from "./reaper.ts";

/** Docker's own pools hold about 30 networks. This range holds 1,024, of 61 addresses each. */
const RANGE = "10.231";
const SUBNETS = 1_024;
const ID_LABEL = "harnessgrid.sandbox";

export interface Network {
  name: string;
  subnet: string;
  /** The first address that a container can have. */
  firstAddress: string;
}

/** All that the engine holds for a sandbox of more than one container. It is removed by force, by its label. */
export class Resources {
  readonly name = newName();
  readonly labels = { ...TRIAL_LABELS, [ID_LABEL]: this.name };
  readonly #docker: Docker;
  readonly #reaper: ChildProcess;
  readonly #reaped: Promise<unknown>;
  readonly #held: Held[] = [];
  #count = 0;

  constructor(engine: Engine) {
    this.#docker = engine.docker;
    this.#reaper = startReaper(engine, `${ID_LABEL}=${this.name}`);
    this.#reaped = new Promise((resolve) => this.#reaper.on("exit", resolve).on("error", resolve));
  }

  addNetwork(isClosed: boolean): Promise<Network> {
    return createNetwork(this.#docker, this.#newName(), this.labels, isClosed);
  }

  async addVolume(options: Docker.VolumeCreateOptions = {}): Promise<string> {
    const name = this.#newName();
    await this.#docker.createVolume({ ...options, Name: name, Labels: this.labels });
    return name;
  }

  async addHeld(options: Docker.ContainerCreateOptions): Promise<Held> {
    return this.keep(await createHeld(this.#docker, { ...options, Labels: this.labels }));
  }

  /** Lets go of a container's streams once it is removed. */
  keep(held: Held): Held {
    this.#held.push(held);
    return held;
  }

  async containers(): Promise<Docker.ContainerInfo[]> {
    return this.#docker.listContainers({ all: true, filters: { label: [`${ID_LABEL}=${this.name}`] } });
  }

  async remove(): Promise<void> {
    this.#reaper.stdin?.end();
    await this.#reaped;
    for (const { transport } of this.#held) transport.stdin.destroy();
  }

  #newName(): string {
    return `${this.name}-${this.#count++}`;
  }
}

export function newName(): string {
  return `harnessgrid-${randomBytes(6).toString("hex")}`;
}

/** A closed network has no route out, and no address of the host's. */
export async function createNetwork(
  docker: Docker,
  name: string,
  labels: Record<string, string>,
  isClosed: boolean,
  options: Record<string, string> = {},
): Promise<Network> {
  const start = randomInt(SUBNETS);
  for (let tried = 0; tried < SUBNETS; tried++) {
    const index = (start + tried * 37) % SUBNETS;
    const address = (offset: number): string => `${RANGE}.${index >> 2}.${(index % 4) * 64 + offset}`;
    const subnet = `${address(0)}/26`;
    try {
      await docker.createNetwork({
        Name: name,
        Labels: labels,
        Internal: isClosed,
        EnableIPv6: false,
        IPAM: { Driver: "default", Config: [{ Subnet: subnet, Gateway: address(1) }] },
        Options: isClosed ? { "com.docker.network.bridge.inhibit_ipv4": "true" } : options,
      });
      return { name, subnet, firstAddress: address(2) };
    } catch (error) {
      if (!/overlap/i.test(messageOf(error))) throw error;
    }
  }
  throw new SandboxError(`Docker: no subnet of ${RANGE}.0.0/16 is free`);
}
