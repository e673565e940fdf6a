import type { Duplex } from "node:stream";
import { messageOf } from "../support/errors.ts";
import { BoundedOutput, DEFAULT_MAX_OUTPUT_BYTES } from "./bounded-output.ts";
import { Channel, ignoringLoss, KILLED, type Transport } from "./channel.ts";
import { download, emptyFolder, upload } from "./files.ts";
import { quote } from "./quote.ts";
import { startRelay } from "./relay.ts";
import {
  type Download,
  type ExecOptions,
  type ExecResult,
  type FileEntry,
  MAIN,
  type NetworkPolicy,
  type Sandbox,
  type SandboxProcess,
  type Service,
  SetupError,
  type SpawnOptions,
  type Wreck,
} from "./types.ts";
import { ACCOUNT_PROBE, type Account, findAccount, isRoot, ROOT } from "./users.ts";

/** What became of process 1, by the word of whoever runs it. A number is the status that it exited with unasked. */
export type Fate = "running" | "out-of-memory" | "out-of-disk" | number;

export interface Machine {
  transport: Transport;
  workdir: string;
  /** The image's user; empty for root. */
  user: string;
  /** The variables that the supervisor was started with. */
  env: Record<string, string>;
  /** Absent where the policy cannot change. */
  network?: { setPolicy(policy: NetworkPolicy): Promise<void> | void } | undefined;
  /** A way to its files that does not pass through the channel. */
  outside?: Pick<Service, "downloadPath">;
  sidecars?: Map<string, Service>;
  /** Asked once the channel has failed. Undefined if it was removed, stopped or evicted, or if that is not known. */
  fate?(hasEnded: boolean): Promise<Fate | undefined>;
  /** Where nothing else holds its files to their cap. */
  disk?: { capMb: number; isOutgrown(until: AbortSignal): Promise<boolean> };
  /** Ends the machine, and leaves its sidecars running. */
  stop?(): Promise<void>;
  /** Ends the machine and frees all that it held. */
  destroy(): Promise<void>;
}

/** Everything that sandboxes have in common, given a machine whose process 1 is the supervisor. */
export class SupervisedSandbox implements Sandbox {
  protected readonly channel: Channel;
  readonly #machine: Machine;
  readonly #accounts = new Map<string, Account>();
  #wreck: Promise<Wreck | undefined> | undefined;

  constructor(machine: Machine) {
    this.#machine = machine;
    this.channel = new Channel(machine.transport, () => ignoringLoss(this.killAll()));
    // At once, since an engine does not keep its account for long.
    this.lost.addEventListener("abort", () => {
      this.#wreck ??= this.#examine();
    });
    void machine.disk?.isOutgrown(this.lost).then((isOver) => {
      if (!isOver || this.lost.aborted) return;
      const reason = `it wrote more than the cap of ${machine.disk?.capMb} MB`;
      this.#wreck = Promise.resolve({ reason, isOverCap: true });
      this.lose(reason);
      return machine.destroy();
    });
  }

  get workdir(): string {
    return this.#machine.workdir;
  }

  get lost(): AbortSignal {
    return this.channel.lost;
  }

  /** For when something that the sandbox depends on has failed. `examine` says whether that came from within. */
  lose(reason: string, examine?: () => Promise<Wreck | undefined>): void {
    if (!this.lost.aborted) this.#wreck ??= examine?.();
    this.channel.close(reason);
  }

  async wreck(): Promise<Wreck | undefined> {
    return this.#wreck;
  }

  async #examine(): Promise<Wreck | undefined> {
    const { failure } = this.channel;
    const fate = await (failure && this.#machine.fate?.(failure === "ended"))?.catch(() => undefined);
    if (fate === "out-of-memory") return { reason: "it ran out of memory", isOverCap: true };
    if (fate === "out-of-disk") return { reason: "it wrote more than its cap", isOverCap: true };
    // The supervisor exits with 0 when its stream is cut, and nothing inside can kill it.
    const isFromWithin =
      fate === "running" ? failure === "jammed" : fate !== undefined && fate !== 0 && fate !== KILLED;
    return isFromWithin ? { reason: messageOf(this.lost.reason), isOverCap: false } : undefined;
  }

