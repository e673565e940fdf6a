// A call as Claude Code would have made it, since hooks and permission rules are written in its terms.
import { posix } from "node:path";
import { type Json, lookUp, object } from "../../../gateway/protocols/json.ts";
import { CLAUDE_NAMES, EDITOR } from "../../../profiles/plugins/tool-names.ts";
import type { ToolCall } from "../types.ts";

const EDITOR_COMMANDS = { view: "Read", create: "Write", str_replace: "Edit", insert: "Edit" };
const EDITOR_ARGUMENTS = { path: "file_path", file_text: "content", old_str: "old_string", new_str: "new_string" };
const FROM_CLAUDE = Object.fromEntries(Object.entries(EDITOR_ARGUMENTS).map(([ours, theirs]) => [theirs, ours]));

/** `file_path` is absolute. */
export function asClaudeCall({ name, input }: ToolCall, workdir: string): { name: string; input: Json } {
  const { command, ...rest } = object(input);
  const call =
    name === EDITOR
      ? { name: lookUp(EDITOR_COMMANDS, command) ?? name, input: renamed(rest, EDITOR_ARGUMENTS) }
      : { name: lookUp(CLAUDE_NAMES, name) ?? name, input: { ...object(input) } };
  const { file_path } = call.input;
  if (call.name !== name && typeof file_path === "string") call.input.file_path = posix.resolve(workdir, file_path);
  return call;
}

/** The call, with an input that was written in Claude Code's terms. */
export function withClaudeInput(call: ToolCall, input: Json): ToolCall {
  if (call.name !== EDITOR) return { ...call, input };
  return { ...call, input: { ...renamed(input, FROM_CLAUDE), command: object(call.input).command } };
}

/** Where two arguments come to one name, the renamed one wins: it is the one that the tool reads. */
function renamed(input: Json, names: Record<string, string>): Json {
  const moved = Object.entries(names).flatMap(([from, to]) => (from in input ? [[to, input[from]]] : []));
  return Object.fromEntries([...Object.entries(input).filter(([name]) => !Object.hasOwn(names, name)), ...moved]);
}
