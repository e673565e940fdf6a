import { posix } from "node:path";
import { finished } from "node:stream/promises";
import { BoundedOutput, DEFAULT_MAX_OUTPUT_BYTES } from "../bounded-output.ts";
import { KILLED } from "../channel.ts";
import { withContent } from "../context.ts";
import { quote } from "../quote.ts";
import { tarOf } from "../tar.ts";
import {
  type ContextEntry,
  type Download,
  type ExecOptions,
  type ExecResult,
  SandboxError,
  type Service,
  type SpawnOptions,
} from "../types.ts";
import { isRoot } from "../users.ts";
import { type Remote, tailOf } from "./exec.ts";
import type { Pod } from "./pod.ts";
import { KEEPER } from "./spec.ts";

/** A container that is reached through the API server and BusyBox, and not through the channel. */
export class Container implements Service {
  readonly #pod: Pod;
  readonly #name: string;
  readonly #busybox: string;
  readonly #defaults: SpawnOptions;

  constructor(pod: Pod, name: string, busybox: string, defaults: SpawnOptions = {}) {
    this.#pod = pod;
    this.#name = name;
    this.#busybox = busybox;
    this.#defaults = defaults;
  }

  /** Runs a script in BusyBox's shell, as root. Input is counted out, since an older API server cannot close it. */
  async #script(script: string): Promise<Remote> {
    const read = `eval "$(${this.#busybox} head -c ${Buffer.byteLength(script)})"`;
    const remote = await this.#pod.open(this.#name, [this.#busybox, "sh", "-c", read]);
    remote.stdin.write(script);
    return remote;
  }

  /** Like `#script`, to its end or first failure. Resolves to the last of its output. */
  async must(what: string, script: string): Promise<string> {
    return succeeded(what, await this.#script(`set -e; ${script}`));
  }

  /** Starts a program as the service would be: with its user, folder and variables. */
  launch(command: string[], options: SpawnOptions = {}): Promise<Remote> {
    const { user = this.#defaults.user ?? "", cwd = this.#defaults.cwd ?? "/" } = options;
    const variables = Object.entries({ ...this.#defaults.env, ...options.env }).map((pair) => pair.join("="));
    const box = this.#busybox;
    const [name, group] = user.split(":");
    // With no namespace to enter, nsenter only changes the user. BusyBox has nothing else that takes any number.
    const become = isRoot(user) ? "" : `${box} nsenter -F -S "\${uid:-$user}" -G "\${gid:-\${group:-0}}" --`;
    return this.#script(`exec </dev/null 2>&1; user=${quote(name || "0")} group=${quote(group ?? "")}
      field() { ${box} awk -F: -v key="$2" -v n="$3" '$1 == key || $3 == key { print $n; exit }' "/etc/$1" 2>/dev/null; }
      uid=$(field passwd "$user" 3) home=$(field passwd "$user" 6)
      gid=$(if [ "$group" ]; then field group "$group" 3; else field passwd "$user" 4; fi)
      ${box} mkdir -p ${quote(cwd)}; cd ${quote(cwd)} &&
      exec ${become} ${box} env "HOME=\${home:-/}" ${quote(...variables, ...command)}`);
  }

  exec(command: string, options: ExecOptions = {}): Promise<ExecResult> {
    return this.run(["sh", "-c", command], options);
  }

  /** The API cannot kill a command. After an abort it runs on until the pod is removed. */
  async run(command: string[], options: ExecOptions): Promise<ExecResult> {
    const { signal, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES } = options;
    const output = new BoundedOutput(maxOutputBytes);
    const { stdout, stderr, ended, abandon } = await this.launch(command, options);
    for (const stream of [stdout, stderr]) stream.on("data", (chunk: Buffer) => output.push(chunk));
    if (signal?.aborted) abandon();
    signal?.addEventListener("abort", abandon);
    const [status] = await Promise.all([ended, finished(stdout)]);
    signal?.removeEventListener("abort", abandon);
    if (status === undefined && !signal?.aborted) throw new SandboxError(`the connection to ${this.#name} was lost`);
    return { exitCode: status ?? KILLED, output: output.toBuffer(), truncated: output.truncated };
  }

  async downloadPath(path: string, exclude: string[] = []): Promise<Download> {
    const { readArchive } = await import("../archive.ts");
    const { dir, base } = posix.parse(posix.resolve(path));
    const name = quote(`./${base}`);
    const { stdout, stderr, ended, abandon } = await this.#script(
      `cd ${quote(dir)} && { [ -e ${name} ] || [ -L ${name} ]; } || exit 0; ${this.#busybox} tar -cf - ${name}`,
    );
    stderr.resume();
    try {
      const [download, status] = await Promise.all([readArchive(stdout, path, exclude), ended]);
      if (status === undefined) throw new SandboxError(`the connection to ${this.#name} was lost`);
      return download;
    } finally {
      abandon();
    }
  }

  /** Writes entries, whose paths are absolute, as root. */
  async upload(entries: ContextEntry[]): Promise<void> {
    if (entries.length === 0) return;
    const archive = [...tarOf(entries.map((entry) => withContent({ ...entry, path: entry.path.slice(1) })))];
    const size = archive.reduce((total, piece) => total + piece.length, 0);
    const unpack = `${this.#busybox} head -c ${size} | ${this.#busybox} tar -xf - -C /`;
    const remote = await this.#pod.open(this.#name, [this.#busybox, "sh", "-c", unpack]);
    for (const piece of archive) remote.stdin.write(piece);
    await succeeded(`copy files to ${this.#name}`, remote);
  }
}

export function keeperOf(pod: Pod): Container {
  return new Container(pod, KEEPER, "busybox");
}

async function succeeded(what: string, { stdout, stderr, ended }: Remote): Promise<string> {
  const tail = tailOf(stdout, stderr);
  const [status] = await Promise.all([ended, finished(stdout)]);
  if (status !== 0) throw new SandboxError(`cannot ${what}: ${tail() || "the connection was lost"}`);
  return tail();
}
