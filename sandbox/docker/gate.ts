// The gate is the one container on a closed network that leads anywhere, and only by its standard streams, to the
// runner. It is the network's proxy and its name server. An allowed name resolves to the gate itself, so that programs
// which know of no proxy reach that host too.
import { isIPv4 } from "node:net";
import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import { Egress, FUNNEL_PORT, GATE_PORTS } from "../network/egress.ts";
import { answerQuery } from "../network/names.ts";
import { followRelay, RELAY } from "../relay.ts";
import type { NetworkPolicy } from "../types.ts";
import type { Held } from "./engine.ts";
import type { Network } from "./networks.ts";
import type { Resources } from "./resources.ts";

const MAX_MEMORY = 2 ** 30;
const DESTINATION_BYTES = 6;

export interface Gate extends Pick<Held, "container" | "transport"> {
  setPolicy(policy: NetworkPolicy): void;
}

/** It takes the first address of each network. */
export async function startGate(
  docker: Docker,
  resources: Resources,
  image: string,
  [first, ...others]: [Network, ...Network[]],
  policy: NetworkPolicy,
): Promise<Gate> {
  const endpointOn = ({ firstAddress }: Network): Docker.EndpointSettings => ({
    IPAMConfig: { IPv4Address: firstAddress },
  });
  const { container, transport } = await resources.addHeld({
    Image: image,
    Entrypoint: ["node", "-e", RELAY],
    Env: [`RELAY_PORTS=${GATE_PORTS}`, "RELAY_IS_GATE=1"],
    NetworkingConfig: { EndpointsConfig: { [first.name]: endpointOn(first) } },
    HostConfig: {
      NetworkMode: first.name,
      Dns: ["127.0.0.1"],
      CapDrop: ["ALL"],
      CapAdd: ["NET_BIND_SERVICE"],
      Memory: MAX_MEMORY,
      // It stands on all of a task's networks, and must not join them.
      Sysctls: { "net.ipv4.ip_forward": "0" },
    },
  });
  for (const network of others) {
    await docker.getNetwork(network.name).connect({ Container: container.id, EndpointConfig: endpointOn(network) });
  }

  const egress = new Egress(policy);
  let isPublic = policy.network === "public";
  const addressesOf = async (name: string, gateAddress: string): Promise<string[]> => {
    const addresses = await egress.resolve(name);
    return isPublic ? addresses.map(({ address }) => address).filter(isIPv4) : [gateAddress];
  };
  const ended = new Promise<number>((resolve) => transport.stderr.on("close", () => resolve(1)));
  const own = [first, ...others].map(({ firstAddress }) => firstAddress);
  const acceptFunnelled = (client: Duplex): void =>
    readDestination(client, (address, port) =>
      own.includes(address) ? egress.accept(client, port) : egress.join(client, address, port),
    );
  const listening = followRelay(
    "the network's gate",
    (onOutput) => {
      for (const stream of [transport.stdout, transport.stderr]) stream.on("data", onOutput);
      return { write: (data) => void transport.stdin.write(data), exited: ended };
    },
    {
      accept: (connection, port) =>
        port === FUNNEL_PORT ? acceptFunnelled(connection) : egress.accept(connection, port),
      answer: (query, gateAddress) => answerQuery(query, (name) => addressesOf(name, gateAddress)),
    },
  );
  await Promise.all([listening, container.start()]);
  return {
    container,
    transport,
    setPolicy(next) {
      isPublic = next.network === "public";
      egress.setPolicy(next);
    },
  };
}

/** What `guest/funnel.pl` sends first. */
function readDestination(client: Duplex, use: (address: string, port: number) => void): void {
  const read = (): void => {
    const bytes: Buffer | null = client.read(DESTINATION_BYTES);
    if (bytes?.length !== DESTINATION_BYTES) return;
    client.off("readable", read).off("end", drop);
    use(bytes.subarray(2).join("."), bytes.readUInt16BE());
  };
  const drop = (): void => void client.destroy();
  client.on("error", drop).on("end", drop).on("readable", read);
}
