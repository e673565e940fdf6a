import { extname } from "node:path";
import { type Command, Option } from "commander";
import type { ExportOptions } from "../../analysis/export.ts";
import { InputError } from "../../support/errors.ts";
import { print, printJson } from "../print.ts";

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
    .action(async (runs: string[], options: Partial<ExportOptions> & { output: string; json?: boolean }) => {
      const format = options.format ?? FORMATS.find((it) => `.${it}` === extname(options.output).toLowerCase());
      if (!format) throw new InputError(`${options.output}: say which format with --format ${FORMATS.join("|")}.`);
      const { exportRuns } = await import("../../analysis/export.ts");
      const exported = await exportRuns(runs, options.output, { ...options, format });
      if (options.json) return printJson(exported);
      const { counted } = await import("../../analysis/formats.ts");
      const what = counted(exported.written, (options.table ?? "trials") === "trials" ? "trial" : "row");
      const left = exported.skipped > 0 ? ` Left out ${counted(exported.skipped, "trial")} with no transcript.` : "";
      print(`Wrote ${what} to ${exported.path}.${left}`);
    });
}
