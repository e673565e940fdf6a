import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { withContent } from "../sandbox/context.ts";
import type { ContextEntry, FileEntry } from "../sandbox/types.ts";
import type { TreeEntry } from "./tree.ts";
import type { Step } from "./types.ts";

export const ENTRY_SCRIPTS = { tests: "test.sh", solution: "solve.sh", workdir: "setup.sh" } as const;

/** A step's tests or its solution, ready to upload to `targetDir` and to run as any user. */
export function readTaskFiles(step: Step, folder: "tests" | "solution", targetDir: string): FileEntry[] {
  const files = (folder === "tests" ? step.verifier : step.solution)?.files ?? [];
  return [{ type: "directory", path: targetDir, mode: 0o755 }, ...placedIn(targetDir, files)];
}

export function placedIn(dir: string, files: ContextEntry[]): FileEntry[] {
  return files.map((entry) => withContent({ ...entry, path: posix.join(dir, entry.path) }));
}

/** Tests or a solution. */
export function portableFiles(tree: TreeEntry[]): ContextEntry[] {
  return tree.map((entry) => portable(entry, true));
}

/**
 * Files that the agent works on. A broken script there can be the very thing that it has to mend, so scripts are
 * cleaned only when the task's own file among them shows that the whole folder was saved that way.
 */
export function contextOf(tree: TreeEntry[], ownFile = "Dockerfile"): ContextEntry[] {
  const own = tree.find(({ path, type }) => path === ownFile && type === "file");
  const saved = own && readFileSync(own.source);
  const cleansScripts = saved !== undefined && !asSavedOnLinux(saved).equals(saved);
  return tree.map((entry) => portable(entry, cleansScripts));
}

/** With the modes that git keeps, so that a task is the same under any umask. */
function portable(entry: TreeEntry, cleansScripts: boolean): ContextEntry {
  const { path } = entry;
  if (entry.type === "link") return { type: "link", path, target: entry.target };
  if (entry.type === "directory") return { type: "directory", path, mode: 0o755 };
  const read = (): Buffer => {
    const saved = readFileSync(entry.source);
    return cleansScripts && isScript(path, saved) ? asSavedOnLinux(saved) : saved;
  };
  return { type: "file", path, mode: entry.executable ? 0o755 : 0o644, read };
}

// Latin-1 maps bytes to characters one to one, so text in any encoding survives the round trip.
const BOM = /^\xef\xbb\xbf/;

function isScript(path: string, content: Buffer): boolean {
  const hasShebang = content.toString("latin1", 0, 5).replace(BOM, "").startsWith("#!");
  return (hasShebang || /\.(ba)?sh$/.test(path)) && !content.includes(0);
}

/** A carriage return in a script whose first line ends without one is meant, as in a here-document, and stays. */
export function asSavedOnLinux(script: Buffer): Buffer {
  const text = script.toString("latin1").replace(BOM, "");
  return Buffer.from(/^[^\n]*\r\n/.test(text) ? text.replaceAll("\r\n", "\n") : text, "latin1");
}
