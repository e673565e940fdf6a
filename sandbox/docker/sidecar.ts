import { type Readable, Writable } from "node:stream";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { BoundedOutput, DEFAULT_MAX_OUTPUT_BYTES } from "../bounded-output.ts";
import { KILLED } from "../channel.ts";
import type { Download, ExecOptions, ExecResult, Service } from "../types.ts";
import { rethrow, statusOf } from "./engine.ts";

const NOT_RUNNING = 409;

/** A container that runs its own program, and so is reached through the engine. */
export class Sidecar implements Service {
  readonly #container: Docker.Container;

  constructor(container: Docker.Container) {
    this.#container = container;
  }

  async exec(command: string, options: ExecOptions = {}): Promise<ExecResult> {
    const output = new BoundedOutput(options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES);
    const exitCode = await this.#run(command, options, output).catch((error: unknown) => {
      if (statusOf(error) !== NOT_RUNNING) rethrow(error);
      output.push(Buffer.from(messageOf(error)));
      return 1;
    });
    return { exitCode, output: output.toBuffer(), truncated: output.truncated };
  }

  async downloadPath(path: string, exclude: string[] = []): Promise<Download> {
    const archive = await this.#container.getArchive({ path }).catch((error: unknown) => {
      // The engine gives the same status for a container that is gone.
      const isAbsent = /could not find the file|not a directory/i.test(messageOf(error));
      return isAbsent ? undefined : rethrow(error);
    });
    const { readArchive } = await import("../archive.ts");
    return archive ? readArchive(archive as Readable, path, exclude) : { entries: [], skipped: [] };
  }

  /** The engine cannot kill such a command. After an abort it runs on until the sandbox is closed. */
  async #run(command: string, { user, cwd, env = {}, signal }: ExecOptions, output: BoundedOutput): Promise<number> {
    const exec = await this.#container.exec({
      Cmd: ["sh", "-c", command],
      Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
      User: user ?? "",
      WorkingDir: cwd ?? "",
      AttachStdout: true,
      AttachStderr: true,
    });
    const stream = await exec.start({});
    const sink = new Writable({
      write(chunk: Buffer, _encoding, done) {
        output.push(chunk);
        done();
      },
    });
    this.#container.modem.demuxStream(stream, sink, sink);
    const abandon = (): void => void stream.destroy();
    const closed = new Promise((resolve) => stream.on("close", resolve).on("error", resolve));
    if (signal?.aborted) abandon();
    signal?.addEventListener("abort", abandon);
    await closed;
    signal?.removeEventListener("abort", abandon);
    return signal?.aborted ? KILLED : ((await exec.inspect()).ExitCode ?? KILLED);
  }
}
