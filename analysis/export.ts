import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Database } from "../results/database.ts";
import { toAtif } from "../results/export/atif.ts";
import { type Table, writeCsv, writeDuckdb, writeParquet } from "../results/export/tables.ts";
import { toLine } from "../results/jsonl.ts";
import type { Cell } from "../results/record.ts";
import type { Run } from "../results/runs.ts";
import { OTHER_TRIALS, UNFINISHED, type UnfinishedRow } from "../results/unfinished.ts";
import { InputError, isSystemError, messageOf } from "../support/errors.ts";
import { nameOf, readCells, unfinished } from "./cells.ts";
import { transcriptOf, trialsOf } from "./transcripts.ts";

export interface ExportOptions {
  format: "atif" | "csv" | "parquet" | "duckdb";
  /** For CSV and Parquet. Default: trials. */
  table?: Table | undefined;
  /** Replace what is there. */
  force?: boolean | undefined;
}

export interface Exported {
  path: string;
  /** Rows, or for ATIF files. */
  written: number;
  /** For ATIF: trials that have no transcript. */
  skipped: number;
  /** Planned trials that have not ended. Each has a row, which `written` does not count. */
  unfinished: number;
}

export async function exportRuns(
  dirs: string[],
  output: string,
  { format, table, force }: ExportOptions,
): Promise<Exported> {
  const path = resolve(output);
  if (table && (format === "atif" || format === "duckdb")) throw new InputError(`--table does not apply to ${format}.`);
  try {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    if (isFolder === (format !== "atif")) {
      throw new InputError(
        `${output}: it is a ${isFolder ? "folder" : "file"}, and ${format} needs a ${isFolder ? "file" : "folder"}.`,
      );
    }
    if (!force && existsSync(path) && (!isFolder || readdirSync(path).length > 0)) {
      throw new InputError(`${output}: it is there already. Choose another path, or add --force.`);
    }
    const counts = await Database.over(dirs, async (database) => {
      // So that the rows and the plan agree while a run goes on.
      await database.load("attempts");
      return format === "atif"
        ? writeTrajectories(database, path)
        : writeTables(database, path, format, table ?? "trials");
    });
    return { path, ...counts };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new InputError(`${output}: cannot be written: ${messageOf(error)}.`);
  }
}

/** A row for each planned trial that has not ended. */
async function unfinishedIn(database: Database): Promise<UnfinishedRow[]> {
  return (await readCells(database)).flatMap((cell) =>
    [...cell.tasks].flatMap(([task, counts]) =>
      Array<UnfinishedRow>(unfinished(counts)).fill({
        ...nameOf(cell),
        task,
        status: UNFINISHED,
        scripted: cell.scripted,
      }),
    ),
  );
}

async function writeTrajectories(database: Database, path: string): Promise<Omit<Exported, "path">> {
  const pending = await unfinishedIn(database);
  const folderOf = (run: string): string => (database.runs.length > 1 ? join(path, run) : path);
  const others: (Cell & { run: string })[] = [];
  let written = 0;
  for (const located of database.folders.flatMap(trialsOf)) {
    const { run, record } = located;
    const steps = [...transcriptOf(located)];
    if (steps.length === 0) {
      others.push({ run: run.run, ...record });
      continue;
    }
    const atif = toAtif(run.run, record, steps, run.manifest.harnesses[record.harness]?.version);
    mkdirSync(folderOf(run.run), { recursive: true });
    writeFileSync(join(folderOf(run.run), `${record.trial}.json`), `${JSON.stringify(atif, null, 2)}\n`);
    written++;
  }
  if (written === 0) {
    const dirs = database.folders.map(({ dir }) => dir);
    throw new InputError(`no trial in ${dirs.join(", ")} has a transcript. Export csv instead.`);
  }
  const lines = [...others, ...pending].map((row) => {
    const { harnesses } = (database.runs.find(({ run }) => run === row.run) as Run).manifest;
    return toLine({ ...row, harness_version: harnesses[row.harness]?.version });
  });
  if (lines.length > 0) writeFileSync(join(path, OTHER_TRIALS), lines.join(""));
  else rmSync(join(path, OTHER_TRIALS), { force: true });
  return { written, skipped: others.length, unfinished: pending.length };
}

/** The file appears whole or not at all. */
async function writeTables(
  database: Database,
  path: string,
  format: "csv" | "parquet" | "duckdb",
  table: Table,
): Promise<Omit<Exported, "path">> {
  const pending = table === "trials" && format !== "duckdb" ? await unfinishedIn(database) : [];
  mkdirSync(dirname(path), { recursive: true });
  const folder = mkdtempSync(join(dirname(path), ".export-"));
  const draft = join(folder, "draft");
  try {
    const write = format === "csv" ? writeCsv : writeParquet;
    const rows = await (format === "duckdb" ? writeDuckdb(database, draft) : write(database, table, draft, pending));
    renameSync(draft, path);
    return { written: rows - pending.length, skipped: 0, unfinished: pending.length };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
