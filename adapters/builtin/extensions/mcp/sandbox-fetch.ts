// A `fetch` whose requests leave from the sandbox: under its network policy, and in sight of its sidecars.

import * as z from "zod";
import type { SandboxProcess } from "../../../../sandbox/types.ts";
import type { Inside } from "../../workspace.ts";
import { nodeCommand, spawnSpeaker } from "../speaker.ts";

const MAX_RESPONSE_BYTES = 64 * 2 ** 20;
const BODILESS = [204, 205, 304];

const eventSchema = z.object({
  id: z.number(),
  status: z.int().min(200).max(599).optional(),
  headers: z.record(z.string(), z.coerce.string()).optional(),
  chunk: z.string().optional(),
  end: z.boolean().optional(),
  error: z.string().optional(),
});
type Event = z.output<typeof eventSchema>;

export class SandboxFetch {
  readonly #process: SandboxProcess;
  readonly #listeners = new Map<number, (event: Event) => void>();
  #count = 0;
  #hasEnded = false;

  constructor(agent: Inside) {
    this.#process = spawnSpeaker(agent, nodeCommand("http-client.cjs"), { NODE_USE_ENV_PROXY: "1" }, (value) => {
      const event = eventSchema.safeParse(value).data;
      if (event) this.#listeners.get(event.id)?.(event);
    });
    const onEnd = (): void => {
      this.#hasEnded = true;
      for (const [id, listener] of this.#listeners) listener({ id, end: true, error: "its HTTP client was killed" });
    };
    this.#process.exited.then(onEnd, onEnd);
  }

  readonly fetch = (url: string | URL, { method, headers, body, signal }: RequestInit = {}): Promise<Response> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#hasEnded) throw new Error("its HTTP client was killed");
      const id = ++this.#count;
      let bytes = 0;
      let controller: ReadableStreamDefaultController<Uint8Array>;
      const forget = (): void => {
        signal?.removeEventListener("abort", abort);
        if (this.#listeners.delete(id)) this.#send({ id });
      };
      const fail = (error: unknown): void => {
        forget();
        controller.error(error);
        reject(error);
      };
      const abort = (): void => fail(signal?.reason);
      const stream = new ReadableStream<Uint8Array>({
        start(it) {
          controller = it;
        },
        cancel: forget,
      });

      signal?.addEventListener("abort", abort);
      this.#listeners.set(id, ({ status, headers = {}, chunk = "", end, error }) => {
        try {
          if (error) throw new Error(error);
          if (status) resolve(new Response(BODILESS.includes(status) ? null : stream, { status, headers }));
          bytes += Buffer.byteLength(chunk, "base64");
          if (bytes > MAX_RESPONSE_BYTES) throw new Error("its response is over 64 MiB");
          if (chunk) controller.enqueue(Buffer.from(chunk, "base64"));
          if (!end) return;
          forget();
          controller.close();
        } catch (fault) {
          fail(fault);
        }
      });
      this.#send({ id, url: String(url), method, headers: Object.fromEntries(new Headers(headers)), body });
    });

  close(): void {
    this.#process.kill();
  }

  #send(message: object): void {
    this.#process.write(`${JSON.stringify(message)}\n`);
  }
}
