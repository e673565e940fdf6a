// Sorts a session's requests into conversations, finds the main one, and pairs tool calls with their results.
import { isDeepStrictEqual } from "node:util";
import { argumentsObject, partsOf, textOf } from "./protocols/parts.ts";
import type { Conversation, Part, ToolCallPart, ToolResultPart } from "./protocols/types.ts";

export interface Thread {
  /** From 1, in order of appearance. */
  number: number;
  hasTools: boolean;
  /** Set when the harness said that it is a subagent's, and so never the main one. */
  subagent: string | undefined;
  /** What tells its agent from another: the names of its tools, or else its system prompt. */
  agent: string;
  /** Its first user message. */
  opening: string;
  requests: number;
  /** Which of the session's requests were its first and its latest. */
  first: number;
  latest: number;
  size: number;
  /** The calls of its latest reply that have no result yet. */
  awaiting: Set<Call>;
  /** Its latest request was answered with calls. A compaction may have carried their results since. */
  isMidTurn: boolean;
  /** By call id, what its latest request held. */
  history: Map<string, Held>;
}

/** A result in a request, and the call that the request shows before it. */
interface Answer {
  result: ToolResultPart;
  echo: ToolCallPart | undefined;
}

/** How many results a request held under one id, and the call of the last. */
interface Held {
  count: number;
  echo: ToolCallPart | undefined;
}

export interface Call {
  part: ToolCallPart;
  request: number;
  thread: Thread;
  /** What its conversation already held under its id, since some providers use an id again. */
  earlier: Held | undefined;
}

export class Conversations {
  #threads: Thread[] = [];
  /** Of a task's earlier steps. */
  #earlier = { threads: 0, main: new Set<Thread>() };
  readonly #unanswered = new Set<Call>();
  readonly #onCall: (call: Call, result: ToolResultPart | undefined) => void;
  #requests = 0;

  /** `onCall` is told of each call once. */
  constructor(onCall: (call: Call, result: ToolResultPart | undefined) => void) {
    this.#onCall = onCall;
  }

