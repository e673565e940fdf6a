import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher } from "undici";
import { openRoutes } from "../support/proxy.ts";
import type { Outbound } from "./outbound.ts";

export interface Listener {
  start(status: number, headers: IncomingHttpHeaders): void;
  data(chunk: Buffer): void;
}

export interface Call {
  /** It never rejects. `wasSent` is false when no connection was ever made. */
  ended: Promise<{ error: Error | undefined; wasSent: boolean }>;
  pause(): void;
  resume(): void;
  abort(reason: Error): void;
}

/** Connections to providers. It follows no redirect and retries nothing. */
export class Upstream {
  readonly #routes: Dispatcher;

  private constructor(routes: Dispatcher) {
    this.#routes = routes;
  }

  static async create(silenceMs: number): Promise<Upstream> {
    const options = { headersTimeout: silenceMs, bodyTimeout: silenceMs, allowH2: false, connect: { timeout: 30_000 } };
    return new Upstream(await openRoutes(options));
  }

  /** What the listener throws ends the call. */
  send({ url, headers, body }: Pick<Outbound, "url" | "headers"> & { body?: Buffer }, listener: Listener): Call {
    let controller: Dispatcher.DispatchController | undefined;
    let abortedFor: Error | undefined;
    let end = (_error?: Error): void => {};
    const ended: Call["ended"] = new Promise((resolve) => {
      end = (error) => resolve({ error, wasSent: controller !== undefined });
    });
    this.#routes.dispatch(
      {
        origin: url.origin,
        path: url.pathname + url.search,
        method: body ? "POST" : "GET",
        headers,
        body: body ?? null,
      },
      {
        onRequestStart(started) {
          controller = started;
          if (abortedFor) started.abort(abortedFor);
        },
        onResponseStart: (_, status, responseHeaders) => status >= 200 && listener.start(status, responseHeaders),
        onResponseData: (_, chunk) => listener.data(chunk),
        onResponseEnd: () => end(),
        onResponseError: (_, error) => end(error),
      },
    );
    return {
      ended,
      pause: () => controller?.pause(),
      resume: () => controller?.resume(),
      abort(reason) {
        abortedFor = reason;
        controller?.abort(reason);
        end(reason);
      },
    };
  }

  async close(): Promise<void> {
    await this.#routes.destroy();
  }
}
