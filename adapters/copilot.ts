import { rootCertificates } from "node:tls";
import { cliHarness, PLACES } from "./cli-harness.ts";
import { sdkUrl } from "./gateway-url.ts";
import { mcpJsonEntry, serverTable } from "./offers.ts";
import { COMMON_SETTINGS } from "./types.ts";

export const copilot = cliHarness({
  name: "copilot",
  package: "@github/copilot",
  version: "1.0.102",
  binary: { x64: "@github/copilot-linux-x64/copilot", arm64: "@github/copilot-linux-arm64/copilot" },
  protocols: ["openai-responses", "openai-chat", "anthropic-messages"],
  profiles: ["standard"],
  settings: COMMON_SETTINGS,
  skillsHome: ".copilot/skills",

  launch({ origin, token, model, endpoint, servers, configured, profile: { effort, instructions } }) {
    const { protocol } = endpoint;
    const mcpServers = serverTable(servers, (server) => ({ ...mcpJsonEntry(server), tools: ["*"] })) ?? {};
    const isMessages = protocol === "anthropic-messages";
    return {
      command: [
        ...[`${PLACES.bin}/copilot`, "--allow-all", "--no-ask-user", "--bash-env=on", "--no-color"],
        ...["--log-dir", `${PLACES.logs}/logs`],
        ...(effort ? ["--reasoning-effort", effort === "off" ? "none" : effort] : []),
      ],
      env: {
        COPILOT_MODEL: model,
        COPILOT_PROVIDER_TYPE: isMessages ? "anthropic" : "openai",
        COPILOT_PROVIDER_WIRE_API: protocol === "openai-responses" ? "responses" : "completions",
        COPILOT_PROVIDER_BASE_URL: sdkUrl({ origin, endpoint }),
        COPILOT_PROVIDER_API_KEY: token,
        // No sign-in, telemetry, update, web tool or GitHub server.
        COPILOT_OFFLINE: "true",
        // It refuses to start in an image with no certificates, although it makes no TLS connection.
        SSL_CERT_FILE: `${PLACES.home}/roots.pem`,
        BASH_ENV: PLACES.taskBashEnv,
      },
      files: {
        ".copilot/settings.json": JSON.stringify(configured({})),
        ".copilot/mcp-config.json": JSON.stringify({ mcpServers }),
        ...(instructions && { ".copilot/copilot-instructions.md": instructions }),
        "roots.pem": rootCertificates.join("\n"),
        // It takes PATH from a login shell, where Debian's /etc/profile puts the system's folders before the task's.
        ".bash_profile": `while IFS= read -rd '' entry; do [[ $entry != PATH=* ]] || export "$entry"; done < ${PLACES.taskEnv}\n`,
      },
    };
  },
});
