import { stringify } from "smol-toml";
import { merged } from "../profiles/values.ts";
import { cliHarness, type LaunchContext, PLACES } from "./cli-harness.ts";
import { type Server, START_TIMEOUT_SEC, serverTable } from "./offers.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

const MINIMAL_SETTINGS = {
  model_catalog_json: `${PLACES.home}/models.json`,
  project_doc_max_bytes: 0,
  include_environment_context: false,
  include_permissions_instructions: false,
  skills: { include_instructions: false },
  tools: { experimental_request_user_input: { enabled: false } },
  agents: { enabled: false },
  features: { goals: false, view_image: false },
};

/** Codex takes its prompt and its kinds of tool from the model's entry, so one entry makes them alike for all models. */
function minimalEntry(model: string): object {
  return {
    slug: model,
    display_name: model,
    base_instructions: MINIMAL_PROMPT,
    shell_type: "unified_exec",
    apply_patch_tool_type: "freeform",
    // As Codex assumes of a model that it does not know.
    context_window: 272_000,
    truncation_policy: { mode: "bytes", limit: 10_000 },
    // Required.
    supported_reasoning_levels: [],
    experimental_supported_tools: [],
    support_verbosity: false,
    supported_in_api: true,
    visibility: "list",
    priority: 0,
  };
}

function serverEntry(server: Server): object {
  const address =
    server.transport === "stdio" ? { command: server.command } : { url: server.url, http_headers: server.headers };
  // It would otherwise go on without a server that is slow or broken.
  return { ...address, required: true, startup_timeout_sec: START_TIMEOUT_SEC };
}

function settings({ origin, token, servers, profile: { base, effort, instructions } }: LaunchContext): object {
  const common = {
    model_provider: "gateway",
    model_providers: { gateway: { name: "gateway", base_url: `${origin}/v1`, experimental_bearer_token: token } },
    model_reasoning_effort: effort === "off" ? "none" : effort,
    developer_instructions: instructions,
    mcp_servers: serverTable(servers, serverEntry),
    // Debian's /etc/profile would replace the task's PATH.
    allow_login_shell: false,
    web_search: "disabled",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    features: {
      plugins: false,
      // In fast mode, some models default to a tier with other prices.
      fast_mode: false,
      // It starts some thirty processes to record a login shell, for commands that ask for one.
      shell_snapshot: false,
    },
  };
  return merged(common, base === "minimal" ? MINIMAL_SETTINGS : {});
}

export const codex = cliHarness({
  name: "codex",
  package: "@openai/codex",
  version: "0.177.4",
  binary: {
    x64: "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex",
    arm64: "@openai/codex-linux-arm64/vendor/aarch64-unknown-linux-musl/bin/codex",
  },
  protocols: ["openai-responses"],
  profiles: ["standard", "minimal"],
  tools: { minimal: ["exec_command", "write_stdin", "apply_patch"] },
  settings: COMMON_SETTINGS,
  notInMinimal: ["skills"],
  lacksSse: true,
  skillsHome: ".codex/skills",

  launch(context) {
    return {
      command: [
        ...[`${PLACES.bin}/codex`, "exec", "--json", "--skip-git-repo-check"],
        ...["--dangerously-bypass-approvals-and-sandbox", "--model", context.model, "-"],
      ],
      env: { CODEX_HOME: `${PLACES.home}/.codex`, BASH_ENV: PLACES.taskBashEnv },
      files: {
        ".codex/config.toml": stringify(context.configured(settings(context))),
        "models.json": JSON.stringify({ models: [minimalEntry(context.model)] }),
      },
    };
  },
});
