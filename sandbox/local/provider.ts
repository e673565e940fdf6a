import type { ChildProcess } from "node:child_process";
import { totalmem } from "node:os";
import { InputError, messageOf } from "../../support/errors.ts";
import { capsOf, MB, spareOf } from "../caps.ts";
import { ignoringLoss, type Transport } from "../channel.ts";
import { withContent } from "../context.ts";
import { Egress, PROXY_PORT, proxyVariables } from "../network/egress.ts";
import { isAlways, proxyOnlyRefusal } from "../network/policy.ts";
import { startRelay } from "../relay.ts";
import { Sharing } from "../sharing.ts";
import { booted, type Fate, SupervisedSandbox } from "../supervised.ts";
import {
  type Caps,
  type Environment,
  type Mount,
  type Platform,
  type Sandbox,
  type SandboxProvider,
  SetupError,
} from "../types.ts";
import { ownCores } from "./cores.ts";
import { launch } from "./launch.ts";
import { watchMemory } from "./memory.ts";
import { type Recipe, readRecipe } from "./recipe.ts";
import { HOST_NODE, HOST_PATH, nodeMounts, privateFolders } from "./root.ts";

/** Its files are held in memory. */
const DISK_MB = 4_096;

export async function openLocal(secret: string[]): Promise<SandboxProvider> {
  const advice = "Install Docker, and use the docker sandbox.";
  if (process.platform !== "linux") throw new InputError(`The local sandbox needs Linux. ${advice}`);
  const provider = new LocalProvider([...secret, ...privateFolders()]);
  try {
    await provider.probe();
  } catch (error) {
    throw new InputError(`The local sandbox needs user namespaces and util-linux (${messageOf(error)}). ${advice}`);
  }
  return provider;
}

class LocalProvider implements SandboxProvider {
  readonly name = "local";
  readonly platform: Platform = { arch: process.arch === "arm64" ? "arm64" : "x64" };
  readonly #secret: string[];
  readonly #cores = ownCores();
  readonly #sharing = new Sharing<number>();

  constructor(secret: string[]) {
    this.#secret = secret;
  }

  refusal(environment: Environment): string | undefined {
    try {
      readRecipe(environment);
      return proxyOnlyRefusal(environment);
    } catch (error) {
      if (error instanceof SetupError) return `${error.message}, so it needs the docker sandbox`;
      throw error;
    }
  }

  /** There is no image: a recipe's files are copied in at each start. */
  async prepare(): Promise<Platform> {
    return this.platform;
  }

  async start(environment: Environment, mounts: Mount[]): Promise<Sandbox> {
    // Sharing the host's network would open its loopback, and make trials that listen on one port answer for each other.
    const egress = isAlways("no-network", environment) ? undefined : new Egress(environment);
    return this.#start(readRecipe(environment), environment, mounts, egress);
  }

  async probe(): Promise<void> {
    const recipe = { workdir: "/", env: { PATH: HOST_PATH }, files: [] };
    const sandbox = await this.#start(recipe, {}, []);
    try {
      // A Node that cannot start inside would fail every task that uses it, and look like the agent's doing.
      const node = nodeMounts().length > 0 ? await sandbox.exec("node --version") : undefined;
      if (node?.exitCode) throw new SetupError(`${process.execPath} does not start inside: ${node.output}`.trim());
    } finally {
      await sandbox.close();
    }
  }

  #start(recipe: Recipe, limits: Partial<Environment>, mounts: Mount[], egress?: Egress): Promise<Sandbox> {
    const cores = limits.cpus ? this.#sharing.lease(this.#cores, Math.ceil(limits.cpus)) : undefined;
    const env = { ...(egress ? proxyVariables("127.0.0.1") : {}), ...recipe.env };
    const memoryMb = Math.min(totalmem(), process.constrainedMemory() || Infinity) / MB;
    const caps = capsOf(limits, { ...spareOf(memoryMb), diskMb: Math.min(DISK_MB, memoryMb / 2) });
    const child = launch({ mounts: [...nodeMounts(), ...mounts], secret: this.#secret, env, cores: cores?.ids, caps });
    child.on("close", () => cores?.release());
    return booted(new LocalSandbox(child, { ...recipe, env }, caps, egress), (sandbox) =>
      Promise.all([sandbox.boot([], recipe.files.map(withContent)), sandbox.openEgress()]),
    );
  }
}

class LocalSandbox extends SupervisedSandbox {
  readonly #egress: Egress | undefined;

  constructor(child: ChildProcess, { workdir, env }: Recipe, { memoryMb }: Caps, egress: Egress | undefined) {
    const closed = new Promise((resolve) => child.on("close", resolve));
    const destroy = async (): Promise<void> => {
      child.kill("SIGKILL");
      await closed;
    };
    // `unshare` exits as the supervisor does, and dies of the signal that it died of.
    const fate = async (hasEnded: boolean): Promise<Fate | undefined> =>
      hasEnded ? closed.then(() => child.exitCode ?? undefined) : "running";
    super({ transport: child as Transport, workdir, user: "", env, network: egress, fate, destroy });
    this.#egress = egress;
    child.on("error", (error) => this.channel.close(error.message));
    // Until the supervisor runs, this path still leads to the host's processes.
    const kill = (pids: number[]): void => ignoringLoss(this.channel.test(`kill -KILL ${pids.join(" ")} 2>/dev/null`));
    ignoringLoss(this.channel.ready.then(() => watchMemory(`/proc/${child.pid}/root/proc`, memoryMb, kill, this.lost)));
  }

  async openEgress(): Promise<void> {
    const egress = this.#egress;
    if (egress)
      await startRelay(this, HOST_NODE, PROXY_PORT, { accept: (client) => egress.accept(client, PROXY_PORT) });
  }

  override async killAll(): Promise<void> {
    await super.killAll();
    await this.openEgress();
  }
}
