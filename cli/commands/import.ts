import { type Command, InvalidArgumentError } from "commander";
import { print, printJson, printNote } from "../print.ts";

type Pairs = Record<string, string>;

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
    .action(async (sources: string[], options: { output: string; column?: Pairs; set?: Pairs; json?: boolean }) => {
      const { importRuns } = await import("../../results/import/index.ts");
      const imported = await importRuns(sources, options.output, { columns: options.column, values: options.set });
      const { summarize } = await import("../../analysis/summary.ts");
      const summary = await summarize([options.output]);
      if (options.json) return printJson({ ...imported, ...summary });
      const { counted } = await import("../../analysis/formats.ts");
      const { summaryTable } = await import("../summary-table.ts");
      for (const note of imported.notes) printNote(note);
      const held = imported.skipped > 0 ? ` It already held ${counted(imported.skipped, "trial")}.` : "";
      print(`Added ${counted(imported.added, "trial")} to ${options.output}.${held}\n\n${summaryTable(summary)}`);
    });
}

export function addPair(text: string, pairs: Pairs = {}): Pairs {
  const [, name, value] = /^\s*([^=]+?)\s*=\s*(.*\S)\s*$/s.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...pairs, [name.toLowerCase()]: value };
}
