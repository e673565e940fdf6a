import pLimit from "p-limit";
import * as z from "zod";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { Shell, type ShellResult } from "../shell.ts";
import { clip, defineTool, shellText } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";

const schema = z.object({ command: shellText.describe("The bash command.") });

export function persistentBash({ sandbox, task, signal }: Agent, { timeout_sec }: ConfigOf<"persistent-bash">): Hooks {
  const shell = new Shell(sandbox, task.agent.user);
  const description = [
    "Runs a command in bash. The directory, variables and background jobs carry over from call to call.",
    "Output and errors come back together, cut after 16000 characters. There is no input.",
    `A command is killed after ${timeout_sec} seconds, so put servers and long jobs in the background with &.`,
  ].join(" ");

  function footer({ exitCode, reset }: ShellResult): string {
    const fresh = `The next command gets a new shell in ${sandbox.workdir}.`;
    if (reset === "timeout") return `[killed after ${timeout_sec} seconds] ${fresh}`;
    if (reset === "exit") return `[shell exited: code ${exitCode}] ${fresh}`;
    return exitCode === 0 ? "" : `[exit code: ${exitCode}]`;
  }

  // A program in code mode can make several calls at once, and there is one shell.
  const inTurn = pLimit(1);
  const bash = defineTool("bash", description, schema, async ({ command }) => {
    const result = await inTurn(() => shell.run(command, timeout_sec * 1000, signal));
    const shown = (output: string): string => [output, footer(result)].filter(Boolean).join("\n") || "(no output)";
    const output = result.output.replace(/\n$/, "");
    return { text: shown(clip(output)), whole: shown(output) };
  });
  return { tools: [bash], close: () => shell.close(signal) };
}
