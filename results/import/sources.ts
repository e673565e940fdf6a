// Tells the formats apart by what their files hold, and finds them in folders of any depth.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { isRunFolder } from "../run-folder.ts";
import { OTHER_TRIALS } from "../unfinished.ts";
import { atifFromLines, isAtif } from "./atif.ts";
import { isDshHeader } from "./dsh.ts";
import type { Found, Haul, Hints } from "./found.ts";
import { type HarborTrial, isHarborJob, isHarborTrial, notePlan, readHarborTrials } from "./harbor.ts";
import { jsonLines, objectIn, readJson, readSource } from "./json-files.ts";
import { type Loose, objectOf, objectsOf, textOf } from "./loose.ts";
import { readCsv, readObjects } from "./table.ts";
import { isTerminalBenchTrial, readTerminalBench } from "./terminal-bench.ts";
import { atifTrial, dshTrials } from "./trajectories.ts";

const FORMATS =
  "a Harbor job, Terminal-Bench results, an ATIF trajectory, a dsh session log, or CSV or JSONL of trials";
/** Harbor has used both names. */
const RESULT_FILES = ["result.json", "results.json"];

interface ResultFile {
  file: string;
  result: Loose;
}

export function readSources(paths: string[], hints: Hints): Haul {
  const reader = new SourceReader(hints);
  for (const path of paths) reader.read(path);
  return reader.finish();
}

class SourceReader {
  readonly #haul: Haul = { trials: [], plannedTasks: new Set(), notes: [] };
  readonly #hints: Hints;
  /** These wait until all are known, because one file can be a part of another. */
  readonly #atif: { found: Found; parts: Set<string> }[] = [];
  readonly #sessions: string[] = [];
  #visited = new Set<string>();

  constructor(hints: Hints) {
    this.#hints = hints;
  }

  read(path: string): void {
    if (!existsSync(path)) throw new InputError(`${path}: there is no such file or folder.`);
    if (isRunFolder(path)) throw new InputError(`${path}: this is a run already. Every command takes it as it is.`);
    const count = (): number => this.#haul.trials.length + this.#atif.length + this.#sessions.length;
    const before = count();
    this.#visited = new Set();
    if (statSync(path).isDirectory()) this.#readFolder(path, this.#resultIn(path));
    else this.#readFile(path);
    if (count() === before) throw new InputError(`${path}: it holds no trial. It must be ${FORMATS}.`);
  }

