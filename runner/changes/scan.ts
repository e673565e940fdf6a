// Lists and reads a sandbox's files, with nothing but GNU find and tar.
import { posix } from "node:path";
import { Parser } from "tar/parse";
import { PLACES } from "../../adapters/cli-harness.ts";
import type { Change } from "../../results/changes.ts";
import { quote } from "../../sandbox/quote.ts";
import type { ExecResult, Sandbox } from "../../sandbox/types.ts";

/** Its ctime is when the agent began, by the sandbox's own clock. */
export const START_MARK = "/dev/.started";
/** Docker makes it with the container. */
export const CREATION_MARK = "/.dockerenv";

export const HARNESS_STATE = posix.dirname(PLACES.home);
const NOT_THE_AGENTS = ["/proc", "/sys", "/dev", "/tests", "/solution", "/logs/verifier", "/logs/agent", HARNESS_STATE];
const MAX_OUTPUT_BYTES = 128 * 2 ** 20;
const MAX_ARGUMENT_BYTES = 8_192;
const TIMEOUT_MS = 120_000;
const SMALL_FILE_KIB = 128;
const SMALL_FILES_BYTES = 4 * 2 ** 20;

/** Sets `scan` to find's arguments for every writable file system. */
const SCAN = `
  exec 2>/dev/null
  roots=(/ /dev/shm) skip=(${NOT_THE_AGENTS.map((path) => `-path ${path}`).join(" -o ")})
  while read -r _ point _ options _; do
    printf -v point %b "\${point//\\\\/\\\\0}"
    [[ $point/ == @(//|/proc/*|/sys/*|/dev/*) ]] && continue
    if [[ $options == rw* ]]; then roots+=("$point"); else skip+=(-o -path "$point"); fi
  done </proc/self/mounts
  scan=("\${roots[@]}" -xdev -ignore_readdir_race '(' "\${skip[@]}" ')' -prune -o)`;

/** An overlay copies every folder above a changed file up, so a folder older than the container holds no change. */
const LIST = `${SCAN}
  for process in /proc/[1-9]*; do
    last=; while IFS= read -r -d '' word; do last=$word; done <"$process/cmdline"
    [[ $process != /proc/$$ && $last && $last != ?(sleep )infinity ]] && read -r name <"$process/comm" || continue
    read -r -d '' limits <"$process/limits"
    [[ $name == @(harnessgrid|dd) && ! $limits =~ "Max file locks"\\ +[0-9]{1,6}\\  ]] || printf '%s ' "$name"
  done
  printf '\\0'
  [[ -e ${CREATION_MARK} ]] && untouched=(-type d ! -cnewer ${CREATION_MARK} -fstype overlay -prune)
  exec find ${START_MARK} "\${scan[@]}" -printf '%y %m %U %G %s %T@ %C@\\0%p\\0%l\\0' "\${untouched[@]}"`;

const NAMES = `${SCAN}
  exec find "\${scan[@]}" -type d -printf 'd%m:%U:%G %p\\0' -o -printf '%y %p\\0'`;

const TAR = "tar --no-recursion --hard-dereference -cPf -";
const TYPES: Record<string, Change["type"]> = { f: "file", d: "directory", l: "link" };

export type Listed = Required<Omit<Change, "change" | "after" | "before" | "target">> & {
  target: string | undefined;
  ctime: number;
  /** As `listNames` gives it. */
  signature: string;
};

export interface Listing {
  entries: Map<string, Listed>;
  /** The names of the processes that run, other than the sandbox's own and an image's `sleep infinity`. */
  processes: string[];
}

/** Everything that may have changed, with all its siblings. Undefined if the image's tools cannot tell. */
export async function listFiles(sandbox: Sandbox): Promise<Listing | undefined> {
  const fields = await fieldsOf(sandbox, LIST);
  if (!fields) return undefined;
  const entries = new Map<string, Listed>();
  for (let at = 1; at + 2 < fields.length; at += 3) {
    const [numbers = "", path = "", target] = fields.slice(at, at + 3);
    const [letter = "", mode = "", ...rest] = numbers.split(" ");
    const [uid = 0, gid = 0, size = 0, mtime = 0, ctime = 0] = rest.map(Number);
    const signature = letter === "d" ? `d${mode}:${uid}:${gid}` : letter;
    const facts = { mode: Number.parseInt(mode, 8), uid, gid, size, mtime, ctime, signature };
    entries.set(path, { path, type: TYPES[letter] ?? "other", target: target || undefined, ...facts });
  }
  return { entries, processes: [...new Set(fields[0]?.split(" ").filter(Boolean))] };
}

/** Each path with a signature: its type, and for a folder its mode and owner. No other file needs a `stat`. */
export function listNames(sandbox: Sandbox): Promise<string[] | undefined> {
  return fieldsOf(sandbox, NAMES);
}

export async function readFiles(sandbox: Sandbox, paths: string[]): Promise<Map<string, Buffer>> {
  if (paths.length === 0) return new Map();
  const names = Buffer.from(`${paths.join("\0")}\0`);
  // Arguments spare the usual trial a few processes.
  const [list, stdin] = names.length < MAX_ARGUMENT_BYTES ? [`-- ${quote(...paths)}`] : ["--null -T -", names];
  return filesIn((await run(sandbox, `exec ${TAR} ${list} 2>/dev/null`, stdin))?.output);
}

export async function readSmallFiles(sandbox: Sandbox, dir: string): Promise<Map<string, Buffer>> {
  const find = `find ${quote(dir)} -xdev '(' -name .git -o -name node_modules ')' -prune -o`;
  const small = `-type f -size -${SMALL_FILE_KIB + 1}k -print0`;
  const command = `exec 2>/dev/null; ${find} ${small} | ${TAR} --null -T - | head -c ${SMALL_FILES_BYTES}`;
  return filesIn((await run(sandbox, command))?.output);
}

async function fieldsOf(sandbox: Sandbox, command: string): Promise<string[] | undefined> {
  const result = await run(sandbox, command);
  return result?.exitCode === 0 ? result.output.toString().split("\0").slice(0, -1) : undefined;
}

async function run(sandbox: Sandbox, command: string, stdin?: Buffer): Promise<ExecResult | undefined> {
  const bounds = { maxOutputBytes: MAX_OUTPUT_BYTES, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const result = await sandbox.exec(command, {
    user: "0",
    env: { TAR_OPTIONS: "" },
    ...bounds,
    ...(stdin && { stdin }),
  });
  return result.truncated ? undefined : result;
}

/** The whole files of an archive that may be cut short. */
function filesIn(archive: Buffer | undefined): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  // Anything else is not tar's, and the parser would try to unpack it.
  if (!archive || !/^(\/|\.\/)/.test(archive.toString("latin1", 0, 2))) return files;
  const parser = new Parser({
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      entry.on("end", () => {
        const content = Buffer.concat(chunks);
        if (entry.type === "File" && content.length === entry.size) files.set(entry.path, content);
      });
      entry.on("data", (chunk: Buffer) => chunks.push(chunk));
    },
  });
  parser.on("error", () => {}).end(archive);
  return files;
}
