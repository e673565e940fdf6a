import { posix } from "node:path";
import { type Channel, pieces } from "./channel.ts";
import { newMarker, splitAtMarkers } from "./markers.ts";
import { quote } from "./quote.ts";
import { CommandError, type FileEntry } from "./types.ts";

const MAX_FILES = 1_000;
const MAX_FILE_BYTES = 16 * 2 ** 20;
const MAX_TOTAL_BYTES = 64 * 2 ** 20;
/** Under the supervisor's umask. */
const DEFAULT_MODES = { file: 0o644, directory: 0o755 };
const DOWNLOAD_TIMEOUT_MS = 300_000;
const PATHS_PER_COMMAND = 200;

export async function upload(channel: Channel, entries: FileEntry[]): Promise<void> {
  const steps: Promise<void>[] = [];
  const runOver = (paths: string[], script: (words: string) => string): void => {
    for (let start = 0; start < paths.length; start += PATHS_PER_COMMAND) {
      steps.push(channel.run(script(quote(...paths.slice(start, start + PATHS_PER_COMMAND)))));
    }
  };

  const directories = entries.map((entry) => (entry.type === "directory" ? entry.path : posix.dirname(entry.path)));
  runOver([...new Set(directories)], (words) => `hg_make_folders ${words}`);
  const pathsByMode = new Map<number, string[]>();
  for (const entry of entries) {
    const path = quote(entry.path);
    if (entry.type === "link") {
      steps.push(channel.run(`ln -sfn -- ${quote(entry.target)} ${path}`));
      continue;
    }
    if (entry.mode !== DEFAULT_MODES[entry.type]) {
      const sameMode = pathsByMode.get(entry.mode) ?? [];
      sameMode.push(entry.path);
      pathsByMode.set(entry.mode, sameMode);
    }
    if (entry.type === "directory") continue;
    steps.push(channel.run(`printf '' >${path}`));
    for (const piece of pieces(entry.content)) steps.push(channel.run(`printf %b "$hg_data" >>${path}`, piece));
  }
  for (const [mode, paths] of pathsByMode) runOver(paths, (words) => `chmod ${mode.toString(8)} -- ${words}`);
  await Promise.all(steps);
}

export function emptyFolder(channel: Channel, dir: string, mode: number): Promise<void> {
  const path = quote(dir);
  // A folder that is shared with a sidecar can be emptied, and not removed.
  const remove = `{ [[ ! -e ${path} && ! -L ${path} ]] || rm -rf -- ${path} || hg_is_empty_folder ${path}; }`;
  return channel.run(`hg_is_empty_folder ${path} || { ${remove} && mkdir -p -m ${mode.toString(8)} -- ${path}; }`);
}

/** Files come shallowest first, so that a crowded subfolder cannot push out a file such as the reward. */
export async function download(channel: Channel, dir: string): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  if (await channel.test(`hg_is_empty_folder ${quote(dir)}`)) return files;
  const marker = newMarker();
  const script = `
    exec 2>/dev/null; [[ ! -L ${quote(dir)} ]] && cd -- ${quote(dir)} || exit
    shopt -s dotglob nullglob; paths=(*) count=0
    for ((index = 0; index < \${#paths[@]} && count < ${MAX_FILES}; index++)); do
      path=\${paths[index]}
      [[ -L $path ]] && continue
      [[ -d $path ]] && paths+=("$path"/*)
      [[ -f $path ]] || continue
      printf '%s\\0' "$path"
      [[ -s $path ]] && head -c ${MAX_FILE_BYTES} "./$path"
      printf '%s0' ${quote(marker)}; ((++count))
    done`;

  let chunks: Buffer[] = [];
  let totalBytes = 0;
  const onBytes = (bytes: Buffer): void => {
    totalBytes += bytes.length;
    if (totalBytes > MAX_TOTAL_BYTES) job.kill();
    else chunks.push(bytes);
  };
  const onFileEnd = (): void => {
    const record = Buffer.concat(chunks);
    chunks = [];
    const nameEnd = record.indexOf(0);
    const path = record.toString("utf8", 0, nameEnd);
    // The name is the sandbox's word, and is about to become a path on the host.
    const staysInside = path.split(/[/\\]/).every((part) => !["", ".", ".."].includes(part));
    if (staysInside && totalBytes <= MAX_TOTAL_BYTES) files.set(path, record.subarray(nameEnd + 1));
  };
  const job = channel.start(script, splitAtMarkers(marker, 1, onBytes, onFileEnd));
  const deadline = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  deadline.addEventListener("abort", job.kill);
  await job.exited.finally(() => deadline.removeEventListener("abort", job.kill));
  if (deadline.aborted) throw new CommandError(`${dir} could not be read within ${DOWNLOAD_TIMEOUT_MS / 1000} s`);
  return files;
}
