// The sandbox as the agent's user sees it.

import { quote } from "../../sandbox/quote.ts";
import type { ExecOptions, ExecResult } from "../../sandbox/types.ts";
import type { AgentContext } from "../types.ts";
import { shellText, ToolError } from "./tool.ts";

export const MAX_FILE_BYTES = 16 * 2 ** 20;
const TIMEOUT_SEC = 30;

export const pathText = shellText.refine((path) => path !== "" && path.length <= 4_096, "is not a valid path");

/** Sets `$path`, and fails unless it is a regular file: a pipe or a device would never end. */
export function regularFile(path: string): string {
  return `path=${quote(path)}; [[ -f $path ]] || { echo "there is no regular file at $path."; exit 1; }`;
}

/** What it takes to run something as the agent. */
export type Inside = Pick<AgentContext, "sandbox" | "task" | "signal">;

/** Runs a command as the agent's user. */
export async function execWithin(
  { sandbox, task, signal }: Inside,
  seconds: number,
  command: string,
  options: ExecOptions = {},
): Promise<ExecResult & { timedOut: boolean }> {
  const slow = new AbortController();
  const timer = setTimeout(() => slow.abort(), seconds * 1000);
  const result = await sandbox
    .exec(command, { ...options, user: task.agent.user, signal: AbortSignal.any([signal, slow.signal]) })
    .finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  return { ...result, timedOut: slow.signal.aborted };
}

/** A script's output. A failure, with what the script said, is the model's to read. */
export async function runScript(context: Inside, script: string, stdin?: Buffer): Promise<Buffer> {
  const options = { maxOutputBytes: MAX_FILE_BYTES, ...(stdin && { stdin }) };
  const { exitCode, output, truncated, timedOut } = await execWithin(context, TIMEOUT_SEC, script, options);
  if (timedOut) throw new ToolError(`it did not end within ${TIMEOUT_SEC} seconds.`);
  if (truncated) throw new ToolError("that is over 16 MiB. Use bash for it.");
  if (exitCode !== 0) throw new ToolError(output.toString().trim() || `it failed with exit code ${exitCode}.`);
  return output;
}

/** Edits work on bytes, held as Latin-1, so that the parts of a file that are not UTF-8 stay as they are. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export async function editFile(context: AgentContext, path: string, change: (bytes: string) => string): Promise<void> {
  const bytes = await runScript(context, `${regularFile(path)}; exec head -c ${MAX_FILE_BYTES + 1} <"$path"`);
  await runScript(context, `cat >${quote(path)}`, Buffer.from(change(bytes.toString("latin1")), "latin1"));
}

/** `whenPresent` is the error for a path that exists. Without it the file is replaced. */
export async function writeFile(
  context: AgentContext,
  path: string,
  text: string,
  whenPresent?: string,
): Promise<void> {
  const guard = whenPresent === undefined ? "" : `[[ -e $path ]] && { echo ${quote(whenPresent)}; exit 1; };`;
  const script = `path=${quote(path)}; ${guard} mkdir -p -- "\${path%/*}/" && cat >"$path"`;
  await runScript(context, script, Buffer.from(text));
}

/** `argument` is the model's name for `old`. */
export function replaceOnce(bytes: string, old: string, fresh: string, argument: string, path: string): string {
  if (old === "") throw new ToolError(`${argument} is empty.`);
  const lineAt = (offset: number): number => bytes.slice(0, offset).split("\n").length;
  const at = bytes.indexOf(old);
  if (at < 0) throw new ToolError(`${argument} does not occur in ${path}.`);
  const again = bytes.indexOf(old, at + 1);
  if (again >= 0) {
    const lines = `lines ${lineAt(at)} and ${lineAt(again)}`;
    throw new ToolError(`${argument} occurs more than once, first on ${lines}. Give more of it.`);
  }
  return bytes.slice(0, at) + fresh + bytes.slice(at + old.length);
}

export function numberLines(lines: string[], first: number): string {
  return lines.map((line, index) => `${String(first + index).padStart(6)}  ${line}`).join("\n");
}

/** Prints a file for `printedFiles`, if there is one at `$1`. */
export function printFile(maxBytes: number): string {
  return `show() { [[ -f $1 && -r $1 ]] || return 0; printf '%s\\0' "$1"; head -c ${maxBytes} <"$1" | tr -d '\\0'; printf '\\0'; }`;
}

export function printedFiles(output: Buffer): { path: string; text: string }[] {
  const fields = output.toString().split("\0");
  return Array.from({ length: fields.length >> 1 }, (_, index) => ({
    path: fields[2 * index] ?? "",
    text: (fields[2 * index + 1] ?? "").replaceAll("\r\n", "\n").trim(),
  }));
}
