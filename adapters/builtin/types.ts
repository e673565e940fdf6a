// All that a plugin of the built-in harness sees. Plugins run in the runner; what they do for the model, in the sandbox.
import type { Conversation, Message, Reply } from "../../gateway/protocols/types.ts";
import type { AgentContext } from "../types.ts";

/** Called once for each agent, the main one and every subagent, in the profile's order. */
export type Plugin<Config = Record<string, unknown>> = (agent: Agent, config: Config) => Hooks | Promise<Hooks>;

/** In the `around` hooks, an earlier plugin wraps a later one. */
export interface Hooks {
  /** A part of the system prompt. A function is called once, when every plugin has brought its tools. */
  prompt?: string | (() => string);
  /** Follows the task, in the first user message. */
  context?: string;
  /** Each replaces an earlier plugin's tool of the same name. */
  tools?: Tool[];
  /** Chooses what the model is shown, and so what it may call. `Agent.call` still reaches every tool. */
  offer?(tools: Tool[]): Tool[];
  /** Around every tool call, a program's inner calls included. */
  aroundCall?(call: ToolCall, next: (call: ToolCall) => Promise<ToolResult>): Promise<ToolResult>;
  /** Around each of the agent's own model requests. It may rewrite `conversation.messages`. */
  aroundRequest?(conversation: Conversation, next: () => Promise<Answer>): Promise<Answer>;
  /** Around the whole job. Each `next` is a new conversation, and gives its last words. */
  aroundRun?(task: string, next: (task: string) => Promise<string>): Promise<string>;
  /** The model has answered without a call. Text that this returns is sent to it, and it goes on. */
  onStop?(lastWords: string): Promise<string | undefined> | string | undefined;
  close?(): Promise<void> | void;
}

export interface Agent extends AgentContext {
  /** 0 for the main agent, 1 for its subagents, and so on. */
  readonly depth: number;
  /** Every plugin's tools. Complete once all have loaded. */
  readonly tools: readonly Tool[];
  /** The conversation so far. */
  readonly messages: readonly Message[];
  /** The one of them that gave it its job: the first, unless it inherited a history. */
  readonly opening: Message;
  /** Calls a tool for the model's own call `parent`, through every `aroundCall` and into the log. */
  call(name: string, input: unknown, parent: ToolCall): Promise<ToolResult>;
  /** A request outside the agent's conversation, metered like any other. */
  ask(conversation: Conversation): Promise<Answer>;
  /** Runs a new agent, one level deeper and with the same plugins, and gives its last words. */
  delegate(task: string, history?: readonly Message[]): Promise<string>;
  /** Adds a line to `agent.log`. */
  log(event: string, details?: object): void;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema of the input. */
  parameters: Record<string, unknown>;
  /** The TypeScript type of a result's `value`, for code mode. Default: `string`. */
  returns?: string;
  /** Its calls may overlap with neighbouring calls of such tools. */
  concurrent?: boolean;
  /** What it throws goes back to the model as an error, and the loop goes on. */
  run(input: unknown, call: ToolCall): Promise<string | ToolResult> | string | ToolResult;
}

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
  /** The id of the model's call that this one serves. Unset for the model's own. */
  parent?: string;
}

export interface ToolResult {
  /** What the model reads. */
  text: string;
  /** The uncut text, where `text` is a part of it. */
  whole?: string;
  /** A remark of the harness's that follows `text`, and that no limit cuts. */
  note?: string;
  /** What a program gets in code mode. Default: `text`. */
  value?: unknown;
  isError?: boolean;
}

export type Answer = { reply: Reply } | { fault: string; isOverflow?: boolean | undefined };
