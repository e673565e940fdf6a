import { cliHarness, PLACES } from "./cli-harness.ts";
import { LITELLM_ENV, litellmRoute } from "./litellm.ts";
import { INSTRUCTION, pythonLaunch, pythonScript } from "./python-launch.ts";
import { PINNED_SETTINGS } from "./types.ts";

export const miniSweAgent = cliHarness({
  name: "mini-swe-agent",
  registry: "pypi",
  package: "mini-swe-agent",
  version: "2.4.6",
  protocols: ["openai-chat", "anthropic-messages", "openai-responses", "gemini"],
  profiles: ["standard"],
  tools: { standard: ["bash"] },
  settings: [...PINNED_SETTINGS, "instructions"],

  launch(context) {
    const { model, ...address } = litellmRoute(context);
    const settings = {
      model_class: context.endpoint.protocol === "openai-responses" ? "litellm_response" : "litellm",
      model_kwargs: address,
      // It would stop at the first reply of a model that LiteLLM has no price for.
      cost_tracking: "ignore_errors",
    };
    const driver = context.profile.instructions ? pythonScript("mini-driver.py") : undefined;
    return pythonLaunch({
      command: [
        ...(driver ? [driver.path, PLACES.instructions] : ["mini"]),
        ...["--yolo", "--exit-immediately", "--model", model, "--task", INSTRUCTION],
        // By its full path: a mini.yaml in the work directory would win.
        ...["--config", `${PLACES.packages}/minisweagent/config/mini.yaml`, "--config", `${PLACES.home}/gateway.yaml`],
        // Its limit of 3 USD goes by LiteLLM's prices, so it would bind some models and not others.
        ...["--cost-limit", "0", "--output", `${PLACES.logs}/trajectory.json`],
      ],
      env: { ...LITELLM_ENV, MSWEA_CONFIGURED: "true" },
      files: { ...driver?.files, "gateway.yaml": JSON.stringify(context.configured({ model: settings })) },
    });
  },
});