  finish(): Haul {
    const parts = new Set(this.#atif.flatMap((it) => [...it.parts]));
    this.#add(this.#atif.map(({ found }) => found).filter(({ place }) => !parts.has(realpathSync(place))));
    this.#add(dshTrials(this.#sessions, this.#hints));
    if (this.#haul.trials.length === 0) throw new InputError("no trajectory here stands alone and holds a reply.");
    return this.#haul;
  }

  #add(trials: Found[]): void {
    for (const trial of trials) this.#haul.trials.push(trial);
  }

  #readFile(file: string): void {
    if (/\.(xlsx?|ods|parquet|duckdb|zip|gz|tgz)$/i.test(file)) {
      const remedy = /(zip|gz)$/i.test(file) ? "Extract it first" : "Save it as CSV";
      throw new InputError(`${file}: this kind of file cannot be imported. ${remedy}.`);
    }
    if (this.#readTrajectory(file)) return;
    if (/\.json$/i.test(file)) {
      const value = readJson(file);
      const result = objectOf(value);
      if (isHarborJob(result) || isHarborTrial(result)) this.#readFolder(dirname(file), { file, result });
      else if (Array.isArray(value)) {
        const rows = value.map((row, index) => ({ place: `${file}: item ${index + 1}`, value: objectOf(row) }));
        this.#add(readObjects(rows, file, this.#hints));
      } else this.#add(readTerminalBench(terminalBenchTrials(result), file));
      return;
    }
    const text = readSource(file);
    const isJsonl = /\.(jsonl|ndjson)$/i.test(file);
    this.#add(isJsonl ? readObjects([...jsonLines(text, file)], file, this.#hints) : readCsv(text, file, this.#hints));
  }

  /** False if the file is something else. */
  #readTrajectory(file: string): boolean {
    if (!/\.(json|jsonl|ndjson|jsonl\.zstd)$/i.test(file)) return false;
    const text = file.endsWith(".zstd") ? undefined : readSource(file);
    const header = objectIn(/^.{0,20000}/.exec(text ?? "")?.[0] ?? "");
    if (text === undefined || isDshHeader(header)) {
      this.#sessions.push(file);
      return true;
    }
    const isLines = /^ATIF-v2/.test(String(objectOf(header.meta).schema_version));
    if (!isLines && !(/\.json$/i.test(file) && text.includes('"steps"'))) return false;
    const roots = (): Loose[] =>
      isLines
        ? atifFromLines(
            Array.from(jsonLines(readSource(file), file), ({ value }) => value),
            file,
          )
        : [objectOf(readJson(file))].filter(isAtif);
    const found = roots().map((root, index) => atifTrial(root, () => roots()[index] ?? {}, file, this.#hints));
    for (const trial of found) this.#atif.push(trial);
    return found.length > 0;
  }

  #readFolder(dir: string, own: ResultFile | undefined): void {
    const realPath = realpathSync(dir);
    if (this.#visited.has(realPath)) return;
    this.#visited.add(realPath);
    if (isRunFolder(dir)) return;
    const listed = terminalBenchTrials(own?.result ?? {});
    if (own && isHarborTrial(own.result)) this.#addHarbor([{ ...own, dir }], join(dir, ".."));
    else if (own && listed.length > 0) this.#add(readTerminalBench(listed, own.file));
    else this.#readChildren(dir, own && isHarborJob(own.result) ? own : undefined);
  }

  /** A job's own file may be missing, and usually lists no trials. */
  #readChildren(dir: string, job: ResultFile | undefined): void {
    const trials: HarborTrial[] = [];
    for (const name of readdirSync(dir).sort()) {
      const path = join(dir, name);
      const entry = name.startsWith(".") ? undefined : statSync(path, { throwIfNoEntry: false });
      if (entry?.isFile() && name === OTHER_TRIALS) this.#readOtherTrials(path);
      else if (entry?.isFile() && !job) this.#readTrajectory(path);
      if (!entry?.isDirectory()) continue;
      const own = this.#resultIn(path);
      if (own && isHarborTrial(own.result)) trials.push({ ...own, dir: path });
      else if (!own && "trial_name" in configIn(path)) this.#noteUnfinished(path);
      else this.#readFolder(path, own);
    }
    if (job) {
      const names = new Set(trials.map(({ result }) => result.trial_name));
      for (const result of objectsOf(job.result.trial_results).filter(isHarborTrial)) {
        if (!names.has(result.trial_name)) trials.push({ file: job.file, result });
      }
      notePlan(job.result, configIn(dir), dir, trials, this.#haul);
    }
    trials.sort((a, b) => (String(a.result.started_at) < String(b.result.started_at) ? -1 : 1));
    this.#addHarbor(trials, dir);
  }

  #readOtherTrials(file: string): void {
    const rows = [...jsonLines(readSource(file), file)];
    const versions = rows.map(({ value }) => textOf(value.harness_version));
    this.#add(
      readObjects(rows, file, this.#hints).map((found, index) => ({ ...found, harnessVersion: versions[index] })),
    );
  }

  #addHarbor(trials: HarborTrial[], jobDir: string): void {
    if (trials.length > 0) this.#add(readHarborTrials(trials, jobDir, configIn(jobDir)));
  }

  #noteUnfinished(dir: string): void {
    const { name, path } = objectOf(configIn(dir).task);
    const task = textOf(name) ?? textOf(path)?.split("/").findLast(Boolean);
    if (task) this.#haul.plannedTasks.add(task);
    this.#haul.notes.push(`${dir}: this trial has no result yet.`);
  }

  /** Harbor leaves an empty file when it is killed while writing one. */
  #resultIn(dir: string): ResultFile | undefined {
    const file = RESULT_FILES.map((name) => join(dir, name)).find(
      (it) => statSync(it, { throwIfNoEntry: false })?.size,
    );
    return file === undefined ? undefined : { file, result: objectOf(readJson(file)) };
  }
}

function terminalBenchTrials(value: Loose): Loose[] {
  return [value, ...objectsOf(value.results)].filter(isTerminalBenchTrial);
}

function configIn(dir: string): Loose {
  const file = join(dir, "config.json");
  return existsSync(file) ? objectOf(readJson(file)) : {};
}
