import {
  appendFileSync,
  copyFileSync,
  createWriteStream,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createBrotliCompress, createGzip } from "node:zlib";
import { WriteEntry } from "tar/write-entry";
import { InputError } from "../../support/errors.ts";
import { LOGS } from "../columns.ts";
import { readLines } from "../jsonl.ts";
import { attemptPath, checkLog, logPath, MANIFEST } from "../run-folder.ts";
import { readRuns } from "../runs.ts";
import { CALLS_PART, PACK_VERSION, TRAJECTORY, UNESCAPED, unescaped, WINDOW_BITS } from "./format.ts";
import { attemptFoldersIn, runFoldersIn } from "./places.ts";

/** 9 is ten times quicker and a tenth larger. 11 is three times slower and gains 4%. */
const QUALITY = 10;
/** Each rests on those after it, so they are taken in this order. */
const RECORDS = ["regrades", "attempts", "requests"] as const;
/** An agent names its artifacts. The tar reader would cut the first kind of name short, and refuse the whole pack for the others. */
const NOT_UNPACKED = /\n|(^|[/\\])\.\.([/\\]|$)/;
const MAX_DEPTH = 100;
const END_OF_TAR = Buffer.alloc(1024);

/** The files that go into a pack, where `staged` holds those that it has in another form than the run. */
interface Contents {
  dir: string;
  staged: string;
  leftOut: Set<string>;
}

/** Writes a run as one file, which appears whole or not at all, and gives its size. The run may still be going. */
export async function packRun(runDir: string, file: string, signal?: AbortSignal): Promise<number> {
  readRuns([runDir]);
  const dir = resolve(runDir);
  if (!relative(dir, resolve(file)).startsWith("..")) throw new InputError(`${file}: it would be inside the run.`);
  mkdirSync(dirname(resolve(file)), { recursive: true });
  const work = mkdtempSync(join(dirname(resolve(file)), ".pack-"));
  try {
    const contents = { dir, staged: join(work, "staged"), leftOut: new Set<string>() };
    stage(contents, join(dir, PACK_VERSION.name), PACK_VERSION.text);
    for (const run of runFoldersIn(dir)) stageRun(contents, run);
    const params = { [constants.BROTLI_PARAM_QUALITY]: QUALITY, [constants.BROTLI_PARAM_LGWIN]: WINDOW_BITS };
    const draft = createWriteStream(join(work, "draft"), { flush: true });
    await pipeline(tarOf(contents), createBrotliCompress({ params }), createGzip({ level: 0 }), draft, { signal });
    renameSync(draft.path, file);
    return draft.bytesWritten;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function stageRun(contents: Contents, run: string): void {
  // If the run is going, an attempt that these call finished has all its other files by now.
  for (const path of [join(run, MANIFEST), ...RECORDS.map((log) => logPath(run, log))].filter(existsSync)) {
    copyFileSync(path, stagedPath(contents, path));
    contents.leftOut.add(path);
  }
  for (const log of LOGS) checkLog(run, log);
  // The lock and the caches.
  for (const name of readdirSync(run)) if (name.startsWith(".")) contents.leftOut.add(join(run, name));

  const attempts = new Set(attemptFoldersIn(run));
  const calls = logPath(run, "tool_calls");
  if (existsSync(calls)) stage(contents, calls, "");
  contents.leftOut.add(calls);
  for (const { text } of readLines(calls)) {
    const { trial, attempt } = JSON.parse(text);
    const folder = attemptPath(run, trial, attempt);
    stage(contents, attempts.has(folder) ? join(folder, CALLS_PART) : calls, `${text}\n`);
  }

  for (const folder of attempts) {
    const trajectory = join(folder, TRAJECTORY);
    const found = lstatSync(trajectory, { throwIfNoEntry: false });
    const plain = found?.isFile() && found.size < 2 ** WINDOW_BITS && unescaped(readFileSync(trajectory));
    if (!plain) continue;
    stage(contents, join(folder, UNESCAPED), plain);
    contents.leftOut.add(trajectory);
  }
}

function stage(contents: Contents, path: string, more: string | Buffer): void {
  appendFileSync(stagedPath(contents, path), more);
}

function stagedPath({ dir, staged }: Contents, path: string): string {
  const copy = join(staged, relative(dir, path));
  mkdirSync(dirname(copy), { recursive: true });
  return copy;
}

async function* tarOf(contents: Contents): AsyncGenerator<Buffer> {
  for (const [cwd, path] of entriesIn(contents, "")) {
    yield* new WriteEntry(path, { cwd, portable: true, noMtime: true, strict: true });
  }
  yield END_OF_TAR;
}

function* entriesIn(contents: Contents, folder: string): Generator<[cwd: string, path: string]> {
  const { dir, staged, leftOut } = contents;
  const isStaged = existsSync(join(staged, folder));
  for (const entry of isStaged ? readdirSync(join(staged, folder), { withFileTypes: true }) : []) {
    if (entry.isFile()) yield [staged, join(folder, entry.name)];
  }
  for (const entry of readdirSync(join(dir, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (leftOut.has(join(dir, path))) continue;
    if (!entry.isFile() && !entry.isDirectory()) {
      throw new InputError(`${join(dir, path)}: a pack holds only files and folders. Move this out of the run.`);
    }
    if (NOT_UNPACKED.test(path) || path.split(sep).length > MAX_DEPTH) {
      const flaws = `a line break, ".." beside a backslash, or over ${MAX_DEPTH} parts`;
      throw new InputError(
        `${JSON.stringify(join(dir, path))}: a path in a pack cannot have ${flaws}. Move this out of the run.`,
      );
    }
    yield [dir, path];
    if (entry.isDirectory()) yield* entriesIn(contents, path);
  }
}
