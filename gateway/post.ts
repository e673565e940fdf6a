// The client's end of the door, for the requests that harnessgrid writes itself.
import { type IncomingMessage, type RequestOptions, request } from "node:http";
import type { Endpoint } from "./models.ts";
import { protocolNamed } from "./protocols/index.ts";
import { textParts } from "./protocols/parts.ts";
import type { Conversation, Settings } from "./protocols/types.ts";

export interface Address {
  endpoint: Pick<Endpoint, "protocol" | "compat">;
  /** What precedes `/v1`. */
  origin: string;
  token: string;
}

/** Resolves as the response begins. A conversation that the protocol cannot express throws at once. */
export function post(
  { endpoint, origin, token }: Address,
  conversation: Conversation,
  options: Pick<RequestOptions, "signal"> & { headers?: Record<string, string> } = {},
): Promise<IncomingMessage> {
  const protocol = protocolNamed(endpoint.protocol);
  const wire = protocol.writeRequest(conversation, endpoint.compat);
  const url = protocol.upstreamUrl(`${origin}/v1`, wire);
  const headers = { "content-type": "application/json", ...protocol.upstreamHeaders(token), ...options.headers };
  return new Promise((resolve, reject) => {
    request(url, { ...options, method: "POST", headers }, resolve)
      .on("error", reject)
      .end(JSON.stringify(wire.body));
  });
}

/** One message, with no tools. */
export function question(
  system: string,
  user: string,
  settings: Pick<Settings, "model" | "stream" | "maxOutputTokens">,
): Conversation {
  return {
    ...{ system, messages: [{ role: "user", parts: textParts(user) }], tools: [], providerTools: [] },
    ...{ untranslatable: [], settings: { ...settings, choices: 1 } },
  };
}
