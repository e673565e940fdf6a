import type { Change } from "../../results/changes.ts";
import { quote } from "../../sandbox/quote.ts";
import type { FileEntry, Sandbox } from "../../sandbox/types.ts";

/** Makes the changes again, in a fresh sandbox. A caller checks the result with `captureChanges`. */
export async function restoreChanges(sandbox: Sandbox, files: Change[]): Promise<void> {
  const parentsFirst = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const left = parentsFirst.filter(({ change }) => change !== "deleted");
  await runLines(sandbox, parentsFirst.filter(({ change }) => change !== "added").map(clearing));
  await sandbox.upload(left.map(entryOf));
  await runLines(sandbox, left.toReversed().map(settling));
}

/** Nothing may be written through a link that the agent replaced. */
function clearing({ path, type }: Change): string {
  const test = type === "file" ? "-f" : type === "directory" ? "-d" : "-z";
  return `p=${quote(path)}; [[ ${test} $p && ! -L $p ]] || rm -rf -- "$p"`;
}

function entryOf({ path, type, mode = 0, target = "", after = Buffer.alloc(0) }: Change): FileEntry {
  if (type === "link") return { type, path, target };
  return type === "directory" ? { type, path, mode } : { type: "file", path, mode, content: after };
}

/** A change of owner clears the set-id bits, so the mode comes after it. Build tools go by the times. */
function settling({ path, type, change, mode = 0, uid, gid, mtime }: Change): string {
  const owner = `chown -h ${quote(`${uid}:${gid}`)} -- "$p"; ${type === "link" ? "" : `chmod ${quote(`00${mode.toString(8)}`)} -- "$p"; `}`;
  const isAsUploaded = change === "added" && uid === 0 && gid === 0;
  return `p=${quote(path)}; ${isAsUploaded ? "" : owner}touch -h -d ${quote(`@${mtime}`)} -- "$p"`;
}

async function runLines(sandbox: Sandbox, lines: string[]): Promise<void> {
  if (lines.length > 0) await sandbox.exec(". /dev/stdin", { user: "0", stdin: Buffer.from(lines.join("\n")) });
}