  /** The conversation that a request belongs to. `isAside` is the harness's own word that it is not the agent's turn. */
  observe({ system, messages, tools }: Conversation, isAside: boolean, subagent?: string): Thread {
    const hasTools = tools.length > 0 && !isAside;
    const agent = hasTools ? tools.map(({ name }) => name).join() : system;
    const opening = textOf(messages.find(({ role }) => role === "user")?.parts ?? []);
    const parts: Part[] = [];
    // `flatMap` would take a tenth of all the gateway's time.
    for (const message of messages) for (const part of message.parts) parts.push(part);
    const results = answersIn(parts);

    const alike = this.#threads.filter((thread) => thread.hasTools === hasTools && thread.subagent === subagent);
    const isAnswered = ({ awaiting }: Thread) => [...awaiting].some(({ part }) => results.has(part.id));
    const sameStart = alike.filter((it) => it.opening === opening && (hasTools || it.agent === agent));
    const thread =
      sameStart.find(isAnswered) ??
      alike.find(isAnswered) ??
      sameStart.findLast((it) => it.agent === agent) ??
      sameStart.at(-1) ??
      this.#begin(hasTools, subagent);
    const size = system.length + opening.length;
    Object.assign(thread, { agent, opening, size, requests: thread.requests + 1, latest: ++this.#requests });
    thread.isMidTurn = false;
    thread.history = new Map();
    for (const [id, all] of results) thread.history.set(id, { count: all.length, echo: all.at(-1)?.echo });
    this.#pair(thread, parts, results);
    return thread;
  }

  /** Notes the calls of a reply that reached the harness. */
  answered(thread: Thread, request: number, parts: Part[]): void {
    const calls = partsOf(parts, "tool-call");
    for (const old of this.#unanswered) {
      if (old.thread === thread && calls.some(({ id }) => id === old.part.id)) this.#report(old, undefined);
    }
    thread.awaiting = new Set(calls.map((part) => ({ part, request, thread, earlier: thread.history.get(part.id) })));
    thread.isMidTurn = calls.length > 0;
    for (const call of thread.awaiting) this.#unanswered.add(call);
  }

  /**
   * The first conversation that offers tools, or the longest if none does. When the harness starts its agent afresh
   * and never returns to the old history, as after compaction, the new conversation is main as well.
   */
  main(): Set<Thread> {
    return new Set([...this.#earlier.main, ...this.#mainOfStep()]);
  }

  /** The agent starts afresh on a task's next step, however its last conversation ended. */
  restart(): void {
    this.#earlier = { threads: this.#earlier.threads + this.#threads.length, main: this.main() };
    this.#threads = [];
  }

  #mainOfStep(): Set<Thread> {
    const own = this.#threads.filter(({ subagent }) => subagent === undefined);
    let current =
      own.find(({ hasTools }) => hasTools) ?? own.toSorted((a, b) => b.requests - a.requests || b.size - a.size)[0];
    if (!current) return new Set();
    const { agent, hasTools } = current;
    const sameAgent = own.filter((thread) => thread.hasTools === hasTools && thread.agent === agent);
    if (!hasTools) return new Set(sameAgent);
    const main = new Set([current]);
    for (const thread of sameAgent) {
      if (thread.first <= current.latest || current.awaiting.size > 0) continue;
      main.add(thread);
      current = thread;
    }
    return main;
  }

  /** Reports the calls that never got a result. They stay awaited, since that tells how the attempt ended. */
  close(): void {
    for (const call of this.#unanswered) this.#onCall(call, undefined);
    this.#unanswered.clear();
  }

  #begin(hasTools: boolean, subagent: string | undefined): Thread {
    const [number, first] = [this.#earlier.threads + this.#threads.length + 1, this.#requests + 1];
    const blank = { agent: "", opening: "", requests: 0, latest: first, size: 0, isMidTurn: false };
    const thread = { ...blank, number, first, hasTools, subagent, awaiting: new Set<Call>(), history: new Map() };
    this.#threads.push(thread);
    return thread;
  }

  /** From the end, because some providers use an id again. Some harnesses rewrite ids, so a call is also known by sight. */
  #pair(thread: Thread, parts: Part[], results: Map<string, Answer[]>): void {
    const echoes = partsOf(parts, "tool-call").slice(-thread.awaiting.size);
    const paired: [Call, ToolResultPart][] = [];
    for (const call of [...this.#unanswered].reverse()) {
      let result = takeResult(call, results.get(call.part.id) ?? [], call.thread === thread);
      if (!result && thread.awaiting.has(call)) {
        const index = echoes.findLastIndex((echo) => isSameCall(echo, call.part));
        const id = index >= 0 ? echoes.splice(index, 1)[0]?.id : undefined;
        if (id !== undefined && id !== call.part.id) result = results.get(id)?.pop()?.result;
      }
      if (result) paired.push([call, result]);
    }
    for (const [call, result] of paired.reverse()) this.#report(call, result);
  }

  #report(call: Call, result: ToolResultPart | undefined): void {
    this.#unanswered.delete(call);
    call.thread.awaiting.delete(call);
    this.#onCall(call, result);
  }
}

function answersIn(parts: Part[]): Map<string, Answer[]> {
  const echoes = new Map<string, ToolCallPart>();
  const answers = new Map<string, Answer[]>();
  for (const part of parts) {
    if (part.type === "tool-call") echoes.set(part.id, part);
    if (part.type !== "tool-result") continue;
    const answer = { result: part, echo: echoes.get(part.callId) };
    if (!answers.get(part.callId)?.push(answer)) answers.set(part.callId, [answer]);
  }
  return answers;
}

/** Takes the last of the answers under the call's id, unless it is an earlier call's or another conversation's. */
function takeResult({ part, earlier }: Call, answers: Answer[], isOwnThread: boolean): ToolResultPart | undefined {
  const echo = answers.at(-1)?.echo;
  const isOld = echo && earlier?.echo && answers.length <= earlier.count && isSameCall(echo, earlier.echo);
  const isForeign = echo && !isOwnThread && !isSameCall(echo, part);
  return isOld || isForeign ? undefined : answers.pop()?.result;
}

function isSameCall(a: ToolCallPart, b: ToolCallPart): boolean {
  return a.name === b.name && isDeepStrictEqual(argumentsObject(a.arguments), argumentsObject(b.arguments));
}
