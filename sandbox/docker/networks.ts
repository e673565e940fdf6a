import { randomInt } from "node:crypto";
import type Docker from "dockerode";
import { messageOf } from "../../support/errors.ts";
import { SandboxError } from "../types.ts";

/** Docker's own pools hold about 30 networks. This range holds 1,024, of 61 addresses each. */
const RANGE = "10.231";
const SUBNETS = 1_024;

export interface Network {
  name: string;
  subnet: string;
  /** The first address that a container can have. */
  firstAddress: string;
}

/** A closed network has no route out, and no address of the host's. */
export async function createNetwork(
  docker: Docker,
  name: string,
  labels: Record<string, string>,
  isClosed: boolean,
  options: Record<string, string> = {},
): Promise<Network> {
  const start = randomInt(SUBNETS);
  for (let tried = 0; tried < SUBNETS; tried++) {
    const index = (start + tried * 37) % SUBNETS;
    const address = (offset: number): string => `${RANGE}.${index >> 2}.${(index % 4) * 64 + offset}`;
    const subnet = `${address(0)}/26`;
    try {
      await docker.createNetwork({
        Name: name,
        Labels: labels,
        Internal: isClosed,
        EnableIPv6: false,
        IPAM: { Driver: "default", Config: [{ Subnet: subnet, Gateway: address(1) }] },
        Options: isClosed ? { "com.docker.network.bridge.inhibit_ipv4": "true" } : options,
      });
      return { name, subnet, firstAddress: address(2) };
    } catch (error) {
      if (!/overlap/i.test(messageOf(error))) throw error;
    }
  }
  throw new SandboxError(`Docker: no subnet of ${RANGE}.0.0/16 is free`);
}
