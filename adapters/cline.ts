import { cliHarness, PLACES } from "./cli-harness.ts";
import { versionedUrl } from "./gateway-url.ts";
import { type Server, serverTable } from "./offers.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

/** Cline's own provider for a protocol, which knows its vendor's models and their context windows. */
const PROVIDERS: Record<string, string> = { "anthropic-messages": "anthropic", gemini: "gemini" };
const NOWHERE = "http://127.0.0.1:9";
const LEVELS: Record<string, string> = { off: "none", minimal: "low", max: "xhigh" };

function serverEntry(server: Server): object {
  if (server.transport === "stdio") return { type: "stdio", command: server.command };
  return { type: server.transport === "sse" ? "sse" : "streamableHttp", url: server.url, headers: server.headers };
}

export const cline = cliHarness({
  name: "cline",
  package: "cline",
  version: "3.0.76",
  binary: { x64: "@cline/cli-linux-x64/bin/cline", arm64: "@cline/cli-linux-arm64/bin/cline" },
  // In Responses it offers a tool that the provider runs, image_generation, and has no switch for that.
  protocols: ["openai-chat", "anthropic-messages", "gemini"],
  profiles: ["standard", "minimal"],
  // Only submit_and_exit ends a run.
  tools: { minimal: ["run_commands", "editor", "submit_and_exit"] },
  slashCommands: true,
  settings: COMMON_SETTINGS,
  skillsHome: ".cline/skills",

  launch({ origin, token, model, vendor, endpoint, servers, configured, profile: { base, effort, instructions } }) {
    const provider = PROVIDERS[endpoint.protocol] ?? (vendor === "deepseek" ? vendor : "openai-compatible");
    const settings = { provider, apiKey: token, model, baseUrl: versionedUrl({ origin, endpoint }) };
    return {
      // With --json it refuses to read standard input.
      command: [
        ...[`${PLACES.bin}/cline`, "--yolo", "--provider", provider, "--model", model],
        ...(effort ? ["--thinking", LEVELS[effort] ?? effort] : []),
        ...(base === "minimal" ? ["--system", MINIMAL_PROMPT] : []),
      ],
      env: {
        CLINE_NO_AUTO_UPDATE: "1",
        CLINE_TELEMETRY_DISABLED: "1",
        CLINE_SESSION_BACKEND_MODE: "local",
        CLINE_SESSION_DATA_DIR: `${PLACES.logs}/sessions`,
        // It fetches feature flags from its maker, and has no switch for that. Its commands get the task's values.
        https_proxy: NOWHERE,
        HTTPS_PROXY: NOWHERE,
        BASH_ENV: PLACES.taskBashEnv,
      },
      files: {
        ".cline/data/settings/providers.json": JSON.stringify({
          version: 1,
          providers: { [provider]: { settings, updatedAt: new Date(0), tokenSource: "manual" } },
        }),
        ".cline/data/settings/global-settings.json": JSON.stringify(
          configured({
            disabledTools: base === "minimal" ? ["read_files"] : [],
          }),
        ),
        ".cline/data/settings/cline_mcp_settings.json": JSON.stringify({
          mcpServers: serverTable(servers, serverEntry) ?? {},
        }),
        ...(instructions && { ".cline/rules/instructions.md": instructions }),
      },
    };
  },
});
