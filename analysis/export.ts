import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { toAtif } from "../results/export/atif.ts";
import type { Table } from "../results/export/tables.ts";
import { distinctRuns, readRuns } from "../results/runs.ts";
import { InputError, isSystemError, messageOf } from "../support/errors.ts";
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
    if (format === "atif") return { path, ...(await writeTrajectories(dirs, path)) };
    return { path, written: await writeTables(dirs, path, format, table ?? "trials"), skipped: 0 };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new InputError(`${output}: cannot be written: ${messageOf(error)}.`);
  }
}

async function writeTrajectories(dirs: string[], path: string): Promise<Omit<Exported, "path">> {
  const runs = readRuns(dirs);
  const counts = { written: 0, skipped: 0 };
  for (const located of runs.flatMap(trialsOf)) {
    const { run, record } = located;
    const steps = [...transcriptOf(located)];
    counts[steps.length > 0 ? "written" : "skipped"]++;
    if (steps.length === 0) continue;
    const folder = distinctRuns(runs).length > 1 ? join(path, run.run) : path;
    const atif = toAtif(run.run, record, steps, run.manifest.harnesses[record.harness]?.version);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${record.trial}.json`), `${JSON.stringify(atif, null, 2)}\n`);
  }
  if (counts.written === 0)
    throw new InputError(`no trial in ${dirs.join(", ")} has a transcript. Export csv instead.`);
  return counts;
}

/** The file appears whole or not at all. */
async function writeTables(
  dirs: string[],
  path: string,
  format: "csv" | "parquet" | "duckdb",
  table: Table,
): Promise<number> {
  const { Database } = await import("../results/database.ts");
  const { writeCsv, writeDuckdb, writeParquet } = await import("../results/export/tables.ts");
  return Database.over(dirs, async (database) => {
    mkdirSync(dirname(path), { recursive: true });
    const folder = mkdtempSync(join(dirname(path), ".export-"));
    const draft = join(folder, "draft");
    try {
      const write = format === "csv" ? writeCsv : writeParquet;
      const rows = await (format === "duckdb" ? writeDuckdb(database, draft) : write(database, table, draft));
      renameSync(draft, path);
      return rows;
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  });
}
