// Servers on the tests' own address that stand for the internet, under names that only the runner can resolve.
import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { createServer as createRawServer } from "node:net";
import { afterAll, beforeAll, vi } from "vitest";
import { quote } from "../../sandbox/quote.ts";
import { OWN_ADDRESS } from "../support/sandboxes.ts";
import { text } from "./environment.ts";

export const NODE = { source: process.execPath, target: "/opt/harnessgrid/test/node" };

/** A shared key lets TLS run with no certificate. */
const TLS = { ciphers: "PSK", maxVersion: "TLSv1.2" };

export function useWorld() {
  const world = { lookedUp: [], held: [], port: 0, securePort: 0, rawPort: 0 };
  const answer = (request, response) => {
    if (request.url === "/hold") return world.held.push(response.write("held") && response);
    if (request.url === "/large") return response.end(Buffer.alloc(20e6));
    response.end(`reached ${request.headers.host.replace(/:\d+$/, "")}`);
  };
  const secure = () => createSecureServer({ ...TLS, pskCallback: () => Buffer.from("key") }, answer);
  // It speaks first, as SSH and mail servers do, and echoes one reply.
  const raw = createRawServer((socket) => socket.once("data", (reply) => socket.end(reply)).write("hello\n"));
  const servers = [createServer(answer), secure(), raw, createServer(answer), secure()];

  beforeAll(async () => {
    await Promise.all(
      [0, 0, 0, 80, 443].map((port, index) => once(servers[index].listen(port, OWN_ADDRESS), "listening")),
    );
    [world.port, world.securePort, world.rawPort] = servers.map((server) => server.address().port);
    const { lookup } = dns.promises;
    vi.spyOn(dns.promises, "lookup").mockImplementation(async (name, options) => {
      world.lookedUp.push(name);
      return name.endsWith(".test") ? [{ address: OWN_ADDRESS, family: 4 }] : lookup(name, options);
    });
  });
  afterAll(() => {
    vi.restoreAllMocks();
    for (const server of servers) server.close().closeAllConnections?.();
  });
  return world;
}

const CLIENT = `
  const proxy = process.env.http_proxy && new URL(process.env.http_proxy);
  const tls = { ...${JSON.stringify(TLS)}, checkServerIdentity() {}, pskCallback: () => ({ psk: Buffer.from("key"), identity: "a" }) };
  const open = (host, port) => new Promise((resolve, reject) => {
    const socket = net.connect({ host, port }, () => resolve(socket)).on("error", reject);
  });
  async function get(way) {
    const [how, address, claimed] = way.split(" ");
    const url = new URL(address);
    const port = url.port || (url.protocol === "https:" ? 443 : 80);
    let socket = how === "direct" ? await open(url.hostname, port) : await open(proxy.hostname, proxy.port);
    if (how === "tunnel") {
      socket.write("CONNECT " + url.hostname + ":" + port + " HTTP/1.1\\r\\n\\r\\n");
      if (!String((await events.once(socket, "data"))[0]).includes(" 200 ")) return "blocked";
    }
    if (url.protocol === "https:") socket = require("tls").connect({ ...tls, socket, servername: claimed ?? url.hostname });
    socket.write("GET " + (how === "proxy" ? url : url.pathname) + " HTTP/1.0\\r\\nHost: " + (claimed ?? url.host) + "\\r\\n\\r\\n");
    const [, body = "blocked"] = (await require("stream/consumers").text(socket)).split("\\r\\n\\r\\n");
    return body.length > 99 ? body.length + " bytes" : body;
  }
  Promise.all(process.argv.slice(1).map((way) => get(way).catch(() => "blocked"))).then((results) => {
    console.log(JSON.stringify(results));
    process.exit();
  });`;

/**
 * Tries each way from inside, and gives what came of it, by way. A way is `direct`, `proxy` or `tunnel`, a URL, and
 * perhaps another host to claim in TLS and in the Host header.
 */
export async function tryWays(service, ways, node = NODE.target) {
  const results = JSON.parse(await text(service, quote(node, "--no-deprecation", "-e", CLIENT, ...ways)));
  return Object.fromEntries(ways.map((way, index) => [way, results[index]]));
}
