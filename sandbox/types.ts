import type { Duplex } from "node:stream";

export const SANDBOX_NAMES = ["docker", "local", "kubernetes"] as const;
export type SandboxName = (typeof SANDBOX_NAMES)[number];

/** The service that the agent works in. */
export const MAIN = "main";

/** What a sandbox may reach beyond itself and its sidecars. The gateway is always in reach. */
export interface NetworkPolicy {
  network: "public" | "no-network" | "allowlist";
  /** For `allowlist`, in lower case: names, `*.suffix`, addresses and CIDR ranges. None denies all. */
  allowedHosts?: string[] | undefined;
}

export const HOST_ACCESS = ["host-mounts", "host-namespaces", "host-ports", "open-sidecars", "privileged"] as const;
export type HostAccess = (typeof HOST_ACCESS)[number];

/** The most that one sandbox may take. */
export interface Caps {
  /** Threads count too. */
  processes: number;
  memoryMb: number;
  diskMb: number;
}

/** What the grid grants its tasks. It is the user's word, and so no part of a task's hash. */
export interface Grants {
  access: HostAccess[];
  /** The host variables that are passed by name, with their values. */
  variables: Record<string, string>;
  /** In place of the defaults. */
  caps?: { [Key in keyof Caps]?: number | undefined } | undefined;
}

/** The machine that a task asks for. It starts under its own network policy. */
export interface Environment extends NetworkPolicy {
  /** What the task's `environment/` folder holds, by relative path, parents first. */
  context: ContextEntry[];
  /** Changes whenever anything in `context` does. */
  contextHash: string;
  hasDockerfile: boolean;
  /** A prebuilt image. It wins over the Dockerfile. */
  image: string | undefined;
  /** Default: the image's. */
  workdir: string | undefined;
  env: Record<string, string>;
  cpus: number | undefined;
  memoryMb: number | undefined;
  storageMb?: number | undefined;
  /** The path in `context` of a compose file, which adds sidecars and settings to the service `main`. */
  composeFile?: string | undefined;
  /** Every policy that `setNetwork` will be asked for. */
  phasePolicies?: NetworkPolicy[] | undefined;
  /** `types` are the models that will do; none means any. */
  gpus?: { count: number; types: string[] } | undefined;
  /** Default: nothing. */
  grants?: Grants | undefined;
  buildTimeoutMs: number;
  /** The users that the task names for its agent and verifier. */
  users: string[];
  /** The task's own script that installs system or Python packages while it runs, if one does. */
  packageInstaller: string | undefined;
}

/** A host folder shown read-only in the sandbox. */
export interface Mount {
  source: string;
  target: string;
}

export interface Platform {
  arch: "x64" | "arm64";
}

export interface SandboxProvider {
  readonly name: SandboxName;
  /** The sum of its sandboxes' own, where `withWaits` counts them. */
  readonly waitedMs?: number;
  readonly platform: Platform;
  /** Why this sandbox cannot honour the environment, or undefined when it can. */
  refusal(environment: Environment): string | undefined;
  /** Finds out, before any call to `refusal`, what it has to know and cannot wait for. */
  survey?(environments: Environment[]): Promise<void>;
  /** Builds or pulls what `start` needs, once per content hash. An engine may emulate the image's platform. */
  prepare(environment: Environment, signal: AbortSignal): Promise<Platform>;
  /** Does ahead of `start` what it takes to show these folders, which may be to copy them to another machine. */
  share?(environment: Environment, mounts: Mount[]): Promise<void>;
  start(environment: Environment, mounts: Mount[]): Promise<Sandbox>;
  /** Removes the image that `prepare` built from the Dockerfile, unless it is in use. */
  discard?(environment: Environment): Promise<void>;
  /** For when no trial is left to start. Begins to free what was kept for one, so that the exit need not wait for it. */
  rest?(): void;
}

export interface SpawnOptions {
  /** A name or a UID. Default: the image's user. */
  user?: string | undefined;
  /** Default: the work directory. */
  cwd?: string;
  /** Added to the environment's variables. Values appear in no process list. */
  env?: Record<string, string>;
  /** It is the runner's own, so `hasLeftovers` passes it by. */
  isRelay?: boolean;
}

export interface ExecOptions extends SpawnOptions {
  /** Default: none, and closed. */
  stdin?: Buffer;
  /** Kills the command's process group. The result then has the output so far. */
  signal?: AbortSignal;
  /** Beyond this the middle of the output is dropped. Default: 1 MiB. */
  maxOutputBytes?: number;
  /** What it leaves running is the task's own, like the image's services: `killAll` and `hasLeftovers` pass it by. */
  isService?: boolean;
}

