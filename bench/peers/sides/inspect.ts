import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { KEY } from "../../streams.ts";
import { INSTALLED } from "../install.ts";
import { BASH_TOOL } from "../upstream.ts";
import { folder, run } from "../workspace.ts";
import type { Side } from "./side.ts";

const TASK = readFileSync(new URL("inspect_task.py", import.meta.url), "utf8");
/** What Inspect writes for a task that has no Compose file, and the limits that the other sides' task has. */
const SERVICE = {
  command: "tail -f /dev/null",
  init: true,
  network_mode: "none",
  stop_grace_period: "1s",
  cpus: 1,
  mem_limit: "2048m",
};

export const inspect: Side = {
  name: "Inspect",
  dialect: BASH_TOOL,
  start({ task: { image, instruction, check }, trials, concurrency, upstream }) {
    const compose = { services: { default: { ...SERVICE, image, "x-local": true } } };
    const cwd = folder({
      "task.py": TASK,
      "compose.yaml": compose,
      "arguments.json": { instruction, check, trials, compose: "compose.yaml" },
    });
    const flags = [
      ["--model", "openai-api/scripted/scripted"],
      ["--task-config", "arguments.json"],
      ["--max-samples", `${concurrency}`, "--max-sandboxes", `${concurrency}`],
      ["--display", "none", "--log-dir", "logs"],
    ];
    const env = { SCRIPTED_API_KEY: KEY, SCRIPTED_BASE_URL: upstream.url };
    const process = run(join(INSTALLED.inspect.dir, "bin/inspect"), ["eval", "task.py", ...flags.flat()], { cwd, env });
    return { process, output: join(cwd, "logs") };
  },
  async results(output) {
    const log = join(output, readdirSync(output).find((name) => name.endsWith(".eval")) ?? "");
    const { stdout } = await run(join(INSTALLED.inspect.dir, "bin/python"), [join(output, "../task.py"), log]);
    return JSON.parse(stdout).map(({ scores, started_at, error }) => ({
      reward: scores?.succeeds?.value ?? null,
      startedAt: Date.parse(started_at),
      fault: error,
    }));
  },
};
