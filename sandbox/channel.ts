import { setMaxListeners } from "node:events";
import type { Readable, Writable } from "node:stream";
import { newMarker, splitAtMarkers } from "./markers.ts";
import { quote } from "./quote.ts";
import { supervisorText } from "./supervisor.ts";
import { CommandError, SandboxError, type SandboxProcess } from "./types.ts";

const HEARTBEAT_MS = 2_000;
const SILENT_HEARTBEATS_UNTIL_LOST = 60;
const HEARTBEATS_TO_DIE = 3;
const QUIET_HEARTBEATS_FOR_STATUS = 15;
const MAX_WRITE_BYTES = 256 * 1024;
export const KILLED = 137;

/** The standard streams of the supervisor. */
export interface Transport {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

/** `ended`: its stream closed. `jammed`: the stream is open, and the supervisor no longer follows it. */
export type Failure = "ended" | "jammed";

interface Waiting<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

interface RunningJob extends Waiting<number> {
  receive(chunk: Buffer): void;
  /** The process that will report the job's exit. */
  reporter?: string | undefined;
  /** Set once it has reported, to the heartbeats since in which the channel carried no output. */
  quietHeartbeats?: number;
  /** Set once it has been killed, to the heartbeats answered since. */
  heartbeatsSinceKill?: number;
}

/** The host's end of a sandbox's one stream. `guest/supervisor.sh` is the other end and describes the wire. */
export class Channel {
  /** Resolves when the supervisor runs. */
  readonly ready: Promise<unknown>;
  /** Unset if it was closed from this end. */
  failure: Failure | undefined;
  readonly #stdin: Writable;
  readonly #exitMarker = newMarker();
  readonly #lost = new AbortController();
  readonly #replies = new Map<number, Waiting<string>>();
  /** Requests are answered in order. */
  readonly #unanswered = new Set<number>();
  readonly #jobs = new Map<number, RunningJob>();
  readonly #heartbeat: NodeJS.Timeout;
  readonly #onJobsLost: () => void;
  #nextId = 0;
  #silentHeartbeats = 0;
  #hasCarriedOutput = false;
  #diagnostics = "";

