// pi and OpenClaw share a model client, and so describe a provider in the same words.

import type { ProtocolName } from "../gateway/protocols/types.ts";
import type { LaunchContext } from "./cli-harness.ts";
import { sdkUrl } from "./gateway-url.ts";

const APIS: Record<ProtocolName, string> = {
  "openai-chat": "openai-completions",
  "openai-responses": "openai-responses",
  "anthropic-messages": "anthropic-messages",
  gemini: "google-generative-ai",
};

/** The gateway as a provider. */
export function piProvider(context: LaunchContext): {
  api: string;
  baseUrl: string;
  apiKey: string;
} {
  return { api: APIS[context.endpoint.protocol], baseUrl: sdkUrl(context), apiKey: context.token };
}

/** The entry of a model that the harness does not know. Without `reasoning`, it drops an effort. */
export function piModel({ model, profile, endpoint }: LaunchContext): object {
  return { id: model, name: model, reasoning: Boolean(profile.effort), maxTokens: endpoint.compat.max_output_tokens };
}
