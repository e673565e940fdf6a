import { quote } from "../../../sandbox/quote.ts";
import type { Sandbox, SandboxName } from "../../../sandbox/types.ts";
import { orAfter } from "../../../support/deadline.ts";

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT_BYTES = 2 ** 28;
const MAX_SIZE_TESTS = 400;
const MAX_WRITTEN_FILES = 200;
const NOT_FILES = ["/proc", "/sys", "/dev/pts"];
/** The `local` sandbox shows these from the host, and no task can put anything there. */
const HOST_FOLDERS = ["/usr", "/opt/harnessgrid"];
const MARKER = "/logs/agent/.before-the-oracle";

/** The sandbox could not be searched, so nothing is proved. */
export class CannotLook extends Error {}

export interface SeenFile {
  path: string;
  sha1: string;
}

export interface WrittenFile extends SeenFile {
  size: number;
  /** The id that git would give it. */
  blob: string;
}

/** Searches a sandbox as the agent's user, with tools that BusyBox has too. */
export class Look {
  readonly #sandbox: Sandbox;
  readonly #user: string | undefined;
  readonly #interrupt: AbortSignal;
  readonly #skipped: string[];

  constructor(sandbox: Sandbox, name: SandboxName, user: string | undefined, interrupt: AbortSignal) {
    this.#sandbox = sandbox;
    this.#user = user;
    this.#interrupt = interrupt;
    this.#skipped = [...NOT_FILES, ...(name === "local" ? HOST_FOLDERS : [])];
  }

  /** A script's standard output. It must end with status 0. */
  async run(script: string): Promise<Buffer> {
    const signal = orAfter(TIMEOUT_MS, this.#interrupt);
    const options = { user: this.#user, signal, maxOutputBytes: MAX_OUTPUT_BYTES };
    const { exitCode, output, truncated } = await this.#sandbox.exec(`exec 2>/dev/null\n${script}`, options);
    if (truncated) throw new CannotLook(`there is more than ${MAX_OUTPUT_BYTES / 2 ** 20} MiB to look through`);
    if (signal.aborted) throw new CannotLook(`it took more than ${TIMEOUT_MS / 60_000} minutes`);
    if (exitCode !== 0) throw new CannotLook(output.toString().slice(-200).trim() || `status ${exitCode}`);
    return output;
  }

  /** The readable files that have one of the sizes, or pass one of the other tests of `find`. */
  async files(sizes: number[], tests: string[][] = []): Promise<SeenFile[]> {
    const distinct = [...new Set(sizes)].sort((a, b) => a - b);
    const bySize =
      distinct.length > MAX_SIZE_TESTS
        ? [["-size", `-${Number(distinct.at(-1)) + 1}c`]]
        : distinct.map((size) => ["-size", `${size}c`]);
    const output = await this.run(`
      for tool in find sha1sum; do hash $tool || { echo "the image has no $tool"; exit 1; }; done
      ${this.#find("/", [])} ${anyOf([...tests, ...bySize])} -exec sha1sum {} +; true`);
    return [...output.toString().matchAll(/^\\?(\w{40}) {2}(.*)$/gm)].map(([, sha1 = "", path = ""]) => ({
      sha1,
      path,
    }));
  }

  /** The first files that `change` writes, those of the work directory first. */
  async writtenBy(change: () => Promise<unknown>): Promise<WrittenFile[]> {
    // File times are as coarse as the kernel's tick.
    await this.run(`: >${MARKER} && sleep 0.05`);
    await change();
    const skipped = [["-name", ".git"], ...["/solution", "/logs"].map((path) => ["-path", path])];
    const newer = (root: string): string => `${this.#find(root, skipped)} -newer ${MARKER} -size +0 -size -2048 -print`;
    const output = await this.run(`
      { ${[...new Set([this.#sandbox.workdir, "/"])].map(newer).join("; ")}; } | head -n ${MAX_WRITTEN_FILES} |
      while IFS= read -r path; do
        size=$(wc -c <"$path") sum=$(sha1sum <"$path") blob=$({ printf 'blob %d\\0' $size; cat "$path"; } | sha1sum)
        printf '%d %.40s %.40s %s\\n' $size "$sum" "$blob" "$path"
      done; true`);
    const rows = [...new Set(output.toString().split("\n"))].flatMap((row) => [
      ...row.matchAll(/^(\d+) (\w+) (\w+) (.*)/g),
    ]);
    return rows.map(([, size, sha1 = "", blob = "", path = ""]) => ({ size: Number(size), sha1, blob, path }));
  }

  /** The content of a file that is as it was before `writtenBy`; otherwise nothing. */
  async untouched(path: string): Promise<Buffer> {
    return this.run(`[[ ${quote(path)} -nt ${MARKER} ]] || cat -- ${quote(path)}; true`);
  }

  #find(root: string, skipped: string[][]): string {
    const pruned = anyOf([...this.#skipped.map((path) => ["-path", path]), ...skipped]);
    return `find ${quote(root)} ${pruned} -prune -o -type f`;
  }
}

function anyOf(tests: string[][]): string {
  return `\\( ${tests.map((test) => quote(...test)).join(" -o ")} \\)`;
}
