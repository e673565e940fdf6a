import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { calls } from "../../../test/adapters/row.ts";
import { INSTALLED, PYTHON } from "../install.ts";
import { BASH_TOOL, type Dialect, type Upstream } from "../upstream.ts";
import { folder, run } from "../workspace.ts";
import type { Side } from "./side.ts";

/** Harbor's container ignores SIGTERM, so `compose down` waits ten seconds for it. This takes that wait away. */
export const NO_WAIT = { stop_grace_period: "0s" };
export const MODEL = "openai/scripted";

interface Options {
  /** An entry of the job's `agents`. */
  agent(upstream: Upstream): object;
  dialect?: Dialect;
  /** Laid over the container's Compose service. */
  service?: object;
}

export function harbor(name: string, { agent, dialect, service }: Options): Side {
  return {
    name,
    dialect,
    start({ task, trials, concurrency, upstream }) {
      const overlay = service && join(folder({ "overlay.yaml": { services: { main: service } } }), "overlay.yaml");
      const job = {
        job_name: "job",
        tasks: [{ path: task.dir }],
        agents: [agent(upstream)],
        n_attempts: trials,
        n_concurrent_trials: concurrency,
        environment: { type: "docker", extra_docker_compose: overlay ? [overlay] : [] },
        quiet: true,
      };
      const cwd = folder({ "job.json": job });
      const env = { HARBOR_TELEMETRY: "off" };
      const process = run(join(INSTALLED.harbor.dir, "bin/harbor"), ["run", "-c", "job.json", "--yes"], { cwd, env });
      return { process, output: join(cwd, "jobs/job") };
    },
    results: async (output) =>
      readdirSync(output, { withFileTypes: true })
        .filter((entry) => entry.isDirectory() && entry.name.includes("__"))
        .map(({ name }) => JSON.parse(readFileSync(join(output, name, "result.json"), "utf8")))
        .map((trial) => ({
          reward: trial.verifier_result?.rewards?.reward ?? null,
          startedAt: Date.parse(trial.started_at),
          fault: trial.exception_info?.exception_message,
        })),
  };
}

export function terminus(service: object = {}): Side {
  const reply = (analysis: string, commands: object[]): { text: string } => ({
    text: JSON.stringify({ analysis, plan: "Go on.", commands, task_complete: commands.length === 0 }),
  });
  return harbor("Harbor with Terminus 2", {
    agent: ({ url }) => ({
      name: "terminus-2",
      model_name: MODEL,
      kwargs: {
        api_base: url,
        record_terminal_session: false,
        enable_summarize: false,
        model_info: {
          max_input_tokens: 1e6,
          max_output_tokens: 8192,
          input_cost_per_token: 3e-6,
          output_cost_per_token: 15e-6,
        },
      },
    }),
    dialect: {
      // `duration` is a sleep that the model asks for, and none is charged to Harbor.
      shell: (command, thought) => reply(thought, [{ keystrokes: `${command}\n`, duration: 0 }]),
      finish: reply("Done.", []),
      endings: 2,
    },
    service: { ...NO_WAIT, ...service },
  });
}

/** Mounted ready to run, as if it were in the image. */
export function miniSweAgent(): Side {
  return harbor("Harbor with mini-swe-agent", {
    agent: ({ urlFromContainer }) => ({
      name: "mini-swe-agent",
      model_name: MODEL,
      base_url: urlFromContainer,
      kwargs: { skip_install: true },
      env: { LITELLM_LOCAL_MODEL_COST_MAP: "True" },
    }),
    dialect: { ...BASH_TOOL, finish: calls("bash", { command: "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" }) },
    service: {
      ...NO_WAIT,
      volumes: [PYTHON, INSTALLED.mini].map(({ dir }) => `${dir}:${dir}:ro`),
      environment: { PATH: `/usr/local/bin:/usr/sbin:/usr/bin:${INSTALLED.mini.dir}/bin` },
    },
  });
}
