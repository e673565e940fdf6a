import { once, setMaxListeners } from "node:events";
import { SandboxError, SetupError } from "../../sandbox/types.ts";
import { messageOf } from "../../support/errors.ts";
import type { AgentContext, AgentOutcome } from "../types.ts";
import { AgentLog } from "./log.ts";
import { runAgent } from "./loop.ts";
import { NoReply } from "./model.ts";

/** Runs the main agent, and says how it ended. */
export async function runBuiltin(context: AgentContext, run = runAgent): Promise<AgentOutcome> {
  const log = new AgentLog();
  const ended = new AbortController();
  // Whatever is still under way at the end, such as a subagent beside one that failed, stops with it.
  const signal = AbortSignal.any([context.signal, ended.signal]);
  setMaxListeners(0, signal);
  try {
    signal.throwIfAborted();
    // A user's plugin may not heed the signal.
    await Promise.race([run({ ...context, signal }, log, { task: context.task.instruction }), once(signal, "abort")]);
    context.sandbox.lost.throwIfAborted();
    return { log: log.toBuffer() };
  } catch (error) {
    if (error instanceof SandboxError) throw error;
    if (context.signal.aborted) return { log: log.toBuffer() };
    if (error instanceof NoReply) return { crash: error.message, log: log.toBuffer() };
    const setupFault = error instanceof SetupError ? error.message : `A plugin failed: ${messageOf(error)}`;
    return { setupFault, log: log.toBuffer() };
  } finally {
    ended.abort();
  }
}
