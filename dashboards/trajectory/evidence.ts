import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { counted } from "../../analysis/formats.ts";
import { type Changes, readChanges } from "../../results/changes.ts";
import { regradePath } from "../../results/regrades.ts";
import { readSteps } from "../../results/steps.ts";
import { type Bytes, slice } from "../../results/stored/bytes.ts";
import { InputError } from "../../support/errors.ts";
import { AGENT_LOG, type AttemptFiles } from "./attempt-folder.ts";
import { openAsItIs, openUnlinked } from "./lines.ts";
import type { AttemptInfo, Evidence, KeptFile } from "./types.ts";

const VERIFIER = /^(steps\/[^/]+\/)?verifier\//;
const MOST_FILES = 40;
/** The changed files together get the room of this many files, and each of their names counts for this many bytes. */
const CHANGES = { files: 4, nameBytes: 200 };

/** Of a file above `mostBytes`, the two ends. */
export function evidenceOf({ regraded_by }: AttemptInfo, files: AttemptFiles, mostBytes: number): Evidence {
  const isOutput = (name: string): number => Number(basename(name) === "test-stdout.txt");
  const kept = (pattern: RegExp, open: (path: string) => Bytes, prefix = ""): KeptFile[] =>
    [...files]
      .flatMap(([name, path]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), path] as const] : []))
      .filter(([name]) => pattern.test(name))
      .sort(([a], [b]) => isOutput(b) - isOutput(a) || (a < b ? -1 : 1))
      .slice(0, MOST_FILES)
      .map(([name, path]) => ({ name, ...readEnds(open(path), mostBytes) }));
  const graded = regraded_by && `${regradePath("", regraded_by)}/`;
  const evidence = { verifier: kept(VERIFIER, openAsItIs, graded), logs: kept(AGENT_LOG, openUnlinked) };
  try {
    return { ...evidence, changes: changesOf(files, mostBytes) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Its message holds a path of this machine, which a report must not.
    return { ...evidence, fault: "The record of the changed files is damaged." };
  }
}

function readEnds(file: Bytes, mostBytes: number): Omit<KeptFile, "name"> {
  try {
    const { size } = file;
    const read = (start: number, length: number): string => slice(file, start, start + length).toString();
    const half = mostBytes / 2;
    const text =
      size <= mostBytes
        ? read(0, size)
        : `${read(0, half)}\n… ${counted(size - mostBytes, "byte")} left out …\n${read(size - half, half)}`;
    return { bytes: size, text: text.slice(0, 512).includes("\0") ? null : text };
  } finally {
    file.close();
  }
}

/** As the last step of the task left them. */
function changesOf(files: AttemptFiles, mostBytes: number): Changes<string> | undefined {
  const steps = files.get("steps.json");
  const step = steps && readSteps(dirname(steps)).at(-1)?.name;
  const prefix = step === undefined ? "" : `steps/${step}/`;
  const index = files.get(`${prefix}changes.json`);
  if (!index) return undefined;
  const isLinked = !files.has(`${prefix}changes.bin.gz`) && existsSync(join(dirname(index), "changes.bin.gz"));
  const changes = isLinked ? undefined : readChanges(dirname(index), mostBytes * CHANGES.files);
  if (!changes) return undefined;

  let room = mostBytes * CHANGES.files;
  const textOf = (content: Buffer | undefined): string | undefined => {
    if (!content || content.length > Math.min(room, mostBytes) || content.includes(0) || !isUtf8(content))
      return undefined;
    room -= content.length;
    return content.toString();
  };
  const listed = changes.files.slice(0, mostBytes / CHANGES.nameBytes);
  return {
    ...changes,
    files: listed.map(({ path, change, type = "file", size = 0, target, before, after }) => ({
      ...{ path, change, type, size, target },
      ...{ after: textOf(after), before: textOf(before) },
    })),
    unlisted: changes.unlisted === null ? null : changes.unlisted + changes.files.length - listed.length,
  };
}
