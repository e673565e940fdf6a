// What a hook reads, in the shapes that Claude Code and Codex give it.
import { type Json, lookUp, object, string, strings } from "../../../../gateway/protocols/json.ts";
import { argumentsObject, textOf } from "../../../../gateway/protocols/parts.ts";
import type { Message, Part } from "../../../../gateway/protocols/types.ts";
import { matches } from "../../../../profiles/plugins/matcher.ts";
import type { ToolCall, ToolResult } from "../../types.ts";
import { asClaudeCall } from "../claude-call.ts";

const CODEX_NAMES = { Write: "apply_patch", Edit: "apply_patch", Agent: "spawn_agent" };
/** The other names by which a matcher finds a tool. */
const ALIASES = { Agent: ["Task"], spawn_agent: ["Agent"], apply_patch: ["Write", "Edit"] };
/** How both `bash` tools end the result of a command that failed. */
const FAILED = /^\[(exit code: \d+|killed after [\d.]+ seconds|shell exited: code [1-9]\d*)\]/;

/** A call as the harness that the hooks were written for would have made it. */
export class HookedCall {
  readonly name: string;
  readonly #input: Json;
  readonly #call: ToolCall;
  readonly #isCodex: boolean;

  constructor(call: ToolCall, workdir: string, isCodex: boolean) {
    const { name, input } = asClaudeCall(call, workdir);
    this.name = (isCodex && lookUp(CODEX_NAMES, name)) || name;
    this.#input = this.name === "apply_patch" ? { command: patchOf(name, input) } : input;
    this.#call = call;
    this.#isCodex = isCodex;
  }

  get fields(): Json {
    return { tool_name: this.name, tool_input: this.#input, tool_use_id: this.#call.id };
  }

  isMatchedBy(matcher: string): boolean {
    return matches(matcher, [this.name, this.#call.name, ...(lookUp(ALIASES, this.name) ?? [])]);
  }

  /** To Claude Code a command that exits with an error is a call that failed, and to Codex it is not. */
  hasFailed({ text, isError = false }: ToolResult): boolean {
    return isError || (!this.#isCodex && this.name === "Bash" && FAILED.test(text.slice(text.lastIndexOf("\n") + 1)));
  }

  response({ text, value = text }: ToolResult): unknown {
    const { file_path: filePath } = this.#input;
    if (this.#isCodex) return text;
    if (this.name === "Bash") return { stdout: text, stderr: "", interrupted: false };
    if (this.name === "Read")
      return { type: "text", file: { filePath, content: strings(object(value).lines)?.join("\n") ?? text } };
    return this.name === "Write" || this.name === "Edit" ? { filePath } : value;
  }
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

/** The text of a response that a hook gave in place of the tool's. */
export function responseText(response: unknown): string {
  const { stdout, stderr, file } = object(response);
  if (typeof stdout === "string") return [stdout, string(stderr)].filter(Boolean).join("\n");
  return string(response) ?? string(object(file).content) ?? JSON.stringify(response);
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
