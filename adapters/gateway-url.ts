import type { ProtocolName } from "../gateway/protocols/types.ts";
import type { LaunchContext } from "./cli-harness.ts";

type Address = Pick<LaunchContext, "origin" | "endpoint">;

const VERSIONS: Record<ProtocolName, string> = {
  "openai-chat": "/v1",
  "openai-responses": "/v1",
  "anthropic-messages": "/v1",
  gemini: "/v1beta",
};

/** The gateway with the protocol's version, for a client that adds only the route. */
export function versionedUrl({ origin, endpoint }: Address): string {
  return origin + VERSIONS[endpoint.protocol];
}

/** The same for a client built like the vendors' own, of which Anthropic's adds the version by itself. */
export function sdkUrl(address: Address): string {
  return address.endpoint.protocol === "anthropic-messages" ? address.origin : versionedUrl(address);
}
