import { extname } from "node:path";
import { type Command, Option } from "commander";
import { InputError } from "../../support/errors.ts";
import type { ExportFlags } from "../export.ts";

const FORMATS = ["atif", "csv", "parquet", "duckdb"] as const;

export function registerExport(program: Command): void {
  program
    .command("export")
    .description("write runs as ATIF trajectories, CSV, Parquet or a DuckDB file")
    .argument("<runs...>", "run folders")
    .requiredOption("-o, --output <path>", "the file to write, or for atif the folder")
    .addOption(new Option("--format <format>", "default: the path's extension").choices(FORMATS))
    .addOption(
      new Option("--table <table>", "for csv and parquet; default: trials").choices([
        "trials",
        "attempts",
        "requests",
        "tool_calls",
        "regrades",
      ]),
    )
    .option("--force", "replace what is at the path")
    .option("--json", "print the path and how much was written")
    .addHelpText(
      "after",
      "\nExamples:\n  harnessgrid export runs/first -o trials.csv\n  harnessgrid export runs/first --format atif -o trajectories",
    )
    .action(async (runs: string[], flags: Omit<ExportFlags, "format"> & Partial<ExportFlags>) => {
      const format = flags.format ?? FORMATS.find((it) => `.${it}` === extname(flags.output).toLowerCase());
      if (!format) throw new InputError(`${flags.output}: say which format with --format ${FORMATS.join("|")}.`);
      await (await import("../export.ts")).printExport(runs, { ...flags, format });
    });
}
