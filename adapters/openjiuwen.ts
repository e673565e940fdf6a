import { cliHarness, PLACES } from "./cli-harness.ts";
import { serverTable } from "./offers.ts";
import { pythonLaunch, pythonScript } from "./python-launch.ts";
import { COMMON_SETTINGS } from "./types.ts";

/** It cuts its memory files off at 40,000, heading included. */
const MAX_INSTRUCTION_CHARS = 39_000;

/** The agent of openJiuwen's command line. `openjiuwen run` ends at the first edit, so a driver of ours approves. */
export const openjiuwen = cliHarness({
  name: "openjiuwen",
  registry: "pypi",
  package: "openjiuwen[cli]",
  version: "0.1.19.post2",
  // It takes a lock in one task and releases it in another. With filelock 4 it hangs before its first turn.
  constraints: ["filelock<3.26"],
  protocols: ["openai-chat"],
  profiles: ["standard"],
  settings: COMMON_SETTINGS,
  nativeOptions: ["env"],
  skillsHome: ".openjiuwen/workspace/skills",
  objection: ({ instructions = "" }) =>
    instructions.length > MAX_INSTRUCTION_CHARS
      ? `openjiuwen takes ${MAX_INSTRUCTION_CHARS} characters of instructions`
      : undefined,

  launch({ origin, token, model, vendor, workdir, servers, profile: { instructions } }) {
    const driver = pythonScript("openjiuwen-driver.py");
    return pythonLaunch({
      command: [driver.path, workdir],
      // It writes its logs into the folder that it starts in.
      cwd: PLACES.logs,
      env: {
        OPENJIUWEN_PROVIDER: vendor === "deepseek" ? "DeepSeek" : "OpenAI",
        OPENJIUWEN_MODEL: model,
        OPENJIUWEN_API_BASE: `${origin}/v1`,
        OPENJIUWEN_API_KEY: token,
      },
      files: {
        ...driver.files,
        ".openjiuwen/mcp.json": JSON.stringify({
          mcpServers: serverTable(servers, (server) => ({
            ...server,
            args: [],
            auth_headers: "headers" in server ? server.headers : {},
          })),
        }),
        ...(instructions && { ".openjiuwen/OPENJIUWEN.md": instructions }),
      },
    });
  },
});
