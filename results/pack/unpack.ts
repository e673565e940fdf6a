import {
  appendFileSync,
  createReadStream,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createBrotliDecompress, createGunzip } from "node:zlib";
import { UnpackSync } from "tar/unpack";
import { InputError, messageOf } from "../../support/errors.ts";
import { logPath } from "../run-folder.ts";
import { CALLS_PART, escaped, PACK_VERSION, TRAJECTORY, UNESCAPED } from "./format.ts";
import { attemptFoldersIn, runFoldersIn } from "./places.ts";

/** A pack may grow to the larger of these. */
const MOST = { bytes: 2 ** 34, times: 2000 };
/** What even an empty file or folder takes of a disk. */
const BLOCK_BYTES = 4096;

/** Makes the run folder again, whole or not at all. */
export async function unpackRun(file: string, dir: string, signal?: AbortSignal): Promise<void> {
  if (existsSync(dir) && readdirSync(dir).length > 0)
    throw new InputError(`${dir}: it is not empty. Choose a new folder.`);
  const limit = Math.max(MOST.bytes, statSync(file).size * MOST.times);
  mkdirSync(dirname(resolve(dir)), { recursive: true });
  const work = mkdtempSync(join(dirname(resolve(dir)), ".unpack-"));
  try {
    const draft = join(work, "run");
    mkdirSync(draft);
    await extract(file, draft, limit, signal);
    const version = join(draft, PACK_VERSION.name);
    if (!existsSync(version)) throw new InputError(`${file}: harnessgrid did not write this.`);
    if (readFileSync(version, "utf8") !== PACK_VERSION.text) {
      throw new InputError(`${file}: this pack has a newer format. Upgrade harnessgrid.`);
    }
    rmSync(version);
    for (const run of runFoldersIn(draft)) for (const attempt of attemptFoldersIn(run)) restore(run, attempt);
    renameSync(draft, dir);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** A pack may come from anyone, so it gets no link and no path that leads out. */
async function extract(file: string, cwd: string, limit: number, signal: AbortSignal | undefined): Promise<void> {
  const grown = { tar: 0, files: 0 };
  const grow = (measure: keyof typeof grown, bytes: number): void => {
    grown[measure] += bytes;
    if (grown[measure] > limit) throw new Error(`it would grow to more than ${limit} bytes`);
  };
  const tar = new UnpackSync({
    cwd,
    strict: true,
    preserveOwner: false,
    filter(path, entry) {
      grow("files", entry.size + BLOCK_BYTES);
      if (!("type" in entry && ["File", "Directory"].includes(entry.type))) throw new Error(`${path} is not a file`);
      return true;
    },
  });
  const sink = new Writable({
    write(chunk, _, done) {
      try {
        grow("tar", chunk.length);
        tar.write(chunk);
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
  await pipeline(createReadStream(file), createGunzip(), createBrotliDecompress(), sink, { signal }).catch((error) => {
    throw new InputError(`${file}: cannot be unpacked: ${messageOf(error)}.`);
  });
}

function restore(run: string, attempt: string): void {
  const [calls, plain] = [join(attempt, CALLS_PART), join(attempt, UNESCAPED)];
  if (existsSync(calls)) appendFileSync(logPath(run, "tool_calls"), readFileSync(calls));
  if (existsSync(plain)) writeFileSync(join(attempt, TRAJECTORY), escaped(readFileSync(plain)));
  for (const part of [calls, plain]) rmSync(part, { force: true });
}
