import { BlockList, isIP } from "node:net";
import type { Environment, NetworkPolicy } from "../types.ts";

export type NetworkMode = NetworkPolicy["network"];

export function modeOf({ network, allowedHosts = [] }: NetworkPolicy): NetworkMode {
  return network === "allowlist" && allowedHosts.length === 0 ? "no-network" : network;
}

/** Every mode that a sandbox will be in. */
export function modesOf(environment: Environment): Set<NetworkMode> {
  return new Set([environment, ...(environment.phasePolicies ?? [])].map(modeOf));
}

export function isAlways(mode: NetworkMode, environment: Environment): boolean {
  return [...modesOf(environment)].every((other) => other === mode);
}

/**
 * Whether a policy admits a name or an address. A name is never looked up to be judged by its address: the look-up
 * would itself carry data out. As in Harbor, `*.suffix` covers any depth below the suffix, and not the suffix itself.
 */
export function allows({ network, allowedHosts = [] }: NetworkPolicy, host: string): boolean {
  if (network !== "allowlist") return network === "public";
  if (isIP(host)) return rangesOf(allowedHosts).check(host, familyOf(host));
  const name = host.toLowerCase().replace(/\.$/, "");
  // A resolver would stop reading at a NUL.
  if (!/^([\w-]+\.)*[\w-]+$/.test(name)) return false;
  return allowedHosts.some((entry) => (entry.startsWith("*.") ? name.endsWith(entry.slice(1)) : name === entry));
}

/** The addresses and CIDR ranges that any phase's allowlist has. */
export function listedAddresses(environment: Environment): string[] {
  const lists = [environment, ...(environment.phasePolicies ?? [])].filter(({ network }) => network === "allowlist");
  return lists.flatMap(({ allowedHosts = [] }) => allowedHosts).filter((entry) => isIP(entry.replace(/\/\d+$/, "")));
}

/** For a sandbox whose only way out is the proxy. A name tends to be fetched through it, and an address to be dialled. */
export function proxyOnlyRefusal(environment: Environment): string | undefined {
  const [address] = listedAddresses(environment);
  return address && `its allowlist has the address ${address}, which only the docker sandbox reaches without a proxy`;
}

/** The entries that are addresses or CIDR ranges. */
export function rangesOf(entries: string[]): BlockList {
  const ranges = new BlockList();
  for (const [address = "", bits] of entries.map((entry) => entry.split("/"))) {
    if (!isIP(address)) continue;
    if (bits === undefined) ranges.addAddress(address, familyOf(address));
    else ranges.addSubnet(address, Number(bits), familyOf(address));
  }
  return ranges;
}

export function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
