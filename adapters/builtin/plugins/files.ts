import { posix } from "node:path";
import * as z from "zod";
import { string } from "../../../gateway/protocols/json.ts";
import { argumentsObject, partsOf } from "../../../gateway/protocols/parts.ts";
import type { Message } from "../../../gateway/protocols/types.ts";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { cut, defineTool, ToolError } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";
import {
  asBytes,
  editFile,
  numberLines,
  pathText,
  regularFile,
  replaceOnce,
  runScript,
  writeFile,
} from "../workspace.ts";

const MAX_LINES = 2_000;
const MAX_LINE_CHARACTERS = 2_000;
const MAX_READ_BYTES = 50 * 1024;
const SHOWING = ["read", "write", "str_replace_editor"];

const file_path = pathText.describe("Absolute, or relative to the work directory.");
const readSchema = z.object({
  file_path,
  offset: z.int().min(1).default(1).describe("The first line, from 1."),
  limit: z.int().min(1).default(MAX_LINES).describe("How many lines."),
});
const writeSchema = z.object({ file_path, content: z.string() });
const editSchema = z.object({
  file_path,
  old_string: z.string().describe("The exact text, white space included and line numbers left out."),
  new_string: z.string(),
  replace_all: z.boolean().default(false).describe("Without this, old_string must occur once."),
});

export function files(agent: Agent, { read_before_change }: ConfigOf<"files">): Hooks {
  const seen = new Set<string>();
  const resolve = (path: string): string => posix.resolve(agent.sandbox.workdir, path);
  const objection = (path: string): string | undefined =>
    read_before_change && !seen.has(path) && !pathsShown(agent.messages).map(resolve).includes(path)
      ? `read ${path} before you change it.`
      : undefined;
  const rule = read_before_change ? " A file that exists must have been read first." : "";

  const read = defineTool(
    "read",
    `Shows a text file with line numbers: at most ${MAX_LINES} lines and 50 KiB a call.`,
    readSchema,
    async ({ file_path, offset, limit }) => {
      const path = resolve(file_path);
      const { lines, hasMore } = await readLines(agent, path, offset, Math.min(limit, MAX_LINES));
      seen.add(path);
      const footer = hasMore ? `\n[The file goes on. Read on from offset ${offset + lines.length}.]` : "";
      const nothing = offset === 1 ? "(empty file)" : `(the file has fewer than ${offset} lines)`;
      return { text: lines.length > 0 ? numberLines(lines, offset) + footer : nothing, value: { lines, hasMore } };
    },
    { concurrent: true, returns: "{ lines: string[]; hasMore: boolean }" },
  );

  const write = defineTool("write", `Writes a whole file, making its folders.${rule}`, writeSchema, async (input) => {
    const path = resolve(input.file_path);
    await writeFile(agent, path, input.content, objection(path));
    seen.add(path);
    return `Wrote ${path}.`;
  });

  const edit = defineTool("edit", `Replaces text in a file.${rule}`, editSchema, async (input) => {
    const path = resolve(input.file_path);
    await editFile(agent, path, (bytes) => {
      const reason = objection(path);
      if (reason) throw new ToolError(reason);
      // `read` shows no carriage returns, so the model cannot know to write them.
      const isCrlf = bytes.includes("\r\n") && !/(?<!\r)\n/.test(bytes);
      const inFile = (text: string): string => asBytes(isCrlf ? text.replace(/\r?\n/g, "\r\n") : text);
      const [old, fresh] = [inFile(input.old_string), inFile(input.new_string)];
      if (input.replace_all && old !== "" && bytes.includes(old)) return bytes.split(old).join(fresh);
      return replaceOnce(bytes, old, fresh, "old_string", path);
    });
    return `Edited ${path}.`;
  });
  return { tools: [read, write, edit] };
}

/** The files that a conversation has read or written. A fork inherits one that this plugin had no part in. */
function pathsShown(messages: readonly Message[]): string[] {
  return messages.flatMap(({ parts }, index) => {
    const results = partsOf(messages[index + 1]?.parts ?? [], "tool-result");
    return partsOf(parts, "tool-call").flatMap(({ id, name, arguments: json }) => {
      if (!SHOWING.includes(name) || !results.some(({ callId, isError }) => callId === id && !isError)) return [];
      const { file_path, path } = argumentsObject(json);
      return string(file_path ?? path) ?? [];
    });
  });
}

async function readLines(
  agent: Agent,
  path: string,
  offset: number,
  limit: number,
): Promise<{ lines: string[]; hasMore: boolean }> {
  const widest = 4 * (MAX_LINE_CHARACTERS + 1);
  const script = `tail -n +${offset} <"$path" | cut -b 1-${widest} | head -n ${limit + 1}`;
  const output = await runScript(agent, `${regularFile(path)}; : <"$path" && ${script}`);
  if (output.includes(0)) throw new ToolError(`${path} is not text. Use bash for it.`);
  const found = output.toString().split(/\r?\n/).slice(0, -1);
  const lines: string[] = [];
  let room = MAX_READ_BYTES;
  for (const whole of found.slice(0, limit)) {
    const line = whole.length > MAX_LINE_CHARACTERS ? `${cut(whole, 0, MAX_LINE_CHARACTERS)} [line cut]` : whole;
    room -= Buffer.byteLength(numberLines([line], offset)) + 1;
    if (room < 0) break;
    lines.push(line);
  }
  return { lines, hasMore: lines.length < found.length };
}
