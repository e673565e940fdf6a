import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { cut } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";
import { execWithin } from "../workspace.ts";

const MAX_HANDOVER_CHARACTERS = 16_000;
const CHECK = { seconds: 600, bytes: 8_000 };
/** Models dress such a line in Markdown. */
const STATUS = /^[\s*_`#>-]{0,20}status[\s*_`:]{1,20}(complete|blocked|continue)\b/gim;

const RULES = `Agents work on this task in rounds. Each starts with no memory, from the files and the last one's report. \
Check what is there, then take the work as far as you can. End with a report for the next: what is done, what is left, \
and what to avoid. Make its last line one of these:
STATUS: continue
STATUS: complete (you have checked that the whole task is done)
STATUS: blocked (no further round could get on)`;

export function ralph(agent: Agent, { max_rounds, until }: ConfigOf<"ralph">): Hooks {
  if (agent.depth > 0) return {};

  /** What the next round is told of the check, or undefined when it passes. */
  async function check(command: string): Promise<string | undefined> {
    const options = { maxOutputBytes: CHECK.bytes };
    const { exitCode, output, timedOut } = await execWithin(agent, CHECK.seconds, command, options);
    const how = timedOut ? `did not end within ${CHECK.seconds} seconds` : `exited with code ${exitCode}`;
    return exitCode === 0 ? undefined : `After that round, the check ${how}:\n$ ${command}\n${output}`.trim();
  }

  return {
    async aroundRun(task, next) {
      let handover: string[] = [];
      for (let round = 1; ; round++) {
        const report = await next(
          [task, RULES, `This is round ${round} of at most ${max_rounds}.`, ...handover].join("\n\n"),
        );
        const status = [...report.matchAll(STATUS)].at(-1)?.[1]?.toLowerCase() ?? "continue";
        const complaint = until && (await check(until));
        const isDone = until ? !complaint : status === "complete";
        agent.log("round", { round, status, is_done: isDone });
        if (isDone || status === "blocked" || round >= max_rounds) return report;
        handover = [`The last round's report:\n${cut(report, -MAX_HANDOVER_CHARACTERS) || "(none)"}`];
        if (complaint) handover.push(complaint);
      }
    },
  };
}
