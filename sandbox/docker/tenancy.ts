// What this process has on an engine beyond single trials, and the promise that none of it outlasts the process.
import { writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { OWNER, OWNER_LABEL } from "../../support/owner.ts";
import { removeAbandoned, temporaryPrefix } from "../../support/temporary.ts";
import { quote } from "../quote.ts";
import { type Engine, TRIAL_LABELS, unlessMissing } from "./engine.ts";
import { trialLeftovers } from "./leftovers.ts";
import { createNetwork } from "./networks.ts";
import { impatientClient } from "./outage.ts";
import { startReaper } from "./reaper.ts";
import { newName } from "./resources.ts";

const MTU = "com.docker.network.driver.mtu";
const tenancies = new Map<string | undefined, Tenancy>();

export interface OpenNetwork {
  name: string;
  /** For once the sandbox's containers are gone. */
  release(): void;
}

export function tenancyOn(engine: Engine): Tenancy {
  const tenancy = tenancies.get(engine.variables.DOCKER_HOST) ?? new Tenancy(engine);
  tenancies.set(engine.variables.DOCKER_HOST, tenancy);
  return tenancy;
}

class Tenancy {
  /** Settles once what dead runners left has been removed. */
  readonly swept: Promise<void>;
  readonly #engine: Engine;
  readonly #idleNetworks: string[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
    this.swept = trialLeftovers(engine.docker).then(removeAbandoned, () => {});
    // Tells `clean` that the images are in use, also while no trial runs.
    writeFileSync(`${temporaryPrefix()}docker`, "");
    // What the engine was still making when the runner died shows only a moment later.
    const andThen = `rm -rf -- ${quote(temporaryPrefix())}*; sleep 2; reap`;
    const reaper = startReaper(engine, `${OWNER_LABEL}=${OWNER}`, andThen);
    reaper.unref();
    (reaper.stdin as Socket | null)?.unref();
    const vacate = async (): Promise<void> => {
      for (const { owner, remove } of await trialLeftovers(impatientClient())) if (owner === OWNER) await remove();
      reaper.kill("SIGKILL");
    };
    process.once("beforeExit", () => vacate().catch(() => {}));
  }

  /**
   * A network with a way out, for one sandbox at a time: on the engine's own, trials would reach each other's ports.
   * Making one takes as long as a whole start, so it goes on to the next sandbox.
   */
  async leaseNetwork(): Promise<OpenNetwork> {
    const name = await this.#takeNetwork();
    let isHeld = true;
    const release = (): void => {
      if (isHeld) this.#idleNetworks.push(name);
      isHeld = false;
    };
    return { name, release };
  }

  /** `kept` are for sandboxes that wait to start. What it fails to remove goes at exit. */
  removeIdleNetworks(kept: number): void {
    for (const name of this.#idleNetworks.splice(kept)) {
      impatientClient()
        .getNetwork(name)
        .remove()
        .catch(() => {});
    }
  }

  async #takeNetwork(): Promise<string> {
    const idle = this.#idleNetworks.pop();
    const { docker } = this.#engine;
    // It can have been pruned, or still hold a container that the engine failed to remove.
    const found = idle && (await docker.getNetwork(idle).inspect().catch(unlessMissing));
    if (found && Object.keys(found.Containers ?? {}).length === 0) return idle;
    const mtu = (await docker.getNetwork("bridge").inspect().catch(unlessMissing))?.Options?.[MTU];
    return (await createNetwork(docker, newName(), TRIAL_LABELS, false, mtu ? { [MTU]: mtu } : {})).name;
  }
}
