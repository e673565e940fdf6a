import { cliHarness, PLACES } from "./cli-harness.ts";
import { mcpJsonEntry, serverTable } from "./offers.ts";
import { COMMON_SETTINGS, MINIMAL_PROMPT } from "./types.ts";

// With some models, Edit refuses a file that Read has not shown.
const MINIMAL_TOOLS = ["Bash", "Edit", "Read"];
const MINIMAL_FLAGS = [
  ...["--bare", "--system-prompt", MINIMAL_PROMPT, "--tools", MINIMAL_TOOLS.join()],
  ...["--setting-sources", "user", "--strict-mcp-config"],
];
const LEVELS = ["low", "medium", "high", "xhigh", "max"];
/** Sub-agents and side requests ask for a model by family, and a trial's token is good for one model. */
const FAMILIES = ["FABLE", "OPUS", "SONNET", "HAIKU"];

export const claudeCode = cliHarness({
  name: "claude-code",
  package: "@anthropic-ai/claude-code",
  version: "2.1.358",
  binary: { x64: "@anthropic-ai/claude-code-linux-x64/claude", arm64: "@anthropic-ai/claude-code-linux-arm64/claude" },
  protocols: ["anthropic-messages"],
  profiles: ["standard", "minimal"],
  tools: { minimal: MINIMAL_TOOLS },
  slashCommands: true,
  settings: COMMON_SETTINGS,
  notInMinimal: ["skills"],
  skillsHome: ".claude/skills",

  launch({ origin, token, model, translated, servers, configured, profile: { base, effort = "", instructions } }) {
    const mcpServers = serverTable(servers, mcpJsonEntry);
    return {
      command: [
        ...[`${PLACES.bin}/claude-code`, "--print", "--output-format", "stream-json", "--verbose"],
        // WebSearch runs at the provider, beyond the task's network policy.
        ...["--model", model, "--dangerously-skip-permissions", "--disallowed-tools", "WebSearch"],
        ...(LEVELS.includes(effort) ? ["--effort", effort] : []),
        ...(base === "minimal" ? MINIMAL_FLAGS : []),
        ...(instructions ? ["--append-system-prompt-file", PLACES.instructions] : []),
        ...(mcpServers ? ["--mcp-config", `${PLACES.home}/mcp.json`] : []),
      ],
      env: {
        ANTHROPIC_BASE_URL: origin,
        ANTHROPIC_API_KEY: token,
        ...Object.fromEntries(FAMILIES.map((family) => [`ANTHROPIC_DEFAULT_${family}_MODEL`, model])),
        CLAUDE_CODE_SUBAGENT_MODEL: model,
        CLAUDE_CODE_SUBAGENT_MODEL_FORCE: "1",
        // A repository's settings cannot then change the endpoint or the model.
        CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
        // Other vendors' Messages endpoints cannot load a deferred tool. The gateway's translation can.
        ...(!translated && !/claude/i.test(model) && { CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: "1" }),
        // Without this, root may not skip permissions.
        IS_SANDBOX: "1",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        // The gateway may hold a request in its queue for longer than Claude Code would wait.
        API_TIMEOUT_MS: "86400000",
        BASH_ENV: PLACES.taskBashEnv,
      },
      files: { ".claude/settings.json": JSON.stringify(configured({})), "mcp.json": JSON.stringify({ mcpServers }) },
    };
  },
});
