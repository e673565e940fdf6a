import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { SandboxError } from "../types.ts";
import { createHeld, type Engine, type Held, TRIAL_LABELS } from "./engine.ts";

/** Docker's own pools hold about 30 networks. This range holds 1,024, of 61 addresses each. */
const RANGE = "10.231";
const SUBNETS = 1_024;
const ID_LABEL = "harnessgrid.sandbox";

/** Waits for its input to close, which the runner's death does too. A removal can lose a race, and is tried again. */
const REAPER = `
  filter=$1; read _
  remove() { ids=$(docker "$1" ls "$2" --filter "$filter") && { [ -z "$ids" ] || docker "$1" rm $3 $ids; }; }
  for _ in 1 2 3 4 5; do
    remove container -aq -fv && remove network -q && remove volume -q && exit
    sleep 1
  done`;

export interface Network {
  name: string;
  subnet: string;
  /** The first address that a container can have. */
  firstAddress: string;
}

/** All that the engine holds for a sandbox of more than one container. It is removed by force, by its label. */
export class Resources {
  readonly name = `harnessgrid-${randomBytes(6).toString("hex")}`;
  readonly labels = { ...TRIAL_LABELS, [ID_LABEL]: this.name };
  readonly #docker: Docker;
  readonly #reaper: ChildProcess;
  readonly #reaped: Promise<unknown>;
  readonly #held: Held[] = [];
  #count = 0;

  constructor({ docker, variables }: Engine) {
    this.#docker = docker;
    this.#reaper = spawn("sh", ["-c", REAPER, "harnessgrid-reaper", `label=${ID_LABEL}=${this.name}`], {
      env: { ...process.env, ...variables },
      stdio: ["pipe", "ignore", "ignore"],
      // Ctrl-C must not end it before its work.
      detached: true,
    });
    this.#reaped = new Promise((resolve) => this.#reaper.on("exit", resolve).on("error", resolve));
    this.#reaper.stdin?.on("error", () => {});
  }

  /** A closed network has no route out, and no address of the host's. */
  async addNetwork(isClosed: boolean): Promise<Network> {
    const name = this.#newName();
    const start = randomInt(SUBNETS);
    for (let tried = 0; tried < SUBNETS; tried++) {
      const index = (start + tried * 37) % SUBNETS;
      const address = (offset: number): string => `${RANGE}.${index >> 2}.${(index % 4) * 64 + offset}`;
      const subnet = `${address(0)}/26`;
      try {
        await this.#docker.createNetwork({
          Name: name,
          Labels: this.labels,
          Internal: isClosed,
          EnableIPv6: false,
          IPAM: { Driver: "default", Config: [{ Subnet: subnet, Gateway: address(1) }] },
          Options: isClosed ? { "com.docker.network.bridge.inhibit_ipv4": "true" } : {},
        });
        return { name, subnet, firstAddress: address(2) };
      } catch (error) {
        if (!/overlap/i.test(messageOf(error))) throw error;
      }
    }
    throw new SandboxError(`Docker: no subnet of ${RANGE}.0.0/16 is free`);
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
