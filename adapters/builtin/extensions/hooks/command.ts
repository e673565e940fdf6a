// Runs one hook's command in the sandbox, and reads its answer.
import * as z from "zod";
import { parseJson } from "../../../../gateway/protocols/json.ts";
import type { Hook } from "../../../../profiles/plugins/hooks-file.ts";
import { newMarker } from "../../../../sandbox/markers.ts";
import { quote } from "../../../../sandbox/quote.ts";
import { clip } from "../../tool.ts";
import type { Agent } from "../../types.ts";
import { execWithin } from "../../workspace.ts";

/** Claude Code's limit on what one hook adds to the context. */
const MAX_CHARACTERS = 10_000;
/** For these, output that is not JSON is context. */
const SPEAKS_PLAINLY = ["SessionStart", "UserPromptSubmit"];

const text = z.string().nullish();
const outputSchema = z.object({
  continue: z.boolean().nullish(),
  stopReason: text,
  decision: z.enum(["approve", "block"]).nullish(),
  reason: text,
  hookSpecificOutput: z
    .object({
      permissionDecision: z.enum(["allow", "deny", "ask", "defer"]).nullish(),
      permissionDecisionReason: text,
      additionalContext: text,
      updatedInput: z.record(z.string(), z.unknown()).nullish(),
      updatedToolOutput: z.unknown().optional(),
      updatedMCPToolOutput: z.unknown().optional(),
    })
    .nullish(),
});

export interface Verdict {
  /** Why it blocks what the event is about. */
  block?: string | undefined;
  /** Why it ends the whole run. */
  halt?: string | undefined;
  context?: string | undefined;
  input?: Record<string, unknown> | undefined;
  output?: unknown;
  mcpOutput?: unknown;
}

export async function runHook(
  agent: Agent,
  hook: Hook,
  input: object,
  env: Record<string, string>,
): Promise<{ verdict: Verdict; exitCode: number; stderr: string }> {
  const fill = (word: string): string => word.replace(/\$\{(\w+)\}/g, (whole, name) => env[name] ?? whole);
  const words = hook.args ? [hook.command, ...hook.args].map(fill) : ["bash", "-c", hook.command];
  // The sandbox gives one stream, so the errors are held back and follow a marker.
  const marker = newMarker();
  const script = `{ errors=$(${quote(...words)} 2>&1 >&3 3>&- | tail -c 40000; exit "\${PIPESTATUS[0]}"); } 3>&1
    code=$?; printf %s ${quote(marker)} "$errors"; exit $code`;

  const startedAt = performance.now();
  const stdin = Buffer.from(`${JSON.stringify(input)}\n`);
  const { exitCode, output, timedOut } = await execWithin(agent, hook.timeout, script, { stdin, env });
  const [stdout = "", stderr = ""] = output
    .toString()
    .split(marker)
    .map((it) => it.trim());
  const { failure, ...verdict } = timedOut
    ? { failure: `did not end within ${hook.timeout} seconds` }
    : verdictOf(hook, exitCode, stdout, stderr);

  const ms = Math.round(performance.now() - startedAt);
  const said = { stdout: clip(stdout, 2_000), stderr: clip(stderr, 2_000) };
  agent.log("hook", { name: hook.event, command: hook.command, exit_code: exitCode, ms, failure, ...said });
  const blocks = failure && hook.onFailure === "block" && !hook.event.endsWith("Stop");
  return { verdict: blocks ? { block: `The hook ${failure}.` } : verdict, exitCode, stderr };
}

function verdictOf({ event }: Hook, exitCode: number, stdout: string, stderr: string): Verdict & { failure?: string } {
  const isJson = stdout.startsWith("{") && stdout.endsWith("}");
  const output = isJson ? outputSchema.safeParse(parseJson(stdout)).data : undefined;
  if (!output && exitCode !== 2) {
    if (isJson) return { failure: "printed JSON that is not a hook's output" };
    if (exitCode !== 0) return { failure: `exited with code ${exitCode}` };
    return { context: SPEAKS_PLAINLY.includes(event) ? clip(stdout, MAX_CHARACTERS) : undefined };
  }

  const specific = output?.hookSpecificOutput ?? {};
  // Nobody is there to be asked.
  const denies = event === "PreToolUse" && (specific.permissionDecision ?? "allow") !== "allow";
  const blocks = denies || output?.decision === "block";
  const reason = (blocks && (specific.permissionDecisionReason || output?.reason)) || stderr || "It gave no reason.";
  return {
    block: blocks || exitCode === 2 ? clip(reason, MAX_CHARACTERS) : undefined,
    halt: output?.continue === false ? output.stopReason || "It gave no reason." : undefined,
    context: clip(specific.additionalContext ?? "", MAX_CHARACTERS),
    input: specific.updatedInput ?? undefined,
    output: specific.updatedToolOutput,
    mcpOutput: specific.updatedMCPToolOutput,
  };
}