export interface ExecResult {
  exitCode: number;
  /** Standard output and error, in the order written. */
  output: Buffer;
  truncated: boolean;
}

export interface SandboxProcess {
  write(data: Buffer | string): void;
  endInput(): void;
  /** Kills the process group. */
  kill(): void;
  /** Settles after the last output, when the command itself ends, whatever it left in the background. */
  readonly exited: Promise<number>;
}

export type FileEntry =
  | { type: "file"; path: string; mode: number; content: Buffer }
  | { type: "directory"; path: string; mode: number }
  | { type: "link"; path: string; target: string };

/** An entry whose content is read only when it is needed. */
export type ContextEntry =
  Exclude<FileEntry, { type: "file" }> | { type: "file"; path: string; mode: number; read(): Buffer };

export interface Download {
  /** With absolute paths, parents first, as `upload` takes them. None if nothing is at the path. */
  entries: FileEntry[];
  /** What was there and is left out: links that lead out of the folder, devices and pipes. */
  skipped: string[];
}

/** The main machine or one of its sidecars. */
export interface Service {
  /** In a sidecar the shell is `sh`, and the user and the folder default to the sidecar's own. */
  exec(command: string, options?: Omit<ExecOptions, "stdin" | "isService">): Promise<ExecResult>;
  /**
   * The file or the folder at an absolute path, whole, or else a `TooLargeError`. No link is followed.
   * `exclude` holds patterns as `tar --exclude` reads them.
   */
  downloadPath(path: string, exclude?: string[]): Promise<Download>;
}

/** One trial's machine. Commands are bash. Every call rejects with a `SandboxError` once the sandbox is lost. */
export interface Sandbox extends Service {
  readonly workdir: string;
  /** How much of `start` went on waiting for a machine, which is no part of the trial's time. */
  readonly waitedMs?: number;
  /** Aborts, with a `SandboxError` as its reason, when the sandbox is lost or closed. */
  readonly lost: AbortSignal;
  exec(command: string, options?: ExecOptions): Promise<ExecResult>;
  spawn(command: string, options: SpawnOptions, onOutput: (chunk: Buffer) => void): SandboxProcess;
  /** Writes entries, whose paths are absolute, as root. Missing parents are made. */
  upload(entries: FileEntry[]): Promise<void>;
  /** Leaves an empty folder at the path, whatever was there. `mode` is for one that has to be made. */
  emptyFolder(dir: string, mode: number): Promise<void>;
  /** The regular files under a folder, by relative path. Links are not followed, and sizes are bounded. */
  download(dir: string): Promise<Map<string, Buffer>>;
  /**
   * Opens a port on the sandbox's loopback and hands each connection to `accept`, over the sandbox's channel.
   * `node` is the path of a Node program inside the sandbox. Resolves to the port.
   */
  listen(node: string, accept: (connection: Duplex) => void): Promise<number>;
  /** Whether anything that `exec` or `spawn` started still runs. */
  hasLeftovers(): Promise<boolean>;
  /** Ends everything that `exec` and `spawn` started, with all descendants. The image's own services go on. */
  killAll(): Promise<void>;
  /** Takes the environment's own policy or one of its `phasePolicies`. Connections that it forbids are cut. */
  setNetwork(policy: NetworkPolicy): Promise<void>;
  /** A service of the compose file, or for `main` the sandbox itself. Throws a `SetupError` if there is none. */
  service(name: string): Service;
  /** Ends every process of the main machine. Only the sidecars and `close` work after this. */
  stopMain(): Promise<void>;
  /** Asked of a lost sandbox before `close`. Undefined unless there is evidence that it was ended from within. */
  wreck(): Promise<Wreck | undefined>;
  close(): Promise<void>;
}

/** What the processes of a sandbox did to it. */
export interface Wreck {
  /** A clause, such as "it ran out of memory". */
  reason: string;
  isOverCap: boolean;
}

/** The sandbox broke. This is missing data, unless the agent is shown to have broken it. */
export class SandboxError extends Error {}

/** The sandbox answers, and something in it keeps one of our own commands from working. */
export class CommandError extends SandboxError {}

/** The image cannot do what the task or the harness needs, and trying again will not help. */
export class SetupError extends Error {}

/** A download is past the limit on bytes or files. Part of it would be graded as if it were all. */
export class TooLargeError extends Error {}
