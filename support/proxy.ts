// One reading of the proxy variables, curl's, for our own requests and for the programs that we start.
import { BlockList, isIP } from "node:net";
import type { Dispatcher, Pool } from "undici";
import { InputError } from "./errors.ts";

export const PROXY_VARIABLE = /^(https?|no)_proxy$/i;

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const SCHEMES = ["http:", "https:", "socks5:", "socks5h:"];

/** Lower case wins, and an empty value is none. */
function setting(name: string): string | undefined {
  return process.env[name]?.trim() || process.env[name.toUpperCase()]?.trim() || undefined;
}

function proxyOf(scheme: "http" | "https"): URL | undefined {
  const value = setting(`${scheme}_proxy`);
  if (!value) return undefined;
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (url && SCHEMES.includes(url.protocol)) return url;
  // The value is not shown, since it may hold a password.
  throw new InputError(
    `${scheme.toUpperCase()}_PROXY is not a proxy's address, such as http://HOST:3128 or socks5://HOST:1080.`,
  );
}

/** Whether an entry of NO_PROXY, which is `*`, a domain, an address or a range, covers a URL. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  const [address = "", bits] = entry.split("/");
  const family = isIP(address) === 6 ? "ipv6" : "ipv4";
  if (isIP(address)) {
    const width = family === "ipv6" ? 128 : 32;
    if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width)) return false;
    const range = new BlockList();
    range.addSubnet(address, Number(bits ?? width), family);
    return isIP(host) === isIP(address) && range.check(host, family);
  }
  const [, name, onlyPort] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
  if (onlyPort && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  return name === "*" || hostname === name || hostname.endsWith(`.${name}`);
}

const exemptions = (): string[] => setting("no_proxy")?.match(/[^\s,]+/g) ?? [];

/** Undefined when the request goes direct. */
export function proxyFor(url: URL): URL | undefined {
  if (LOOPBACK.test(url.hostname) || exemptions().some((entry) => covers(entry, url))) return undefined;
  return proxyOf(url.protocol === "https:" ? "https" : "http");
}

/** For another program's environment. Each reads only some spellings: git and micromamba pass over `HTTP_PROXY`. */
export function proxyEnvironment(): Record<string, string> {
  const [http, https] = [proxyOf("http"), proxyOf("https")].map((url) => url?.href.replace(/\/$/, ""));
  if (!http && !https) return {};
  const direct = exemptions().includes("*") ? ["*"] : [...exemptions(), "localhost", "127.0.0.1", "::1"];
  const values = Object.entries({ http_proxy: http, https_proxy: https, no_proxy: direct.join(",") });
  return Object.fromEntries(
    values.flatMap(([name, value]) => (value ? [name, name.toUpperCase()].map((it) => [it, value]) : [])),
  );
}

/**
 * For the steps of an image's build, which are a task's code in a container. They get no proxy whose password they
 * could keep, and none on loopback, where they would find nothing.
 */
export function proxyEnvironmentOfBuilds(): Record<string, string> {
  const proxies = [proxyOf("http"), proxyOf("https")];
  return proxies.some((url) => url && (url.username || url.password || LOOPBACK.test(url.hostname)))
    ? {}
    : proxyEnvironment();
}

/** Connections that go direct or through a proxy, as each request's own origin demands. */
export async function openRoutes(options: Pool.Options & { connect?: { timeout: number } } = {}): Promise<Dispatcher> {
  const { Agent, Dispatcher, Pool, ProxyAgent } = await import("undici");
  // A bad value is refused now, and not in the middle of a trial.
  proxyEnvironment();
  const open = (proxy: URL | undefined): Dispatcher =>
    proxy
      ? new ProxyAgent({
          ...options,
          // undici's SOCKS client always lets the proxy resolve names.
          uri: proxy.href.replace(/^socks5h:/, "socks5:"),
          // Most proxies allow a tunnel to port 443 alone, so plain HTTP is sent as a plain request.
          proxyTunnel: false,
          requestTls: { ...options.connect, allowH2: options.allowH2 },
          factory: (origin, own) => new Pool(origin, { ...options, ...own }),
        })
      : new Agent(options);
  const byOrigin = new Map<string, Dispatcher>();
  return Object.assign(new Dispatcher(), {
    dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
      const origin = String(request.origin);
      const route = byOrigin.get(origin) ?? open(proxyFor(new URL(origin)));
      byOrigin.set(origin, route);
      return route.dispatch(request, handler);
    },
    async destroy(): Promise<void> {
      await Promise.all([...byOrigin.values()].map((route) => route.destroy()));
    },
  });
}
