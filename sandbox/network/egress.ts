import dns, { type LookupAddress } from "node:dns";
import { type EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import { connect, isIP, type LookupFunction } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { messageOf } from "../../support/errors.ts";
import type { NetworkPolicy } from "../types.ts";
import { allows, familyOf, rangesOf } from "./policy.ts";
import { peekServerName } from "./server-name.ts";

/** Below the ports that the kernel hands out, and one that no common server takes. */
export const PROXY_PORT = 31_289;
export const FUNNEL_PORT = PROXY_PORT + 1;
/** With those of HTTP and TLS, which need no funnel. */
export const GATE_PORTS = [PROXY_PORT, FUNNEL_PORT, 80, 443];
/** A client that waits for the server to speak first never names its host. */
const GREETING_TIMEOUT_MS = 10_000;
const CONNECT_TIMEOUT_MS = 60_000;
/** Each takes one of the descriptors that the runner needs for all trials. */
export const MAX_CONNECTIONS = 512;

/** Addresses whose services trust whatever runs on the host. No task can list its way to them. */
const HOST_ONLY = rangesOf(["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10", "fd00:ec2::254"]);

type Client = EventEmitter & { destroy(): void; readonly destroyed: boolean };

/** The variables that send programs to the proxy at `address`, for all but the `direct` hosts. */
export function proxyVariables(address: string, direct: string[] = []): Record<string, string> {
  const url = `http://${address}:${PROXY_PORT}`;
  const exempt = ["localhost", "127.0.0.1", "::1", "0.0.0.0", ...direct].join(",");
  return {
    ...{ http_proxy: url, https_proxy: url, HTTP_PROXY: url, HTTPS_PROXY: url },
    ...{ no_proxy: exempt, NO_PROXY: exempt, NODE_USE_ENV_PROXY: "1" },
  };
}

/**
 * The only way out of a sandbox that has no route of its own. It runs in the runner, beyond the agent's reach, and
 * always dials the name that it has checked, never an address that the client pairs with it.
 */
export class Egress {
  #policy: NetworkPolicy;
  readonly #hosts = new Map<Client, string>();
  /** Where each connection that was not meant for the proxy was going. */
  readonly #ports = new WeakMap<Duplex, number>();
  readonly #proxy: Server;

  constructor(policy: NetworkPolicy) {
    this.#policy = policy;
    // Without a reply, a client fails as it would behind a firewall. With an error page, curl would exit with 0.
    this.#proxy = createServer((incoming, outgoing) => {
      this.#forward(incoming, outgoing).catch(() => outgoing.destroy());
    }).on("connect", (incoming, client, head) => {
      client.on("error", () => {}).unshift(head);
      this.#connect(incoming, client).catch((error: unknown) =>
        client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${messageOf(error)}\n`),
      );
    });
  }

  setPolicy(policy: NetworkPolicy): void {
    this.#policy = policy;
    for (const [client, host] of this.#hosts) if (!allows(policy, host)) client.destroy();
  }

  /** Takes a connection to the proxy, or one to another port of the host that it names in TLS or HTTP. */
  accept(client: Duplex, port: number): void {
    if (port === PROXY_PORT) return void this.#proxy.emit("connection", client);
    client.on("error", () => {});
    const timer = setTimeout(() => client.destroy(), GREETING_TIMEOUT_MS).unref();
    void peekServerName(client).then((name) => {
      clearTimeout(timer);
      if (client.destroyed || client.readableEnded) return void client.destroy();
      if (name) return this.join(client, name, port);
      this.#ports.set(client, port);
      this.#proxy.emit("connection", client.resume());
    });
  }

  /** Carries any bytes between a client and a host that the policy allows. */
  join(client: Duplex, host: string, port: number): void {
    this.#dial(client, host, port).then(
      (upstream) => client.pipe(upstream).pipe(client),
      () => client.destroy(),
    );
  }

  /** The addresses of a host that may be reached. They are checked and then used, with no second look-up. */
  async resolve(host: string): Promise<LookupAddress[]> {
    if (!host || !allows(this.#policy, host)) throw new Error(`the task's network policy does not allow ${host}`);
    const found = await dns.promises.lookup(host, { all: true });
    const addresses = found.filter(({ address }) => !HOST_ONLY.check(address, familyOf(address)));
    if (addresses.length === 0) throw new Error(`${host} is the host's own`);
    return addresses;
  }

  async #admit(client: Client, host: string): Promise<{ host: string; lookup: LookupFunction }> {
    if (this.#hosts.size >= MAX_CONNECTIONS) throw new Error(`${MAX_CONNECTIONS} connections are open already`);
    this.#hosts.set(client, host);
    client.on("close", () => this.#hosts.delete(client));
    const addresses = await this.resolve(host);
    if (client.destroyed) throw new Error("the connection is closed");
    const lookup: LookupFunction = (_host, _options, done) => done(null, addresses);
    return { host, lookup };
  }

  async #forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? "", `http://${incoming.headers.host ?? "localhost"}`);
    const { lookup } = await this.#admit(outgoing, hostOf(url));
    const headers = { ...incoming.headers, host: url.host };
    const port = this.#ports.get(incoming.socket) ?? url.port;
    const upstream = request(url, { lookup, port, method: incoming.method, headers }, (reply) => {
      // These describe the upstream connection, not the client's.
      for (const name of ["connection", "keep-alive", "transfer-encoding"]) delete reply.headers[name];
      pipeline(reply, outgoing.writeHead(reply.statusCode ?? 502, reply.headers), () => {});
    });
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  }

  async #connect(incoming: IncomingMessage, client: Duplex): Promise<void> {
    const url = new URL(`tunnel://${incoming.url}`);
    const host = hostOf(url);
    const upstream = await this.#dial(client, host, Number(url.port));
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    upstream.pipe(client);
    // One address of a content network serves many names, and the client's greeting picks among them.
    const name = isIP(host) || this.#policy.network === "public" ? undefined : await peekServerName(client);
    if (name === undefined || allows(this.#policy, name)) client.pipe(upstream);
    else client.destroy();
  }

  async #dial(client: Duplex, host: string, port: number): Promise<Duplex> {
    const upstream = connect({ ...(await this.#admit(client, host)), port, allowHalfOpen: true, noDelay: true });
    client.on("close", () => upstream.destroy());
    upstream.on("error", () => {});
    await once(upstream, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return upstream.on("error", () => client.destroy());
  }
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[(.*)\]$/, "$1");
}
