import { readFileSync } from "node:fs";
import { Duplex } from "node:stream";
import { packagePath } from "../support/package-path.ts";
import { quote } from "./quote.ts";
import { type Sandbox, type SandboxProcess, SetupError } from "./types.ts";

export const RELAY = readFileSync(packagePath("sandbox/guest/relay.cjs"), "utf8");
const MAX_LINE_LENGTH = 2 ** 20;
/** How far either end of a connection may run ahead of the other. */
const WINDOW_BYTES = 4 * 2 ** 20;

export interface Listener {
  accept(connection: Duplex, port: number): void;
  /** For a gate: the reply to a DNS query that came to `address`. */
  answer?(query: Buffer, address: string): Promise<Buffer | undefined>;
}

type Send = (event: string, data?: string) => void;

/** Starts `guest/relay.cjs` on a sandbox's loopback. Port 0 picks a free one. */
export function startRelay(sandbox: Sandbox, node: string, port: number, listener: Listener): Promise<number> {
  // The task's own NODE_OPTIONS are meant for the task's Node.
  const env = { RELAY_PORTS: String(port), RELAY_IS_GATE: "", NODE_OPTIONS: "" };
  const command = `exec ${quote(node, "-e", RELAY)}`;
  const options = { user: "0", cwd: "/", env, isRelay: true };
  return followRelay(node, (onOutput) => sandbox.spawn(command, options, onOutput), listener);
}

/** Turns a relay's lines back into connections. Resolves to its first port. */
export function followRelay(
  node: string,
  start: (onOutput: (chunk: Buffer) => void) => Pick<SandboxProcess, "write" | "exited">,
  { accept, answer }: Listener,
): Promise<number> {
  return new Promise((resolve, reject) => {
    const connections = new Map<string, Connection>();
    let partialLine = "";
    let complaint = "";

    const onLine = (line: string): void => {
      const [event, id = "", data = ""] = line.split(" ");
      const send: Send = (event, data = "") => relay.write(`${event} ${id} ${data}\n`);
      if (event === "listening") resolve(Number(id));
      else if (event === "open") {
        const connection = new Connection(send).on("close", () => connections.delete(id));
        connections.set(id, connection);
        accept(connection, Number(data));
      } else if (event === "query") {
        const reply = answer?.(Buffer.from(data, "base64"), id.split(",")[0] ?? "");
        void reply?.then((bytes) => bytes && send("answer", bytes.toString("base64")));
      } else if (event === "data") connections.get(id)?.receive(data);
      else if (event === "synced") connections.get(id)?.onSynced();
      else if (event === "end") connections.get(id)?.push(null);
      else if (event === "close") connections.get(id)?.destroy();
      else complaint = `${complaint} ${line}`.slice(0, 500);
    };

    const relay = start((chunk) => {
      let from = 0;
      for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", from)) {
        onLine(partialLine + chunk.toString("latin1", from, end));
        [partialLine, from] = ["", end + 1];
      }
      if (partialLine.length < MAX_LINE_LENGTH) partialLine += chunk.toString("latin1", from);
    });
    void relay.exited
      .then(() => reject(new SetupError(`${node} does not run in this sandbox:${complaint}`)), reject)
      .then(() => {
        for (const connection of connections.values()) connection.destroy();
      });
  });
}

/** The host's end of one connection. A large download waits for its reader, so that neither end holds it whole. */
class Connection extends Duplex {
  onSynced = (): void => {};
  readonly #send: Send;
  #unsyncedBytes = 0;
  #isHeld = false;

  constructor(send: Send) {
    super();
    this.#send = send;
  }

  receive(data: string): void {
    this.push(data, "base64");
    if (this.#isHeld || this.readableLength < WINDOW_BYTES) return;
    this.#isHeld = true;
    this.#send("pause");
  }

  override _read(): void {
    if (this.#isHeld) this.#send("resume");
    this.#isHeld = false;
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.#send("data", chunk.toString("base64"));
    this.#unsyncedBytes += chunk.length;
    if (this.#unsyncedBytes < WINDOW_BYTES) return void done();
    this.#unsyncedBytes = 0;
    this.onSynced = (): void => {
      this.onSynced = (): void => {};
      done();
    };
    this.#send("sync");
  }

  override _final(done: () => void): void {
    this.#send("end");
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#send("close");
    done(error);
  }
}
