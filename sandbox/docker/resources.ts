import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import type Docker from "dockerode";
import { createHeld, type Engine, type Held, TRIAL_LABELS } from "./engine.ts";
import { createNetwork, type Network } from "./networks.ts";
import { startReaper } from "./reaper.ts";

const ID_LABEL = "harnessgrid.sandbox";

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
