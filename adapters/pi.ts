import type { ProtocolName } from "../gateway/protocols/types.ts";
import { cliHarness, type LaunchContext, PLACES } from "./cli-harness.ts";
import { mcpJsonEntry, serverTable } from "./offers.ts";
import { piModel, piProvider } from "./pi-provider.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

const PACKAGE = "@earendil-works/pi-coding-agent";
const MINIMAL_TOOLS = ["bash", "edit"];
const MINIMAL_FLAGS = [
  ...["--system-prompt", MINIMAL_PROMPT, "--tools", MINIMAL_TOOLS.join()],
  ...["--no-context-files", "--no-skills", "--no-extensions", "--no-approve"],
];

/** The vendors whose models pi has its own entries for, and the protocol of those entries. */
const KNOWN_VENDORS: Record<string, ProtocolName> = {
  deepseek: "openai-chat",
  openai: "openai-responses",
  anthropic: "anthropic-messages",
  google: "gemini",
};

/** A known vendor keeps pi's entries, with their context windows and output caps, and only changes address. */
function providerOf(context: LaunchContext): [name: string, settings: object] {
  const { api, ...address } = piProvider(context);
  const vendor = context.vendor === "gemini" ? "google" : context.vendor;
  if (vendor && KNOWN_VENDORS[vendor] === context.endpoint.protocol) {
    // An effort inside the conversation would overrule the one that the gateway pins.
    return [vendor, { ...address, compat: { supportsMidConvoEffort: false } }];
  }
  return ["gateway", { api, ...address, models: [piModel(context)] }];
}

export const pi = cliHarness({
  name: "pi",
  package: PACKAGE,
  version: "1.12.0",
  protocols: ["openai-responses", "openai-chat", "anthropic-messages", "gemini"],
  profiles: ["standard", "minimal"],
  tools: { minimal: MINIMAL_TOOLS },
  settings: COMMON_SETTINGS,
  notInMinimal: ["skills", "mcp_servers"],
  lacksSse: true,
  skillsHome: ".pi/agent/skills",

  launch(context) {
    const { model, profile, servers, configured } = context;
    const [provider, settings] = providerOf(context);
    return {
      // In JSON mode it would exit 0 whatever happened.
      command: [
        ...[PLACES.node, `${PLACES.modules}/${PACKAGE}/dist/bundle/cli.js`, "--print", "--offline"],
        ...["--provider", provider, "--model", model, "--session-dir", `${PLACES.logs}/sessions`],
        ...(profile.effort ? ["--thinking", profile.effort] : []),
        ...(profile.base === "minimal" ? MINIMAL_FLAGS : ["--approve"]),
        ...(profile.instructions ? ["--append-system-prompt", PLACES.instructions] : []),
      ],
      env: { PI_TELEMETRY: "0", NODE_DISABLE_COMPILE_CACHE: "1", BASH_ENV: PLACES.taskBashEnv },
      files: {
        ".pi/agent/models.json": JSON.stringify({ providers: { [provider]: settings } }),
        // The gateway may hold a request in its queue for longer than pi would wait.
        ".pi/agent/settings.json": JSON.stringify(configured({ transport: "sse", httpIdleTimeoutMs: "disabled" })),
        ".pi/agent/mcp.json": JSON.stringify({ mcpServers: serverTable(servers, mcpJsonEntry) ?? {} }),
      },
    };
  },
});
