import * as z from "zod";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { Job } from "../jobs.ts";
import { cut, defineTool, ends, MAX_SHOWN_BYTES, shellText, ToolError } from "../tool.ts";
import type { Agent, Hooks, ToolResult } from "../types.ts";
import { pathText } from "../workspace.ts";

const MAX_JOBS = 10;
const WAIT_MS = 30_000;
const RETURNS = "{ output: string; exitCode: number | null; jobId?: string }";

const milliseconds = z.number().positive().optional();
const job_id = z.coerce.string();

export function shell(agent: Agent, { timeout_sec, max_timeout_sec }: ConfigOf<"shell">): Hooks {
  const jobs = new Map<string, Job>();
  const capped = (ms: number): number => Math.min(ms, Math.max(max_timeout_sec, timeout_sec) * 1000);
  const jobNamed = (id: string): Job => {
    const job = jobs.get(id);
    if (!job) throw new ToolError(`there is no job "${id}". job_list shows them.`);
    return job;
  };

  const bash = defineTool(
    "bash",
    "Runs a command in a new bash, so a directory or a variable does not carry over. Output and errors come back " +
      `together, and there is no input. It is killed after ${timeout_sec} seconds unless you allow more.`,
    z.object({
      command: shellText,
      description: z.string().optional().describe("What it is for, in a few words."),
      timeoutMs: milliseconds.describe(`At most ${capped(Infinity)}.`),
      workdir: pathText.optional(),
      run_in_background: z.boolean().optional().describe("Returns a job id at once. For servers and long work."),
    }),
    async ({ command, timeoutMs = timeout_sec * 1000, workdir, run_in_background }) => {
      if (run_in_background) {
        const running = [...jobs.values()].filter(({ exitCode }) => exitCode === undefined);
        if (running.length >= MAX_JOBS) throw new ToolError(`${MAX_JOBS} jobs are running. End one first.`);
        const jobId = String(jobs.size + 1);
        jobs.set(jobId, new Job(agent, command, workdir));
        return { text: `Started job ${jobId}.`, value: { output: "", exitCode: null, jobId } };
      }
      const job = new Job(agent, command, workdir);
      await job.wait(capped(timeoutMs));
      if (job.exitCode !== undefined) return resultOf(job, job.exitCode === 0 ? "" : `[exit code: ${job.exitCode}]`);
      await job.kill();
      return resultOf(job, `[killed after ${capped(timeoutMs) / 1000} seconds]`);
    },
    { returns: RETURNS },
  );

  const output = defineTool(
    "job_output",
    "Gives what a job has printed since you last asked, and whether it has ended.",
    z.object({
      job_id,
      wait: z.boolean().optional().describe("Waits for it to end first."),
      timeout_ms: milliseconds.describe(`The longest wait. Default: ${WAIT_MS}.`),
    }),
    async ({ job_id, wait, timeout_ms = WAIT_MS }) => {
      const job = jobNamed(job_id);
      if (wait) await job.wait(capped(timeout_ms));
      return resultOf(job, `[${stateOf(job)}]`);
    },
    { returns: RETURNS, concurrent: true },
  );

  const list = defineTool("job_list", "Lists the background jobs.", z.object({}), () => {
    const lines = [...jobs].map(([id, job]) => `${id} [${stateOf(job)}] ${cut(job.command, 0, 200)}`);
    return lines.join("\n") || "(no jobs)";
  });

  const kill = defineTool("job_kill", "Ends a background job.", z.object({ job_id }), async ({ job_id }) => {
    await jobNamed(job_id).kill();
    return `Job ${job_id} has ended.`;
  });
  return { tools: [bash, output, list, kill] };
}

function stateOf({ exitCode }: Job): string {
  return exitCode === undefined ? "running" : `exit code: ${exitCode}`;
}

function resultOf(job: Job, footer: string): ToolResult {
  const output = job.takeOutput();
  const shown = (text: string): string => [text, footer].filter(Boolean).join("\n") || "(no output)";
  const isLong = Buffer.byteLength(output) > MAX_SHOWN_BYTES;
  const end = isLong
    ? `[Only the last ${MAX_SHOWN_BYTES} bytes are shown.]\n${ends(output, 0, MAX_SHOWN_BYTES)[1]}`
    : output;
  return { text: shown(end), whole: shown(output), value: { output, exitCode: job.exitCode ?? null } };
}
