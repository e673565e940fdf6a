import { cliHarness, type LaunchContext, PLACES } from "./cli-harness.ts";
import { type Server, serverTable } from "./offers.ts";
import { piModel, piProvider } from "./pi-provider.ts";
import { PINNED_SETTINGS } from "./types.ts";

/** Its logger reads this path, whatever --config says. */
const CONFIG = ".openclaw/openclaw.json";
const SKILLS = "skills";

/** It takes BASH_ENV away from its commands, and puts a login shell's PATH before the task's. */
const TASK_SHELL = `#!/bin/bash
. ${PLACES.taskBashEnv}
while IFS= read -r -d '' entry; do [[ $entry == PATH=* ]] && export "$entry"; done < ${PLACES.taskEnv}
exec bash "$@"
`;

function serverEntry(server: Server): object {
  const { name: _, ...entry } = server;
  return entry;
}

function configOf(context: LaunchContext): object {
  // The gateway may hold a request in its queue for longer than OpenClaw would wait.
  const gateway = { ...piProvider(context), timeoutSeconds: 86_400, models: [piModel(context)] };
  return {
    update: { checkOnStart: false },
    models: { catalogRefresh: { enabled: false }, providers: { gateway } },
    logging: { file: `${PLACES.logs}/openclaw.log` },
    skills: { load: { extraDirs: context.hasSkills ? [`${PLACES.home}/${SKILLS}`] : undefined } },
    mcp: { servers: serverTable(context.servers, serverEntry) },
  };
}

export const openclaw = cliHarness({
  name: "openclaw",
  package: "openclaw",
  version: "2026.9.6",
  protocols: ["openai-responses", "openai-chat", "anthropic-messages"],
  // It has no setting that replaces its system prompt.
  profiles: ["standard"],
  settings: [...PINNED_SETTINGS, "skills", "mcp_servers"],
  skillsHome: SKILLS,

  launch(context) {
    const { model, profile, workdir } = context;
    // It refuses more than `high` for a model that it does not know. The gateway sends the profile's own.
    const thinking = profile.effort?.replace(/^(xhigh|max)$/, "high");
    return {
      command: [
        // Its launcher would first run the package's install script, which needs to write to the read-only cache.
        ...[PLACES.node, `${PLACES.modules}/openclaw/dist/entry.js`, "agent", "exec", "--message-file", "-"],
        ...["--config", `${PLACES.home}/${CONFIG}`, "--cwd", workdir, "--model", `gateway/${model}`],
        ...["--timeout", "0", "--json", ...(thinking ? ["--thinking", thinking] : [])],
      ],
      // It loads the .env of the folder that it starts in.
      cwd: PLACES.home,
      env: {
        DO_NOT_TRACK: "1",
        OPENCLAW_OFFLINE: "1",
        OPENCLAW_NO_RESPAWN: "1",
        NODE_DISABLE_COMPILE_CACHE: "1",
        // It would add its Node's folder to PATH.
        OPENCLAW_PATH_BOOTSTRAPPED: "1",
        SHELL: `${PLACES.home}/shell/bash`,
      },
      files: {
        [CONFIG]: JSON.stringify(context.configured(configOf(context))),
        "shell/bash": TASK_SHELL,
      },
    };
  },
});
