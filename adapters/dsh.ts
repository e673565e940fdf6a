import { asset } from "./asset.ts";
import { cliHarness, type LaunchContext, PLACES } from "./cli-harness.ts";
import { editsFor, pluginObjection, toolsWith } from "./dsh-plugins.ts";
import type { Server } from "./offers.ts";
import { PROFILE_SETTINGS } from "./types.ts";

const DSH_HOME = `${PLACES.home}/.dsh`;
const PROFILE = "harnessgrid";
const PROFILE_DIR = `.dsh/profiles/${PROFILE}`;
const VENDOR = `${PLACES.modules}/@deepseek-ai`;
const SESSION_LOG = { root: `${PLACES.logs}/sessions`, compression: "none" };

interface Row {
  id: string;
  name: string;
  config?: object | undefined;
}

/** One of the vendor's plugins. dsh looks some rows up by id. */
function plugin(id: string, config?: object): Row {
  return { id, name: `@deepseek-ai/dsh-${id}`, config };
}

/**
 * The services under the vendor's benchmark composition. The prompt and the tools come from the installed preset.
 * What is not listed is not loaded: web search, telemetry, titles, reminders, compaction and instruction files.
 */
function minimalHost({ model, workdir }: LaunchContext): object[] {
  const insert = [
    { id: "timer", name: "@deepseek-ai/cordis-plugin-timer" },
    ...["llm", "llm-retry", "session", "system-prompt", "tools", "agent"].map((id) => plugin(id)),
    plugin("agent-loop", { agents: [] }),
    plugin("llm-deepseek", { streamIdleTimeoutMs: 172_800_000, models: [{ id: model }] }),
    plugin("subprocess-local"),
    plugin("sandbox-policy", { mode: "danger-full-access", workspaceRoot: workdir }),
    plugin("session-persistence-jsonl", SESSION_LOG),
    plugin("agent-presets", { default: "minimal" }),
  ];
  return [{ insert }];
}

/** Changes to the vendor's base bundle, which its web app runs the other presets on. */
function fullHost({ model, workdir }: LaunchContext): object[] {
  return [
    { id: "agent-default-model", config: { provider: "deepseek-official", model } },
    { id: "web-search-deepseek", config: { model } },
    { id: "sandbox-policy", config: { mode: "danger-full-access", workspaceRoot: workdir } },
    { id: "session-persistence-jsonl", config: SESSION_LOG },
    {
      insert: [
        { ...plugin("code-runtime-worker-thread"), id: "code-runtime" },
        plugin("cordis-host-runner"),
        plugin("agent-presets", { default: "standard" }),
      ],
    },
  ];
}

function serverRow({ name, ...address }: Server): Row {
  return { ...plugin("mcp-client", { serverName: name, ...address, failOnStartupError: true }), id: `mcp-${name}` };
}

/** DeepSeek Harness. Its headless mode cannot select a preset, so a plugin of ours drives the agent. */
export const dsh = cliHarness({
  name: "dsh",
  package: "@deepseek-ai/dsh",
  version: "0.1.0-rc.8",
  protocols: ["openai-chat"],
  profiles: ["standard", "minimal", "code", "creator"],
  settings: PROFILE_SETTINGS,
  nativeOptions: ["patches", "env"],
  skillsHome: ".dsh/skills",
  lacksSse: true,
  objection: pluginObjection,
  toolsWith,
  tools: { minimal: ["bash", "str_replace_editor"], code: ["run_code"] },

  launch(context) {
    const { origin, model, token, workdir } = context;
    const { base, harnesses, instructions } = context.profile;
    const { patches = [] } = harnesses?.dsh ?? {};
    const preset = base === "creator" ? "cordis" : base;
    const hosts = { full: fullHost(context), minimal: base === "minimal" ? minimalHost(context) : undefined };
    const servers = context.servers.map(serverRow);
    const edits = editsFor(context.profile, context.hasSkills);
    const driver: Row = {
      id: "driver",
      name: "./driver.mjs",
      config: { preset, model, workdir, instructions, taskEnv: PLACES.taskEnv },
    };
    const files = {
      "package.json": JSON.stringify({ dsh: { profile: { bundles: [] } } }),
      "plan.json": JSON.stringify({ vendor: VENDOR, preset, hosts, servers, edits, patches, driver }),
      "compose.mjs": asset("dsh-compose.mjs"),
      "driver.mjs": asset("dsh-driver.mjs"),
      ...Object.fromEntries(patches.flatMap(({ plugins }) => Object.entries(plugins))),
    };
    return {
      command: [PLACES.node, `${PLACES.home}/${PROFILE_DIR}/compose.mjs`, "--profile", PROFILE],
      // dsh loads the .env of the folder that it starts in, and exits if that sets a name such as PYTHONPATH.
      cwd: PLACES.home,
      // Addresses go here and in no row, because a patch replaces a row's whole config.
      env: {
        DSH_HOME,
        DSH_CWD: workdir,
        DSH_PERMISSION_MODE: "danger-full-access",
        DSH_TELEMETRY_DISABLED: "1",
        DEEPSEEK_API_KEY: token,
        DEEPSEEK_BASE_URL: `${origin}/v1`,
        DEEPSEEK_SEARCH_BASE_URL: `${origin}/v1`,
      },
      files: Object.fromEntries(Object.entries(files).map(([path, text]) => [`${PROFILE_DIR}/${path}`, text])),
    };
  },

  // The exit code does not tell: dsh exits 0 on SIGTERM.
  crash(output, exitCode) {
    const ending = output.match(/^turn ended: .*/gm)?.at(-1);
    if (!ending) return `dsh stopped in the middle of its turn, with exit code ${exitCode}.`;
    return ending === "turn ended: completed" ? undefined : `dsh's ${ending}`;
  },
});
