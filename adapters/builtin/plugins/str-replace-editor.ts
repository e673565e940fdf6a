import { posix } from "node:path";
import * as z from "zod";
import { quote } from "../../../sandbox/quote.ts";
import { clip, defineTool, ToolError } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";
import {
  asBytes,
  editFile,
  MAX_FILE_BYTES,
  numberLines,
  pathText,
  replaceOnce,
  runScript,
  writeFile,
} from "../workspace.ts";

const DESCRIPTION = [
  "Views, creates and edits files. `view` numbers a file's lines, or lists a folder two levels deep.",
  "`create` writes a file that does not exist yet. `str_replace` replaces text that occurs exactly once.",
  "`insert` adds lines after a given line.",
].join(" ");

const schema = z.object({
  command: z.enum(["view", "create", "str_replace", "insert"]),
  path: pathText.describe("An absolute path."),
  file_text: z.string().optional().describe("For `create`: the whole content."),
  old_str: z.string().optional().describe("For `str_replace`: the exact text to find, white space included."),
  new_str: z.string().optional().describe("For `str_replace` and `insert`: the new text. Left out, it deletes."),
  insert_line: z.int().optional().describe("For `insert`: the line to insert after; 0 is the top."),
  view_range: z.array(z.int()).optional().describe("For `view`: the first and last line, from 1; -1 is the end."),
});
type Input = z.output<typeof schema>;

export function strReplaceEditor(agent: Agent): Hooks {
  async function run(input: Input): Promise<string> {
    const { command, path } = input;
    if (!posix.isAbsolute(path)) throw new ToolError(`${path} is not an absolute path.`);
    if (command === "view") {
      const output = (await runScript(agent, `path=${quote(path)}; ${VIEW}`)).toString();
      return clip(output.startsWith("d") ? output : numbered(output.slice(1), input));
    }
    if (command === "create") {
      await writeFile(agent, path, required(input, "file_text"), `${path} already exists.`);
      return `Created ${path}.`;
    }
    await editFile(agent, path, (bytes) =>
      command === "insert"
        ? inserted(bytes, input)
        : replaceOnce(bytes, asBytes(required(input, "old_str")), asBytes(input.new_str ?? ""), "old_str", path),
    );
    return `Edited ${path}.`;
  }
  return { tools: [defineTool("str_replace_editor", DESCRIPTION, schema, run)] };
}

/** Prints `f` and a file, or a folder's listing, which starts with `d`. */
const VIEW = `
  [[ -f $path ]] && { printf f; exec head -c ${MAX_FILE_BYTES} "$path"; }
  [[ -d $path ]] || { echo "there is no regular file at $path."; exit 1; }
  shopt -s nullglob
  list() {
    local entry
    for entry in "\${1%/}"/*; do
      [[ $entry == */node_modules || $entry == */__pycache__ ]] && continue
      [[ -d $entry ]] || { printf 'f\\t%s\\n' "$entry"; continue; }
      printf 'd\\t%s\\n' "$entry"
      [[ $2 ]] || list "$entry" last
    done
  }
  printf 'd\\t%s\\n' "$path"; list "$path"; exit 0`;

function required<Name extends keyof Input>(input: Input, name: Name): NonNullable<Input[Name]> {
  const value = input[name];
  if (value === undefined) throw new ToolError(`${input.command} needs ${name}.`);
  return value;
}

function numbered(text: string, { path, view_range: range = [1, -1] }: Input): string {
  const lines = text.split("\n");
  const [first = 0, end = 0] = range;
  const last = end === -1 ? lines.length : end;
  if (range.length !== 2 || first < 1 || last < first || last > lines.length) {
    throw new ToolError(`view_range must be a first and a last line between 1 and ${lines.length}.`);
  }
  return `${path} has ${lines.length} lines:\n${numberLines(lines.slice(first - 1, last), first)}`;
}

function inserted(bytes: string, input: Input): string {
  const lines = bytes.split("\n");
  const after = required(input, "insert_line");
  if (after < 0 || after > lines.length) throw new ToolError(`insert_line must be between 0 and ${lines.length}.`);
  return lines.toSpliced(after, 0, asBytes(required(input, "new_str"))).join("\n");
}
