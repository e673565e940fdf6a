import * as z from "zod";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { subagentHarness } from "../needs.ts";
import { bounded, defineTool, ToolError } from "../tool.ts";
import type { Agent, Hooks, Tool } from "../types.ts";

const FRESH =
  "Hands a job to a new agent, waits for it, and gives its report. It shares your files but has seen nothing of this " +
  "conversation. Use it for work that stands alone and whose details you do not need, such as a wide search.";
const FORK =
  "Hands a job to a copy of you that has seen this conversation, waits for it, and gives its report. What it reads " +
  "on the way stays out of your context.";
const BRIEF = "You are a subagent. Do only the job below. Your last message is all that its sender will read.";

const schema = z.object({
  description: z.string().optional().describe("The job in a few words."),
  prompt: z.string().trim().min(1).describe("The job, and what the report should hold."),
});

export async function subagent(agent: Agent, { max_depth }: ConfigOf<"subagent">): Promise<Hooks> {
  const tool = (name: string, description: string, run: (job: string) => Promise<string>): Tool =>
    defineTool(
      name,
      description,
      schema,
      async ({ prompt }) => {
        // The tool stays on offer, since another list of tools would miss the parent's cache.
        if (agent.depth >= max_depth) throw new ToolError(`subagents go only ${max_depth} deep. Do this job yourself.`);
        return bounded((await run(`${BRIEF}\n\n${prompt}`)) || "The subagent ended without a report.");
      },
      { concurrent: true },
    );

  const harness = subagentHarness(agent.profile);
  if (harness) {
    const { otherHarness } = await import("./other-harness.ts");
    return { tools: [tool("subagent", FRESH, otherHarness(agent, harness))] };
  }
  return {
    tools: [
      tool("subagent", FRESH, (job) => agent.delegate(job)),
      tool("subagent_fork", FORK, (job) => agent.delegate(job, [...agent.messages])),
    ],
  };
}
