import type { ProtocolName } from "../gateway/protocols/types.ts";
import { merged } from "../profiles/values.ts";
import { cliHarness, type LaunchContext, PLACES } from "./cli-harness.ts";
import { versionedUrl } from "./gateway-url.ts";
import { type Server, serverTable } from "./offers.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

/** By protocol: opencode's client for it, and the vendor whose models it reaches with that client. */
const CLIENTS: Record<ProtocolName, { npm: string; vendor: string }> = {
  "openai-responses": { npm: "@ai-sdk/openai", vendor: "openai" },
  "openai-chat": { npm: "@ai-sdk/openai-compatible", vendor: "deepseek" },
  "anthropic-messages": { npm: "@ai-sdk/anthropic", vendor: "anthropic" },
  gemini: { npm: "@ai-sdk/google", vendor: "google" },
};

// The permission `edit` covers edit, write and apply_patch.
const MINIMAL_AGENT = {
  prompt: MINIMAL_PROMPT,
  permission: { "*": "deny", bash: "allow", edit: "allow", external_directory: "allow", doom_loop: "allow" },
};
const MINIMAL_ENV = { OPENCODE_DISABLE_PROJECT_CONFIG: "1", OPENCODE_DISABLE_CLAUDE_CODE: "1" };

function serverEntry(server: Server): object {
  if (server.transport === "stdio") return { type: "local", command: [server.command] };
  return { type: "remote", url: server.url, headers: server.headers, oauth: false };
}

function minimalAgent({ servers, hasSkills }: LaunchContext): object {
  const allowed = [...servers.map(({ name }) => `${name}_*`), ...(hasSkills ? ["skill"] : [])];
  return merged(MINIMAL_AGENT, { permission: Object.fromEntries(allowed.map((tools) => [tools, "allow"])) });
}

function settings(context: LaunchContext): object {
  const { token, model, vendor, endpoint, profile, servers } = context;
  const client = CLIENTS[endpoint.protocol];
  // Under its vendor's name, a model keeps opencode's own entry, with its context window and output cap.
  const provider = client.vendor === (vendor === "gemini" ? "google" : vendor) ? client.vendor : "gateway";
  // The gateway may hold a request in its queue for longer than opencode would wait.
  const options = { baseURL: versionedUrl(context), apiKey: token, headerTimeout: false };
  return {
    enabled_providers: [provider],
    provider: { [provider]: { npm: client.npm, options, models: { [model]: {} } } },
    model: `${provider}/${model}`,
    small_model: `${provider}/${model}`,
    autoupdate: false,
    share: "disabled",
    instructions: profile.instructions && [PLACES.instructions],
    mcp: serverTable(servers, serverEntry),
    ...(profile.base === "minimal" && { agent: { build: minimalAgent(context) } }),
  };
}

export const opencode = cliHarness({
  name: "opencode",
  package: "opencode-ai",
  version: "1.19.5",
  // The baseline build needs no AVX2.
  binary: { x64: "opencode-linux-x64-baseline/bin/opencode", arm64: "opencode-linux-arm64/bin/opencode" },
  needsRipgrep: true,
  protocols: ["openai-responses", "openai-chat", "anthropic-messages", "gemini"],
  profiles: ["standard", "minimal"],
  settings: COMMON_SETTINGS,
  skillsHome: ".config/opencode/skills",
  tools: { minimal: ["bash", "edit", "write"] },
  toolsFor: (model) =>
    model.includes("gpt-") && !/oss|gpt-4/.test(model) ? { minimal: ["bash", "apply_patch"] } : undefined,

  launch: (context) => ({
    // With a title, it asks the model for none.
    command: [`${PLACES.bin}/opencode`, "run", "--pure", "--auto", "--format", "json", "--title", "task"],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(context.configured(settings(context))),
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      ...(context.profile.base === "minimal" && MINIMAL_ENV),
      BASH_ENV: PLACES.taskBashEnv,
    },
    files: {
      ".cache/opencode/bin/rg": `#!/bin/sh\nexec ${PLACES.ripgrep} "$@"\n`,
      // With these it does not fetch its plugin library from npm at every start.
      ".config/opencode/node_modules/.keep": "",
      ".config/opencode/package-lock.json": '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}',
    },
  }),
});