  /** Lays out Harbor's folders, and looks the users up before an agent can edit them. */
  async boot(users: string[], files: FileEntry[]): Promise<void> {
    const folders = `mkdir -p -m 777 /logs/agent /logs/verifier /logs/artifacts`;
    await Promise.all([
      this.channel.ready,
      this.channel.run(`umask 022; ${folders} && hg_make_folders ${quote(this.workdir)}`),
      this.upload(files),
    ]);
    const others = [this.#machine.user, ...users].filter((user) => !isRoot(user));
    if (others.length === 0) return;
    const probe = (await this.exec(ACCOUNT_PROBE, { user: "0" })).output.toString();
    for (const user of others) this.#accounts.set(user, findAccount(user, probe));
  }

  /** Starts one of the image's own services, which `killAll` spares. */
  startService(command: string, cwd: string): Promise<void> {
    const script = this.#script(command, { cwd });
    return this.channel.run(`set -m; (exec {hg_lock}>&-; ${script}) >/dev/null 2>&1 & disown; set +m`);
  }

  async exec(command: string, options: ExecOptions = {}): Promise<ExecResult> {
    const { stdin, signal, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES } = options;
    const output = new BoundedOutput(maxOutputBytes);
    const script = `${stdin ? "" : "exec </dev/null; "}${this.#script(command, options)}`;
    const job = this.channel.start(script, (chunk) => output.push(chunk), options.isService ? "service" : "");
    if (stdin) {
      job.write(stdin);
      job.endInput();
    }
    if (signal?.aborted) job.kill();
    signal?.addEventListener("abort", job.kill);
    try {
      const exitCode = await job.exited;
      return { exitCode, output: output.toBuffer(), truncated: output.truncated };
    } finally {
      signal?.removeEventListener("abort", job.kill);
    }
  }

  spawn(command: string, options: SpawnOptions, onOutput: (chunk: Buffer) => void): SandboxProcess {
    return this.channel.start(this.#script(command, options), onOutput, options.isRelay ? "relay" : "");
  }

  upload(entries: FileEntry[]): Promise<void> {
    return upload(this.channel, entries);
  }

  emptyFolder(dir: string, mode: number): Promise<void> {
    return emptyFolder(this.channel, dir, mode);
  }

  download(dir: string): Promise<Map<string, Buffer>> {
    return download(this.channel, dir);
  }

  async downloadPath(path: string, exclude: string[] = []): Promise<Download> {
    const { downloadPath } = await import("./archive.ts");
    return downloadPath(this, this.#machine.outside, path, exclude);
  }

  async setNetwork(policy: NetworkPolicy): Promise<void> {
    await this.#machine.network?.setPolicy(policy);
  }

  service(name: string): Service {
    const service = name === MAIN ? this : this.#machine.sidecars?.get(name);
    if (!service) throw new SetupError(`the task has no service "${name}"`);
    return service;
  }

  async stopMain(): Promise<void> {
    this.lose("the main service is stopped");
    await (this.#machine.stop ?? this.#machine.destroy)();
  }

  listen(node: string, accept: (connection: Duplex) => void): Promise<number> {
    return startRelay(this, node, 0, { accept });
  }

  hasLeftovers(): Promise<boolean> {
    return this.channel.test("hg_has_leftovers");
  }

  killAll(): Promise<void> {
    return this.channel.killJobs();
  }

  close(): Promise<void> {
    this.channel.close("the sandbox is closed");
    return this.#machine.destroy();
  }

  #script(command: string, { user = this.#machine.user, cwd = this.workdir, env = {} }: SpawnOptions): string {
    const account = isRoot(user) ? ROOT : this.#accounts.get(user);
    if (!account) throw new Error(`user "${user}" is not among the environment's users`);
    // The supervisor has its own LC_ALL and HOME.
    const { HOME = account.home, LC_ALL } = this.#machine.env;
    const variables = Object.entries({ HOME, ...(LC_ALL ? { LC_ALL } : {}), ...env });
    const exports = quote(...variables.map(([name, value]) => `${name}=${value}`));
    // An agent may have removed the work directory, and its work must still be graded.
    return `cd -- ${quote(cwd)} 2>/dev/null || cd /; unset OLDPWD; export ${exports} 2>/dev/null; ${account.execute(command)}`;
  }
}

/** Closes a sandbox that could not be made ready. */
export async function booted<Booting extends Sandbox>(
  sandbox: Booting,
  boot: (sandbox: Booting) => Promise<unknown>,
): Promise<Booting> {
  try {
    await boot(sandbox);
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
