// A network plugin may ignore a NetworkPolicy without a word, so each pod's own network is closed or fenced from within.
import { isIPv4 } from "node:net";
import type { V1PodStatus } from "@kubernetes/client-node";
import { isAlways, rangesOf } from "../network/policy.ts";
import { quote } from "../quote.ts";
import { type Environment, SetupError } from "../types.ts";
import type { Settings } from "./settings.ts";

/** `closed` is loopback alone. `fenced` reaches the world and no other pod. `open` is the pod network as it is. */
export type PodNetwork = "closed" | "fenced" | "open";

/** Where a pod's containers reach each other. */
export const LOOPBACK = "127.0.0.1";

/** Where clusters have their pods and services, and clouds their metadata. */
const PRIVATE = "10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 198.18.0.0/15 240.0.0.0/4";

const CLOSE = `
  up() { links=$(ip -o link) || exit; echo "$links" | awk -F '[:@] *' '$2 != "lo" && /[<,]UP[,>]/ { print $2 }'; }
  for link in $(up); do ip link set "$link" down; done
  left=$(up) && [ -z "$left" ] || { echo "the pod's network did not close: $left"; exit 1; }`;

/** Replies follow these rules too, so a pod that gets round its own is still not answered by another. */
const FENCE = `
  servers=$(awk '$1 == "nameserver" && $2 !~ /:/ { print $2 }' /etc/resolv.conf)
  routers=$(ip route | awk '$2 == "via" { print $3 }')
  for host in $(printf '%s\\n' $servers $routers "$@" | sort -u); do ip rule add to "$host" pref 100 table 254; done
  for range in ${PRIVATE}; do ip rule add to $range pref 200 type unreachable; done
  [ ! -e /proc/net/if_inet6 ] || ip -6 rule add pref 200 type unreachable`;

export function podNetwork({ allow }: Settings, environment: Environment): PodNetwork {
  if (!isAlways("public", environment)) return "closed";
  return allow.includes("pod-network") ? "open" : "fenced";
}

/** For `Container.must`, with `NET_ADMIN`. */
export function networkScript(
  network: PodNetwork,
  { podIP = "", hostIP = "" }: V1PodStatus,
  settings: Settings,
): string {
  if (network !== "fenced") return network === "closed" ? CLOSE : "";
  const isAmong = (ranges: string[]): boolean => rangesOf(ranges).check(podIP);
  if (!isAmong(PRIVATE.split(" ")) || isAmong(settings.private_hosts)) {
    throw new SetupError(
      `trials could reach each other, since a pod's address, ${podIP}, is not a private IPv4 one or is among "private_hosts". If a NetworkPolicy keeps them apart, add "pod-network" to "allow" in ${settings.file}`,
    );
  }
  // The kernel may not answer the ARP requests of a node or a router that it has no route to.
  return `set -- ${quote(...[hostIP].filter(isIPv4), ...settings.private_hosts)}${FENCE}`;
}
