import { randomUUID } from "node:crypto";
import { partsOf, textOf, textParts } from "../../gateway/protocols/parts.ts";
import type { Conversation, Message } from "../../gateway/protocols/types.ts";
import { type AgentContext, MINIMAL_PROMPT } from "../types.ts";
import { callTool, runCalls } from "./calls.ts";
import { loadPlugins } from "./load.ts";
import type { AgentLog } from "./log.ts";
import { ask, NoReply } from "./model.ts";
import { around } from "./onion.ts";
import type { Agent, Hooks, Tool } from "./types.ts";

export interface Assignment {
  task: string;
  depth?: number;
  /** What comes before the task, for a subagent that inherits a conversation. */
  history?: readonly Message[] | undefined;
  /** What comes after it, for a fork that goes on under another profile. */
  progress?: readonly Message[];
  /** Wraps the profile's plugins. */
  outermost?: Hooks;
}

/** One agent, from loading its plugins to its last words. It runs on the host, and its tools in the sandbox. */
export async function runAgent(context: AgentContext, log: AgentLog, assignment: Assignment): Promise<string> {
  const { task, depth = 0, history = [], outermost = {} } = assignment;
  const progress = [...(assignment.progress ?? [])];
  const { model, signal } = context;
  const side = depth > 0 ? randomUUID() : undefined;
  const plugins = [outermost];
  const conversation: Conversation = {
    ...{ system: "", messages: [], tools: [], providerTools: [], untranslatable: [] },
    settings: { model: model.name, stream: true, choices: 1 },
  };
  let innerCalls = 0;
  let opening: Message = { role: "user", parts: textParts(task) };
  const agent: Agent = {
    ...context,
    depth,
    get tools() {
      return [...new Map(plugins.flatMap(({ tools = [] }) => tools).map((tool) => [tool.name, tool])).values()];
    },
    get messages() {
      return conversation.messages;
    },
    get opening() {
      return opening;
    },
    call: (name, input, { id }) =>
      callTool(agent, plugins, agent.tools, { id: `${id}.${++innerCalls}`, name, input, parent: id }),
    ask: (aside) => ask(model, aside, signal, `${side ?? "main"}-aside`),
    delegate: (job, from) => runAgent(context, log, { task: job, depth: depth + 1, history: from }),
    log: (event, details) => log.add({ depth, event, ...details }),
  };

  /** Asks the model and runs its calls until it answers without one. Messages are only ever appended, so caches hit. */
  async function converse(job: string, offered: Tool[]): Promise<string> {
    const background = history.length > 0 ? [] : plugins.flatMap((plugin) => plugin.context || []);
    opening = { role: "user", parts: [job, ...background].flatMap(textParts) };
    conversation.messages = [...history, opening, ...progress.splice(0)];
    const request = around(plugins, "aroundRequest", () => ask(model, conversation, signal, side));
    for (;;) {
      const answer = await request(conversation);
      if ("fault" in answer) throw new NoReply(answer);
      const { parts, stop } = answer.reply;
      // The calls of a reply that was cut short may be cut short too.
      if (stop === "length") return textOf(parts);

      const calls = partsOf(parts, "tool-call");
      const next =
        calls.length > 0 ? await runCalls(agent, plugins, offered, calls) : await reasonToGoOn(textOf(parts));
      if (next.length === 0) return textOf(parts);
      // The reply goes back whole: thinking models refuse a history that lacks their reasoning.
      conversation.messages.push({ role: "assistant", parts }, { role: "user", parts: next });
    }
  }

  async function reasonToGoOn(lastWords: string): Promise<Message["parts"]> {
    for (const plugin of plugins) {
      const reason = await plugin.onStop?.(lastWords);
      if (reason) return textParts(reason);
    }
    return [];
  }

  try {
    for await (const plugin of loadPlugins(agent)) plugins.push(plugin);
    const offered = plugins.reduce((tools, plugin) => plugin.offer?.(tools) ?? tools, [...agent.tools]);
    const prompts = plugins.map(({ prompt }) => (typeof prompt === "function" ? prompt() : prompt));
    conversation.system = [MINIMAL_PROMPT, ...prompts, context.profile.instructions].filter(Boolean).join("\n\n");
    conversation.tools = offered.map(({ name, description, parameters }) => ({ name, description, parameters }));
    return await around(plugins, "aroundRun", (job) => converse(job, offered))(task);
  } finally {
    for (const plugin of plugins.toReversed()) await plugin.close?.();
  }
}
