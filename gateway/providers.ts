// The catalogue: what `vendor/model` stands for. Prices are in billing/.
import type { Compat } from "./protocols/compat.ts";
import type { ProtocolName } from "./protocols/types.ts";

export interface Provider {
  base_url: string;
  api_key_env: string;
  /** The first is the one to translate to. */
  protocols: {
    protocol: ProtocolName;
    base?: (baseUrl: string) => string;
    compat?: Compat;
    /** It silently drops what translation would carry, so it is used only for a model whose `protocol` names it. */
    lossy?: boolean;
  }[];
  concurrency?: (model: string) => number;
  /** It may finish, and bill, a stream whose connection has closed. */
  bills_after_hangup?: boolean;
}

const deepseek: Compat = {
  cache_id_field: "user_id",
  context_window: 1_000_000,
  max_output_tokens: 393_216,
  thinking_format: "deepseek",
};

const google: Provider = {
  base_url: "https://generativelanguage.googleapis.com",
  api_key_env: "GEMINI_API_KEY",
  protocols: [{ protocol: "gemini" }],
  bills_after_hangup: true,
};

export const PROVIDERS: Record<string, Provider> = {
  deepseek: {
    base_url: "https://api.deepseek.com",
    api_key_env: "DEEPSEEK_API_KEY",
    protocols: [
      {
        protocol: "openai-chat",
        compat: { ...deepseek, developer_role: false, max_tokens_field: "max_tokens" },
      },
      // It ignores Codex's namespace tools, and takes a developer message for the user's.
      { protocol: "openai-responses", compat: { ...deepseek, developer_role: false }, lossy: true },
      { protocol: "anthropic-messages", base: (url) => `${url.replace(/\/v1$/, "")}/anthropic`, compat: deepseek },
    ],
    concurrency: (model) => (model.includes("flash") ? 2500 : 500),
  },
  openai: {
    base_url: "https://api.openai.com/v1",
    api_key_env: "OPENAI_API_KEY",
    protocols: [
      { protocol: "openai-responses", compat: { cache_id_field: "prompt_cache_key" } },
      {
        protocol: "openai-chat",
        compat: {
          cache_id_field: "prompt_cache_key",
          max_tokens_field: "max_completion_tokens",
          thinking_format: "effort",
        },
      },
    ],
  },
  anthropic: {
    base_url: "https://api.anthropic.com",
    api_key_env: "ANTHROPIC_API_KEY",
    protocols: [{ protocol: "anthropic-messages" }],
  },
  google,
  gemini: google,
  openrouter: {
    base_url: "https://openrouter.ai/api/v1",
    api_key_env: "OPENROUTER_API_KEY",
    protocols: [{ protocol: "openai-chat", compat: { thinking_format: "openrouter" } }],
    bills_after_hangup: true,
  },
};
