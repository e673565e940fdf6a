import type { Json } from "../../../../gateway/protocols/json.ts";
import { textOf, textParts } from "../../../../gateway/protocols/parts.ts";
import type { Conversation, Message } from "../../../../gateway/protocols/types.ts";
import type { Hook, HookEvent, HooksFile } from "../../../../profiles/plugins/hooks-file.ts";
import type { ConfigOf } from "../../../../profiles/plugins/index.ts";
import { hookFault, matches, SUBAGENT_TYPE } from "../../../../profiles/plugins/matcher.ts";
import type { Skill } from "../../../../profiles/types.ts";
import { SetupError } from "../../../../sandbox/types.ts";
import { ToolError } from "../../tool.ts";
import type { Agent, Hooks, ToolCall, ToolResult } from "../../types.ts";
import { withClaudeInput } from "../claude-call.ts";
import { perTrial } from "../per-trial.ts";
import { namesKnownNow, Subject } from "../rules.ts";
import type { Verdict } from "./command.ts";
import { HookedCall, responseText } from "./payloads.ts";
import { HookSession } from "./session.ts";

/** As in Claude Code: after this many blocks with no call between them, the agent may stop. */
const MAX_BLOCKED_STOPS = 8;

const sessionOf = perTrial<HookSession>();

/** A hook said `continue: false`. */
class Halted extends Error {}

/** The profile has replaced both paths with what they hold. */
type Config = Pick<ConfigOf<"hooks">, "written_for"> & { file: HooksFile; root?: Skill["files"] };

export async function hooks(agent: Agent, config: Config): Promise<Hooks> {
  const isCodex = (config.written_for ?? config.file.writtenFor) === "codex";
  const { workdir } = agent.sandbox;
  const isMain = agent.depth === 0;
  const session = sessionOf(agent, () => new HookSession(config.file.hooks));
  if (isMain) await HookSession.upload(agent, config.root ?? []);
  let sent: Message[] | undefined;
  let recorded = 0;
  let blockedStops = 0;
  let stop_hook_active = false;

  /** An event with no `name` ignores matchers. */
  const fire = (event: HookEvent, fields: Json, name?: string): Promise<Verdict> =>
    session.fire(agent, event, fields, ({ matcher }) => !name || matches(matcher, [name]));

  function fireFor(event: HookEvent, call: ToolCall, more: Json = {}): Promise<Verdict> {
    const [hooked, subject] = [new HookedCall(call, workdir, isCodex), new Subject(call, workdir)];
    const applies = (hook: Hook): boolean => hooked.isMatchedBy(hook.matcher) && (!hook.if || subject.touches(hook.if));
    return session.fire(agent, event, { ...hooked.fields, ...more }, applies);
  }

  async function opening(prompt: string): Promise<(string | undefined)[]> {
    if (!isMain) return [(await fire("SubagentStart", {}, SUBAGENT_TYPE)).context];
    const start = await fire("SessionStart", { source: "startup" }, "startup");
    const { block = session.halt, context } = await fire("UserPromptSubmit", { prompt });
    if (block) throw new SetupError(`A hook stopped the run before the model was asked: ${block}`);
    return [start.context, context];
  }

  async function after(call: ToolCall, result: ToolResult, duration_ms: number): Promise<[ToolResult, Verdict]> {
    const hooked = new HookedCall(call, workdir, isCodex);
    if (hooked.hasFailed(result)) {
      return [result, await fireFor("PostToolUseFailure", call, { error: result.text, duration_ms })];
    }
    const verdict = await fireFor("PostToolUse", call, { tool_response: hooked.response(result), duration_ms });
    const output = verdict.output ?? (call.name.startsWith("mcp__") ? verdict.mcpOutput : undefined);
    // Nothing of the old result is kept, since the hook may be there to hide it.
    return [output === undefined ? result : { text: responseText(output) }, verdict];
  }

  /** Compaction replaces the list of messages, and everything else adds to it. */
  async function noteCompaction({ messages }: Conversation): Promise<void> {
    const [, summary] = messages;
    const compact_summary = summary?.role === "user" ? textOf(summary.parts) : "";
    recorded = messages.length;
    await fire("PostCompact", { trigger: "auto", compact_summary }, "auto");
    const { context } = isMain ? await fire("SessionStart", { source: "compact" }, "compact") : {};
    messages.at(-1)?.parts.push(...textParts(context));
  }

  return {
    async aroundRun(task, next) {
      const fault = isMain && hookFault(config, ...namesKnownNow(agent));
      if (fault) throw new SetupError(fault);
      try {
        return await next([task, ...(await opening(task))].filter(Boolean).join("\n\n"));
      } catch (error) {
        if (!(error instanceof Halted)) throw error;
        agent.log("halted", { reason: session.halt });
        // `ralph` reads this.
        return `A hook ended the run: ${session.halt}\nSTATUS: blocked`;
      }
    },

    async aroundRequest(conversation, next) {
      const { messages } = conversation;
      // A new conversation, as in a round of `ralph`, has had no reply yet.
      const isNew = !sent || (messages !== sent && messages.length === 1);
      if (isNew) [recorded, blockedStops, stop_hook_active] = [0, 0, false];
      else if (messages !== sent) await noteCompaction(conversation);
      sent = messages;
      for (const message of messages.slice(recorded)) session.record(agent, message);
      recorded = messages.length;
      if (session.halt) throw new Halted();

      const answer = await next();
      if ("reply" in answer) {
        session.record(agent, { role: "assistant", parts: answer.reply.parts });
        recorded++;
      }
      return answer;
    },

    async aroundCall(asked, next) {
      blockedStops = 0;
      const before = session.halt ? {} : await fireFor("PreToolUse", asked);
      const refusal = before.block ?? session.halt;
      // results/failures/signals.ts knows a denial by these words.
      if (refusal) throw new ToolError(`${asked.name} was blocked by hook policy. ${refusal}`);
      if (before.input && new HookedCall(asked, workdir, isCodex).name === "apply_patch") {
        throw new SetupError("A hook rewrote a patch, and the built-in harness does not edit by patches.");
      }
      const call = before.input ? withClaudeInput(asked, before.input) : asked;
      const startedAt = performance.now();
      const own = await next(call);
      const [result, { block, context }] = await after(call, own, Math.round(performance.now() - startedAt));
      const remarks = [before.context, block, context].flatMap((it) => (it ? `From a hook: ${it}` : []));
      return remarks.length > 0 ? { ...result, note: [result.note ?? [], remarks].flat().join("\n\n") } : result;
    },

    async onStop(last_assistant_message) {
      const fields = { stop_hook_active, last_assistant_message };
      const verdict = await (isMain ? fire("Stop", fields) : fire("SubagentStop", fields, SUBAGENT_TYPE));
      const reason = [verdict.block, verdict.context].filter(Boolean).join("\n\n");
      if (!reason || session.halt || (!isCodex && ++blockedStops > MAX_BLOCKED_STOPS)) return undefined;
      stop_hook_active = true;
      return `From a hook: ${reason}`;
    },

    async close() {
      if (!isMain || agent.signal.aborted) return;
      await fire("SessionEnd", { reason: "other" }, "other");
      await session.settled();
    },
  };
}
