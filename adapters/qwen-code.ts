import type { ProtocolName } from "../gateway/protocols/types.ts";
import { cliHarness, type LaunchContext, PLACES } from "./cli-harness.ts";
import { sdkUrl } from "./gateway-url.ts";
import { geminiEntry, serverTable } from "./offers.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

const PACKAGE = "@qwen-code/qwen-code";
/** `edit` refuses a file that `read_file` has not shown. */
const MINIMAL_TOOLS = ["run_shell_command", "read_file", "edit"];
const MINIMAL_FLAGS = [
  "--bare",
  "--system-prompt",
  MINIMAL_PROMPT,
  "--exclude-tools=notebook_edit,get_goal,update_goal",
];
const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

const AUTH_TYPES: Partial<Record<ProtocolName, string>> = {
  "openai-chat": "openai",
  "openai-responses": "openai-responses",
  "anthropic-messages": "anthropic",
};

function addressOf(context: LaunchContext): Record<string, string> {
  const vendor = context.endpoint.protocol === "anthropic-messages" ? "ANTHROPIC" : "OPENAI";
  return { [`${vendor}_BASE_URL`]: sdkUrl(context), [`${vendor}_API_KEY`]: context.token };
}

export const qwenCode = cliHarness({
  name: "qwen-code",
  package: PACKAGE,
  version: "0.35.1",
  protocols: ["openai-chat", "anthropic-messages", "openai-responses"],
  profiles: ["standard", "minimal"],
  tools: { minimal: MINIMAL_TOOLS },
  slashCommands: true,
  settings: COMMON_SETTINGS,
  notInMinimal: ["skills", "mcp_servers"],
  skillsHome: ".qwen/skills",
  objection: ({ base, harnesses }) =>
    base === "minimal" && harnesses?.["qwen-code"]?.config ? "qwen-code reads no config in minimal" : undefined,

  launch(context) {
    const { model, profile, endpoint, servers, configured } = context;
    const settings = {
      general: { enableAutoUpdate: false },
      model: { reasoningEffort: EFFORTS.find((effort) => effort === profile.effort) },
      mcpServers: serverTable(servers, geminiEntry),
    };
    return {
      command: [
        ...[PLACES.node, `${PLACES.modules}/${PACKAGE}/cli-entry.js`, `--auth-type=${AUTH_TYPES[endpoint.protocol]}`],
        ...[`--model=${model}`, "--yolo", "--output-format=stream-json"],
        ...(profile.base === "minimal" ? MINIMAL_FLAGS : []),
        ...(profile.instructions ? [`--append-system-prompt=${profile.instructions}`] : []),
      ],
      env: {
        ...addressOf(context),
        QWEN_RUNTIME_DIR: PLACES.logs,
        // These are variables because --bare reads no settings.
        QWEN_USAGE_STATISTICS_ENABLED: "false",
        QWEN_CODE_MODELS_DEV_REFRESH: "off",
        // The gateway may hold a request in its queue for longer than it would wait.
        QWEN_CODE_API_TIMEOUT_MS: "86400000",
        QWEN_STREAM_IDLE_TIMEOUT_MS: "0",
        QWEN_CODE_NO_RELAUNCH: "true",
        NODE_DISABLE_COMPILE_CACHE: "1",
        BASH_ENV: PLACES.taskBashEnv,
      },
      files: { ".qwen/settings.json": JSON.stringify(configured(settings)) },
    };
  },
});
