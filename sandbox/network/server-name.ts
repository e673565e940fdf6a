import { Duplex } from "node:stream";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";

const TLS_HANDSHAKE = 0x16;
const MAX_HELLO_BYTES = 64 * 1024;

let secureContext: SecureContext | undefined;

/**
 * The host that a client names as it opens TLS, if it does. Node's own TLS reads a copy of the greeting and never
 * answers it. The stream is left paused, with every byte still in it.
 */
export function peekServerName(client: Duplex): Promise<string | undefined> {
  return new Promise((resolve) => {
    const seen: Buffer[] = [];
    let bytes = 0;
    const finish = (name?: string): void => {
      client.off("data", onData).off("end", giveUp).off("close", giveUp).pause();
      if (!client.readableEnded) for (const chunk of seen.splice(0).reverse()) client.unshift(chunk);
      resolve(name);
      setImmediate(() => reader.destroy());
    };
    let isDone = false;
    const once = (name?: string): void => {
      if (!isDone) finish(name);
      isDone = true;
    };
    const giveUp = (): void => once();
    const copy = new Duplex({ read() {}, write: giveUp });
    secureContext ??= createSecureContext();
    const reader = new TLSSocket(copy, { isServer: true, secureContext, SNICallback: once }).on("error", giveUp);
    const onData = (chunk: Buffer): void => {
      seen.push(chunk);
      bytes += chunk.length;
      if (seen[0]?.[0] !== TLS_HANDSHAKE || bytes > MAX_HELLO_BYTES) giveUp();
      else copy.push(chunk);
    };
    client.on("data", onData).on("end", giveUp).on("close", giveUp).resume();
  });
}
