import { cliHarness, PLACES } from "./cli-harness.ts";
import { geminiEntry, serverTable } from "./offers.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

const PACKAGE = "@google/gemini-cli";
const MINIMAL_TOOLS = ["run_shell_command", "replace"];
const SYSTEM_FILE = "system.md";
/** Its subagents, and in `core` its loop check and compaction, ask for other models. A trial's token is good for one. */
const MODEL_SCOPES = ["core", "codebase_investigator", "cli_help"];

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  // A project's .env is not the harness's to load.
  advanced: { ignoreLocalEnv: true },
  // The gateway may hold a request in its queue for longer than the default minute.
  model: { requestTimeoutMs: 86_400_000 },
  // Both have the provider read the web.
  tools: { exclude: ["google_web_search", "web_fetch"] },
};

const MINIMAL_SETTINGS = {
  ...SETTINGS,
  tools: { core: MINIMAL_TOOLS },
  context: { includeDirectoryTree: false },
  skills: { enabled: false },
};

export const geminiCli = cliHarness({
  name: "gemini-cli",
  package: PACKAGE,
  version: "0.72.0",
  protocols: ["gemini"],
  profiles: ["standard", "minimal"],
  tools: { minimal: MINIMAL_TOOLS },
  slashCommands: true,
  settings: COMMON_SETTINGS,
  notInMinimal: ["skills", "mcp_servers"],
  skillsHome: ".gemini/skills",

  launch({ origin, token, model, profile, servers, configured }) {
    const isMinimal = profile.base === "minimal";
    const customOverrides = MODEL_SCOPES.map((overrideScope) => ({ match: { overrideScope }, modelConfig: { model } }));
    const settings = {
      ...(isMinimal ? MINIMAL_SETTINGS : SETTINGS),
      modelConfigs: { customOverrides },
      mcpServers: serverTable(servers, geminiEntry),
    };
    return {
      command: [
        ...[PLACES.node, `${PLACES.modules}/${PACKAGE}/bundle/gemini.js`, `--model=${model}`],
        ...["--yolo", "--skip-trust", "--output-format=stream-json"],
      ],
      env: {
        GOOGLE_GEMINI_BASE_URL: origin,
        GEMINI_API_KEY: token,
        // It would start itself a second time, only to raise Node's heap limit.
        GEMINI_CLI_NO_RELAUNCH: "true",
        GEMINI_SYSTEM_MD: isMinimal ? `${PLACES.home}/${SYSTEM_FILE}` : "false",
        BASH_ENV: PLACES.taskBashEnv,
      },
      files: {
        ".gemini/settings.json": JSON.stringify(configured(settings)),
        ...(profile.instructions && { ".gemini/GEMINI.md": profile.instructions }),
        [SYSTEM_FILE]: MINIMAL_PROMPT,
      },
    };
  },

  // It can report an error and exit 0.
  crash(output, exitCode) {
    const status = output.match(/^\{"type":"result",.*?"status":"(\w+)"/m)?.[1];
    return status === "success"
      ? undefined
      : `gemini-cli ended with ${status ?? "no result"}, and exit code ${exitCode}.`;
  },
});