  /** `onJobsLost` is called when something inside, such as `kill -9 -1`, has killed or stopped the supervisor's helpers. */
  constructor({ stdin, stdout, stderr }: Transport, onJobsLost: () => void) {
    this.#stdin = stdin;
    this.#onJobsLost = onJobsLost;
    this.ready = this.#expectReply().reply;
    ignoringLoss(this.ready);
    setMaxListeners(0, this.#lost.signal);

    const switchMarker = newMarker();
    let speaker = 0;
    const onBytes = (bytes: Buffer): void => this.#jobs.get(speaker)?.receive(bytes);
    stdout.on(
      "data",
      splitAtMarkers(switchMarker, 8, onBytes, (id) => {
        speaker = id;
      }),
    );
    stdout.on("data", () => {
      this.#hasCarriedOutput = true;
    });
    let partialLine = "";
    stderr.setEncoding("utf8").on("data", (text: string) => {
      const lines = (partialLine + text).split("\n");
      partialLine = (lines.pop() ?? "").slice(-1000);
      for (const line of lines) this.#onControlLine(line);
    });
    stderr.on("close", () => this.close(`the sandbox ended: ${this.#takeDiagnostics() || "no reason given"}`, "ended"));
    // A broken pipe also closes stderr, which then gives the reason.
    for (const stream of [stdin, stdout, stderr]) stream.on("error", () => {});

    this.#heartbeat = setInterval(() => this.#checkHealth(), HEARTBEAT_MS);
    stdin.write(supervisorText(switchMarker, this.#exitMarker));
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Runs a script in the supervisor itself, as root, so it must never block. It can `printf %b "$hg_data"`. */
  async run(script: string, data?: Buffer): Promise<void> {
    if ((await this.#request(script, data)) === "0") return;
    throw new CommandError(this.#takeDiagnostics() || "a step in the sandbox failed");
  }

  /** Like `run`, for a script whose status is the answer. */
  async test(script: string): Promise<boolean> {
    return (await this.#request(script)) === "0";
  }

  /** Runs a script beside the supervisor, in a process group of its own. */
  start(script: string, onOutput: (chunk: Buffer) => void, kind: "" | "service" | "relay" = ""): SandboxProcess {
    const { id, reply: group } = this.#expectReply();
    const exited = new Promise<number>((resolve, reject) => {
      const receive = splitAtMarkers(
        this.#exitMarker,
        3,
        (bytes) => this.#jobs.has(id) && onOutput(bytes),
        (status) => this.#settleJob(id, status),
      );
      if (this.lost.aborted) reject(this.lost.reason);
      else this.#jobs.set(id, { resolve, reject, receive });
    });
    const spawned = this.#request(`hg_spawn ${id} ${quote(script)} ${kind}`).then((answer) => {
      const [status, reporter] = answer.split(" ");
      const job = this.#jobs.get(id);
      if (job && status === "0") job.reporter = reporter;
      else if (this.#jobs.delete(id)) job?.reject(new CommandError(`no command starts: ${this.#takeDiagnostics()}`));
    });
    ignoringLoss(spawned);
    ignoringLoss(group);

    const input = this.#inputOf(id);
    ignoringLoss(exited.then(input.endInput));
    const kill = async (): Promise<void> => {
      const job = this.#jobs.get(id);
      if (job) job.heartbeatsSinceKill ??= 0;
      const leader = await group;
      if (this.#jobs.has(id)) await this.#request(`kill -KILL -- -${leader} 2>/dev/null`);
    };
    return { ...input, exited, kill: () => ignoringLoss(kill()) };
  }

  /** Kills every job and everything that any job ever started. */
  async killJobs(): Promise<void> {
    const ids = [...this.#jobs.keys()];
    await this.run("hg_kill_marked");
    for (const id of ids) this.#settleJob(id, KILLED);
  }

  close(reason: string, failure?: Failure): void {
    if (this.lost.aborted) return;
    this.failure = failure;
    clearInterval(this.#heartbeat);
    const error = new SandboxError(reason);
    this.#lost.abort(error);
    for (const waiting of [...this.#replies.values(), ...this.#jobs.values()]) waiting.reject(error);
    this.#replies.clear();
    this.#jobs.clear();
  }

  /** One write at a time keeps their order. What is queued meanwhile goes out together. */
  #inputOf(job: number): Pick<SandboxProcess, "write" | "endInput"> {
    let queued: Buffer[] = [];
    let flushed: Promise<unknown> = Promise.resolve();
    let ended = false;
    const flush = async (): Promise<void> => {
      const data = Buffer.concat(queued);
      queued = [];
      for (const piece of pieces(data)) {
        const { id, reply } = this.#expectReply();
        await Promise.all([reply, this.#request(`hg_write ${job} ${id}`, piece)]);
      }
    };
    const enqueue = (step: () => Promise<unknown>): void => {
      flushed = flushed.then(step);
      ignoringLoss(flushed);
    };
    return {
      write: (data) => {
        if (!ended && queued.push(Buffer.from(data)) === 1) enqueue(flush);
      },
      endInput: () => {
        if (!ended) enqueue(() => this.#request(`hg_close_input ${job}`));
        ended = true;
      },
    };
  }

  #request(script: string, data: Buffer = Buffer.alloc(0)): Promise<string> {
    // Bash would drop it, and then read the next request's bytes as this one's.
    if (script.includes("\0")) return Promise.reject(new Error("a command cannot hold a NUL character"));
    const { id, reply } = this.#expectReply();
    const escaped = escapeForPrintf(data);
    const header = `${id} ${Buffer.byteLength(script)} ${escaped.length}\n`;
    if (this.lost.aborted) return reply;
    this.#unanswered.add(id);
    this.#stdin.write(Buffer.concat([Buffer.from(header + script), escaped]));
    return reply;
  }

  #expectReply(): { id: number; reply: Promise<string> } {
    const id = this.#nextId++;
    const reply = new Promise<string>((resolve, reject) => {
      if (this.lost.aborted) reject(this.lost.reason);
      else this.#replies.set(id, { resolve, reject });
    });
    return { id, reply };
  }

  #onControlLine(line: string): void {
    const [, id, value = ""] = /@(\d+) ([\d ]+)$/.exec(line) ?? [];
    if (id === undefined) {
      this.#diagnostics = `${this.#diagnostics} ${line}`.slice(-1000);
      return;
    }
    this.#silentHeartbeats = 0;
    const [oldest] = this.#unanswered;
    if (this.#unanswered.delete(Number(id)) && Number(id) !== oldest) {
      this.close("a request was taken off the channel", "jammed");
    }
    const job = this.#jobs.get(Number(id));
    if (job && !this.#replies.has(Number(id))) job.quietHeartbeats = 0;
    this.#replies.get(Number(id))?.resolve(value);
    this.#replies.delete(Number(id));
  }

  #takeDiagnostics(): string {
    const text = this.#diagnostics.trim();
    this.#diagnostics = "";
    return text;
  }

  #settleJob(id: number, status: number): void {
    this.#jobs.get(id)?.resolve(status);
    this.#jobs.delete(id);
    // A job that was killed as it began never names its process group.
    this.#replies.delete(id);
  }

  /** Whatever keeps a killed job from reporting its end must not keep a timeout from ending the trial. */
  #checkKilled(): void {
    for (const job of this.#jobs.values()) {
      if (job.heartbeatsSinceKill !== undefined && ++job.heartbeatsSinceKill > HEARTBEATS_TO_DIE) this.#onJobsLost();
    }
  }

  #checkHealth(): void {
    if (++this.#silentHeartbeats > SILENT_HEARTBEATS_UNTIL_LOST) this.close("the sandbox stopped answering", "jammed");
    ignoringLoss(this.#request(":").then(() => this.#checkKilled()));
    for (const [id, job] of this.#jobs) {
      if (job.quietHeartbeats !== undefined) {
        // Its status waits its turn for as long as other jobs print, or the machine is too busy to pass it on.
        job.quietHeartbeats = this.#hasCarriedOutput ? 0 : job.quietHeartbeats + 1;
        if (job.quietHeartbeats === QUIET_HEARTBEATS_FOR_STATUS) this.#onJobsLost();
      } else if (job.reporter !== undefined) {
        const check = this.test(`hg_is_running ${job.reporter}`).then((isThere) => {
          if (!isThere && job.quietHeartbeats === undefined && this.#jobs.has(id)) this.#onJobsLost();
        });
        ignoringLoss(check);
      }
    }
    this.#hasCarriedOutput = false;
  }
}

/** Data in sizes that keep the supervisor responsive and small. */
export function* pieces(data: Buffer): Generator<Buffer> {
  for (let start = 0; start < data.length; start += MAX_WRITE_BYTES) {
    yield data.subarray(start, start + MAX_WRITE_BYTES);
  }
}

/** For steps that nobody waits on: the loss of the channel reaches the caller through `lost` and `exited`. */
export function ignoringLoss(step: Promise<unknown>): void {
  step.catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
  });
}

/** Bash cannot hold a NUL, and uses 0x01 and 0x7f internally. */
function escapeForPrintf(data: Buffer): Buffer {
  const text = data
    .toString("latin1")
    .replaceAll("\\", "\\\\")
    .replaceAll("\0", "\\x00")
    .replaceAll("\x01", "\\x01")
    .replaceAll("\x7f", "\\x7f");
  return Buffer.from(text, "latin1");
}
