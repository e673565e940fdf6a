import { cliHarness, PLACES } from "./cli-harness.ts";
import { LITELLM_ENV, litellmRoute } from "./litellm.ts";
import { INSTRUCTION, pythonLaunch } from "./python-launch.ts";
import { PINNED_SETTINGS } from "./types.ts";

/** Aider would make the repository itself, but it sees only the files that git tracks. */
const TRACK_FILES = `
if [[ $PWD != / && ! -e .git ]] && type git && ! git rev-parse; then git init && git add --all; fi &> /dev/null < /dev/null
exec "$@"`;

/**
 * No `--yes-always`, which declines every shell command. At the end of its input, aider takes each question's default:
 * yes to adding a file, to an edit and to a command.
 */
export const aider = cliHarness({
  name: "aider",
  registry: "pypi",
  package: "aider-chat",
  version: "0.86.2",
  protocols: ["openai-chat", "anthropic-messages", "gemini"],
  profiles: ["standard"],
  tools: { standard: [] },
  settings: [...PINNED_SETTINGS, "instructions"],

  launch(context) {
    const { model, ...address } = litellmRoute(context);
    const launch = pythonLaunch({
      command: [
        // The line break keeps a leading slash or exclamation mark from being read as a command.
        ...["aider", `--message=\n${INSTRUCTION}`, "--model", model, "--weak-model", model],
        // Its default for a model that it does not know rewrites whole files and offers no shell commands.
        ...["--edit-format", "diff"],
        ...["--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"],
        ...["--no-detect-urls", "--no-gitignore", "--no-pretty", "--no-fancy-input"],
        ...["--chat-history-file", `${PLACES.logs}/chat.md`, "--input-history-file", `${PLACES.home}/input`],
        // Its own way to take conventions.
        ...(context.profile.instructions ? ["--read", PLACES.instructions] : []),
      ],
      // It offers to open the links in an error message.
      env: { ...LITELLM_ENV, BROWSER: "true" },
      files: {
        ".aider.conf.yml": JSON.stringify(context.configured({})),
        ".aider.model.settings.yml": JSON.stringify([{ name: "aider/extra_params", extra_params: address }]),
        // While this is fresh and not empty it is not downloaded, and aider asks its own LiteLLM about the model.
        ".aider/caches/model_prices_and_context_window.json": JSON.stringify({ none: {} }),
      },
    });
    return { ...launch, command: ["bash", "-c", TRACK_FILES, "bash", ...launch.command] };
  },
});
