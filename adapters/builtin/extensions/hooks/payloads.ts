// What a hook reads, in the shapes that Claude Code and Codex give it.
import { type Json, lookUp, object, string } from "../../../../gateway/protocols/json.ts";
import { argumentsObject, textOf } from "../../../../gateway/protocols/parts.ts";
import type { Message, Part } from "../../../../gateway/protocols/types.ts";
import { matches } from "../../../../profiles/plugins/hooks-file.ts";
import type { ToolCall, ToolResult } from "../../types.ts";
import { asClaudeCall } from "../tool-names.ts";

const ALIASES = { Agent: ["Task", "spawn_agent"] };

/** The call as a hook with this matcher expects it, or undefined when the matcher passes it over. */
export function toolFields(matcher: string, call: ToolCall, workdir: string): Json | undefined {
  const { name, input } = asClaudeCall(call, workdir);
  const fields = { tool_name: name, tool_input: input, tool_use_id: call.id };
  if (matches(matcher, [name, call.name, ...(lookUp(ALIASES, name) ?? [])])) return fields;
  const isPatch = (name === "Write" || name === "Edit") && matches(matcher, ["apply_patch"]);
  return isPatch
    ? { ...fields, tool_name: "apply_patch", tool_input: { ...input, command: patchOf(name, input) } }
    : undefined;
}

/** Codex changes files only by patches. */
function patchOf(name: string, { file_path, content, old_string, new_string }: Json): string {
  const marked = (sign: string, text: unknown): string[] =>
    string(text)
      ?.replace(/\n$/, "")
      .split("\n")
      .map((line) => sign + line) ?? [];
  const change =
    name === "Write"
      ? [`*** Add File: ${file_path}`, ...marked("+", content)]
      : [`*** Update File: ${file_path}`, "@@", ...marked("-", old_string), ...marked("+", new_string)];
  return ["*** Begin Patch", ...change, "*** End Patch"].join("\n");
}

export function toolResponse(call: ToolCall, { text, value = text }: ToolResult, workdir: string): unknown {
  const { name, input } = asClaudeCall(call, workdir);
  if (name === "Bash") return { stdout: text, stderr: "", interrupted: false };
  return name === "Write" || name === "Edit" ? { filePath: input.file_path } : value;
}

/** The text of a response that a hook gave in place of the tool's. */
export function responseText(response: unknown): string {
  const { stdout, stderr } = object(response);
  if (typeof stdout === "string") return [stdout, string(stderr)].filter(Boolean).join("\n");
  return string(response) ?? JSON.stringify(response);
}

/** A line of Claude Code's transcript. */
export function transcriptLine({ role, parts }: Message): string {
  const block = (part: Part): object[] => {
    if (part.type === "text") return [{ type: "text", text: part.text }];
    if (part.type === "tool-call") {
      return [{ type: "tool_use", id: part.id, name: part.name, input: argumentsObject(part.arguments) }];
    }
    if (part.type !== "tool-result") return [];
    return [{ type: "tool_result", tool_use_id: part.callId, content: textOf(part.content), is_error: part.isError }];
  };
  return `${JSON.stringify({ type: role, message: { role, content: parts.flatMap(block) } })}\n`;
}
