// The hooks of one trial: which of them an event reaches, and what they say together.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../../../../gateway/protocols/json.ts";
import type { Message } from "../../../../gateway/protocols/types.ts";
import { entriesAt } from "../../../../profiles/folder.ts";
import type { Hook, HookEvent } from "../../../../profiles/plugins/hooks-file.ts";
import { SUBAGENT_TYPE } from "../../../../profiles/plugins/matcher.ts";
import type { Skill } from "../../../../profiles/types.ts";
import { SetupError } from "../../../../sandbox/types.ts";
import { gist } from "../../../cli-harness.ts";
import { STATE } from "../../../places.ts";
import type { Agent } from "../../types.ts";
import { runHook, type Verdict } from "./command.ts";
import { transcriptLine } from "./payloads.ts";

const FOLDER = `${STATE}/hooks`;
const ROOT = `${FOLDER}/root`;
const DATA = `${FOLDER}/data`;

const ASYNC_GRACE_MS = 5_000;
const NOT_STARTED = [126, 127];

interface Speaker {
  id: string;
  unwritten: string[];
  written: Promise<unknown>;
}

export class HookSession {
  /** Set once a hook has ended the run. */
  halt: string | undefined;
  readonly #id = randomUUID();
  readonly #hooks: Set<Hook>;
  readonly #started = new Set<Hook>();
  readonly #speakers = new Map<Agent, Speaker>();
  readonly #background: Promise<unknown>[] = [];

  constructor(hooks: Hook[]) {
    this.#hooks = new Set(hooks);
  }

  static upload({ sandbox }: Agent, files: Skill["files"]): Promise<void> {
    return sandbox.upload([{ type: "directory", path: DATA, mode: 0o1777 }, ...entriesAt(ROOT, files)]);
  }

  /** Adds to the agent's transcript, which is written when a hook next runs. */
  record(agent: Agent, message: Message): void {
    this.#speaker(agent).unwritten.push(transcriptLine(message));
  }

  /** Runs the hooks that match side by side, each command once. */
  async fire(agent: Agent, event: HookEvent, fields: Json, applies: (hook: Hook) => boolean): Promise<Verdict> {
    const chosen = new Map<string, Hook>();
    for (const hook of this.#hooks) {
      if (hook.event !== event || !applies(hook)) continue;
      chosen.set(JSON.stringify([hook.command, hook.args]), hook);
      if (hook.once) this.#hooks.delete(hook);
    }
    if (chosen.size === 0) return {};

    const common = { ...(await this.#commonFields(agent)), hook_event_name: event };
    const env = {
      ...{ CLAUDE_PROJECT_DIR: agent.sandbox.workdir },
      ...{ CLAUDE_PLUGIN_ROOT: ROOT, PLUGIN_ROOT: ROOT, CLAUDE_PLUGIN_DATA: DATA, PLUGIN_DATA: DATA },
    };
    const awaited: Promise<Verdict>[] = [];
    for (const hook of chosen.values()) {
      const running = this.#run(agent, hook, { ...common, ...fields }, env);
      if (hook.async) this.#background.push(running.catch(() => {}));
      else awaited.push(running);
    }
    const verdicts = await Promise.all(awaited);
    const all = (key: "block" | "context" | "halt"): string | undefined =>
      verdicts.flatMap((it) => it[key] || []).join("\n\n") || undefined;
    const last = <Key extends keyof Verdict>(key: Key): Verdict[Key] =>
      verdicts.findLast((it) => it[key] != null)?.[key];
    this.halt ??= all("halt");
    return {
      block: all("block"),
      context: all("context"),
      input: last("input"),
      output: last("output"),
      mcpOutput: last("mcpOutput"),
    };
  }

  /** Gives the `async` hooks a moment. Those still running then end with the agent. */
  async settled(): Promise<void> {
    await Promise.race([Promise.all(this.#background), sleep(ASYNC_GRACE_MS, undefined, { ref: false })]);
  }

  /** A hook that the image cannot run at all would leave the trial under a label that is untrue. */
  async #run(agent: Agent, hook: Hook, input: Json, env: Record<string, string>): Promise<Verdict> {
    const { verdict, exitCode, stderr } = await runHook(agent, hook, input, env);
    if (NOT_STARTED.includes(exitCode) && !this.#started.has(hook)) {
      throw new SetupError(
        `The ${hook.event} hook "${hook.command}" cannot run in this sandbox: ${gist(Buffer.from(stderr), exitCode)}`,
      );
    }
    this.#started.add(hook);
    return verdict;
  }

  #speaker(agent: Agent): Speaker {
    const speaker = this.#speakers.get(agent) ?? { id: randomUUID(), unwritten: [], written: Promise.resolve() };
    this.#speakers.set(agent, speaker);
    return speaker;
  }

  async #commonFields(agent: Agent): Promise<Json> {
    const { sandbox, task, model, depth, signal } = agent;
    const speaker = this.#speaker(agent);
    const transcript_path = `${DATA}/${speaker.id}.jsonl`;
    if (speaker.unwritten.length > 0) {
      const options = { user: task.agent.user, stdin: Buffer.from(speaker.unwritten.splice(0).join("")), signal };
      speaker.written = speaker.written.then(() => sandbox.exec(`cat >>${transcript_path}`, options));
    }
    await speaker.written;
    return {
      ...{ session_id: this.#id, turn_id: this.#id, transcript_path, cwd: sandbox.workdir },
      ...{ model: model.name, permission_mode: "bypassPermissions" },
      ...(depth > 0 && { agent_id: speaker.id, agent_type: SUBAGENT_TYPE, agent_transcript_path: transcript_path }),
    };
  }
}
