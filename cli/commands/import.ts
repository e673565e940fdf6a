import type { Command } from "commander";
import { addPair } from "../flags/values.ts";
import type { ImportFlags } from "../import.ts";

export function registerImport(program: Command): void {
  program
    .command("import")
    .description("turn Harbor jobs, Terminal-Bench results, ATIF, dsh logs, CSV or JSONL into a run")
    .argument("<sources...>", "files or folders; the format is told from what they hold")
    .requiredOption("-o, --output <run>", "the run folder to create or add to")
    .option("--column <name=heading>", "read a column of trials from a table's own heading; repeatable", addPair)
    .option("--set <name=value>", "give every trial this model, harness or other column; repeatable", addPair)
    .option("--json", "print what was added and the run's summary")
    .addHelpText(
      "after",
      `
Examples:
  harnessgrid import jobs/2026-05-10__01-23-57 -o runs/haiku
  harnessgrid import results.csv -o runs/old --column status=resolved --set model=gpt-5`,
    )
    .action(async (sources: string[], flags: ImportFlags) =>
      (await import("../import.ts")).printImport(sources, flags),
    );
}
