// A harness joins the conformance suite with rows/NAME.ts, whose default export is a `Row`.
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { loadHarness } from "../../adapters/own/load.ts";
import type { Conversation } from "../../gateway/protocols/types.ts";
import type { Step, Turn } from "../../gateway/scripted/index.ts";

export interface Row {
  /** The reply that makes the harness run a shell command and wait for it. */
  shell(command: string, conversation: Conversation): Turn;
  /** The reply that makes it end. Default: plain text. */
  finish?: Turn;
  /** Its commands are in the reply's text, so the wire has no tool calls. */
  textCommands?: boolean;
  /** The reply to a request beside the agent's conversation, such as for a title, or undefined for any other. */
  aside?(conversation: Conversation): Turn | undefined;
  /** The reply that calls the tool `lookup` of an MCP server, where that is not among the request's own tools. */
  lookup?(server: string, conversation: Conversation): Turn;
  /** The reply that must come before those. */
  findLookups?(servers: string[]): Turn;
  /** A `config` or `args` of its own that changes the request, and text that the request then holds. */
  native?: { options: object; shows: string };
  /** Patterns for what it leaves in the work directory, which its page of the manual names too. */
  leaves?: string[];
  /** Long enough for it to start and take a turn on a busy machine. Default: 8. */
  timeoutSec?: number;
  /** For a harness from a file: its path, and the shipped harness whose install has all that it downloads. */
  own?: { file: string; installedWith: string };
  /** Overrides for `runTask`, such as `harnesses`, `files` or `model`. */
  options?: object;
  /** What the harness itself rules out, each with the reason, which its page of the manual gives too. */
  cannot?: Partial<Record<"hideInstruction" | "keepServers" | "seeOutput" | "surviveKillByName", string>>;
}

export const calls = (name: string, input: object): Turn => ({ toolCalls: [{ name, arguments: input }] });

export async function loadRows() {
  const files = readdirSync(new URL("rows", import.meta.url));
  return Promise.all(
    files.map(async (file) => {
      const name = file.replace(/\.ts$/, "");
      const row: Row = (await import(`./rows/${name}.ts`)).default;
      const spec = row.own ? resolve(row.own.file) : name;
      return { ...row, name, spec, adapter: loadHarness(spec, ".").adapter };
    }),
  );
}

/**
 * A script that takes the steps in order and then finishes. A string is a shell command. A step that is a fault
 * repeats for as long as the harness retries, because a failed turn adds nothing to the conversation.
 */
export function playing(
  row: Pick<Row, "shell" | "finish" | "aside" | "cannot">,
  ...steps: (string | Step | ((conversation: Conversation) => Step))[]
) {
  // Some prompts come with example replies.
  let examples: number | undefined;
  return (conversation: Conversation): Step => {
    const aside = row.aside?.(conversation);
    if (aside) return aside;
    const replies = conversation.messages.filter(({ role }) => role === "assistant").length;
    examples ??= replies;
    const last = steps.at(-1);
    const isFault = typeof last === "object" && ("status" in last || last.fault);
    // Such a harness asks for one reply alone.
    if (row.cannot?.seeOutput) {
      return isFault ? last : row.shell(steps.filter((step) => typeof step === "string").join("\n"), conversation);
    }
    const step = steps[replies - examples] ?? (isFault ? last : (row.finish ?? { text: "Done." }));
    if (typeof step === "function") return step(conversation);
    return typeof step === "string" ? { reasoning: "One command will do.", ...row.shell(step, conversation) } : step;
  };
}
