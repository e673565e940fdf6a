import { cliHarness, PLACES } from "./cli-harness.ts";
import { LITELLM_ENV, litellmRoute } from "./litellm.ts";
import { mcpJsonEntry, serverTable } from "./offers.ts";
import { INSTRUCTION, pythonLaunch, pythonScript } from "./python-launch.ts";
import { COMMON_SETTINGS } from "./types.ts";

/** The OpenHands command line. Its headless mode approves every action. */
export const openhands = cliHarness({
  name: "openhands",
  registry: "pypi",
  package: "openhands",
  version: "1.16.0",
  // Only the browser tool imports it, and the command line has none.
  without: ["func-timeout"],
  protocols: ["openai-chat", "anthropic-messages", "gemini"],
  profiles: ["standard"],
  settings: COMMON_SETTINGS,
  nativeOptions: ["args", "env"],
  skillsHome: ".openhands/skills",

  launch(context) {
    const { model, api_base, api_key } = litellmRoute(context);
    const driver = pythonScript("openhands-driver.py");
    const { instructions } = context.profile;
    const mcpServers = serverTable(context.servers, mcpJsonEntry);
    const launch = {
      command: [driver.path, "--headless", "--json", "--override-with-envs", `--task=${INSTRUCTION}`],
      env: {
        ...LITELLM_ENV,
        LLM_MODEL: model,
        LLM_BASE_URL: api_base,
        LLM_API_KEY: api_key,
        OPENHANDS_CONVERSATIONS_DIR: `${PLACES.logs}/conversations`,
      },
      files: {
        ...driver.files,
        // It clones the day's public skills into its prompt, unless it finds a clone here. This one is empty and stays so.
        ".openhands/cache/skills/public-skills/.git": "",
        // A plain file among its skills is always in the prompt.
        ...(instructions && { ".openhands/skills/instructions.md": instructions }),
        ...(mcpServers && { ".openhands/mcp.json": JSON.stringify({ mcpServers }) }),
      },
    };
    // Where the image has tmux it is the terminal. It must answer in UTF-8, as it does in any locale once this is set.
    return pythonLaunch(launch, { TMUX: "" });
  },

  crash(output, exitCode) {
    if (exitCode !== 0) return `openhands exited with code ${exitCode}.`;
    return output.includes('"kind": "ConversationErrorEvent"') ? "openhands ended with an error event." : undefined;
  },
});
