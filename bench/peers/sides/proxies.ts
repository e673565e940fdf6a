import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { ResultPromise } from "execa";
import { KEY, type Target, USAGE } from "../../streams.ts";
import { INSTALLED } from "../install.ts";
import { folder, run } from "../workspace.ts";

/** The network namespace is the benchmark's own, so the port is free. */
const LITELLM_PORT = 4000;

export interface Relay extends Target {
  pid: number;
  /** Throws unless it accounted for that many requests. */
  verify?(requests: number): Promise<void>;
  stop(): Promise<void>;
}

async function stop(child: ResultPromise): Promise<void> {
  child.kill();
  await child;
}

export async function startOurGateway(url: string): Promise<Relay> {
  const script = fileURLToPath(new URL("gateway-process.ts", import.meta.url));
  const child = run(process.execPath, [...process.execArgv, script, url, folder()], { ipc: true, reject: false });
  return {
    ...((await child.getOneMessage()) as Target),
    pid: child.pid as number,
    async verify(requests) {
      await child.sendMessage("close");
      const { output_tokens } = await child.getOneMessage();
      if (output_tokens !== requests * USAGE.completion_tokens) throw new Error("the gateway's usage is not exact");
    },
    stop: () => stop(child),
  };
}

/** As its page on production advises, with one worker and with no database to write to. */
export async function startLitellm(url: string): Promise<Relay> {
  const model = {
    model: "openai/scripted",
    api_base: url,
    api_key: KEY,
    input_cost_per_token: 3e-6,
    output_cost_per_token: 15e-6,
  };
  const config = {
    model_list: [{ model_name: "scripted", litellm_params: model }],
    general_settings: { master_key: KEY, disable_error_logs: true, disable_spend_logs: true, trusted_proxy_ranges: [] },
    litellm_settings: { request_timeout: 600, set_verbose: false, json_logs: true, telemetry: false },
  };
  const flags = ["--config", "config.yaml", "--host", "127.0.0.1", "--port", `${LITELLM_PORT}`, "--num_workers", "1"];
  const child = run(join(INSTALLED.litellm.dir, "bin/litellm"), flags, {
    cwd: folder({ "config.yaml": config }),
    // By default it closes a connection after five idle seconds, perhaps just as the client takes it up again.
    env: { LITELLM_MODE: "PRODUCTION", LITELLM_LOG: "ERROR", KEEPALIVE_TIMEOUT: "3600" },
    stdout: "ignore",
    reject: false,
  });
  const origin = `http://127.0.0.1:${LITELLM_PORT}`;
  while (!(await fetch(`${origin}/health/liveliness`).catch(() => undefined))?.ok) {
    const ended = await Promise.race([child, sleep(250)]);
    if (ended) throw new Error(`LiteLLM did not start: ${ended.stderr}`);
  }
  return { origin, token: KEY, pid: child.pid as number, stop: () => stop(child) };
}
