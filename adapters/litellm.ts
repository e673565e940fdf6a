import type { ProtocolName } from "../gateway/protocols/types.ts";
import { type LaunchContext, PLACES } from "./cli-harness.ts";
import { sdkUrl } from "./gateway-url.ts";

/** How LiteLLM names each protocol. */
const PROVIDERS: Record<ProtocolName, string> = {
  "openai-chat": "openai",
  "openai-responses": "openai",
  "anthropic-messages": "anthropic",
  gemini: "gemini",
};

/** LiteLLM's arguments for the gateway. They outrank any key or address in the task's variables. */
export function litellmRoute({ origin, token, model, vendor, endpoint }: LaunchContext) {
  const provider = PROVIDERS[endpoint.protocol];
  // LiteLLM and the harnesses keep their entries for DeepSeek's models under a provider of that name.
  const isDeepSeek = vendor === "deepseek" && endpoint.protocol === "openai-chat";
  return {
    model: `${isDeepSeek ? "deepseek" : provider}/${model}`,
    api_base: sdkUrl({ origin, endpoint }),
    api_key: token,
  };
}

/** Makes LiteLLM and its harness use the files in their own packages, with or without a network. */
export const LITELLM_ENV = {
  // Nothing listens there, so a download or an update check that has no switch fails at once.
  https_proxy: "http://127.0.0.1:0",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
  // No .env file is loaded.
  LITELLM_MODE: "PRODUCTION",
  // It would download the tokenizer of a model such as Llama.
  HF_HUB_OFFLINE: "1",
  // LiteLLM sets this when it loads. Only a variable named here is kept from the agent's commands.
  TIKTOKEN_CACHE_DIR: `${PLACES.packages}/litellm/litellm_core_utils/tokenizers`,
};
