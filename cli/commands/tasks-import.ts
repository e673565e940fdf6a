import type { Command } from "commander";
import { FORMATS } from "../../tasks/import/formats.ts";
import type { ImportOptions } from "../../tasks/import/types.ts";
import { addPair } from "../flags/values.ts";

export function registerTasksImport(tasks: Command): void {
  const formats = Object.entries(FORMATS).map(([name, { source }]) => `  ${name.padEnd(18)}${source}`);
  tasks
    .command("import")
    .description("write Harbor tasks from another suite, or from questions and answers")
    .argument("<format>", "one of those below")
    .argument("<source>", "a folder, or rows as JSONL, JSON, CSV or Parquet")
    .requiredOption("-o, --output <dir>", "the folder to put the tasks in; nothing in it is overwritten")
    .option("--skip-unfit", "leave out the tasks that cannot be imported, and name them")
    .option("--allow-internet", "let the agent reach the internet, where the answers to public suites are")
    .option("--grade <how>", "qa: exact, or judge for the grid's judge model (default: exact; judge for HLE)")
    .option("--column <name=heading>", "qa: where the question, answer, id or image is; repeatable", addPair)
    .option("--images <how>", "qa: file, to give a question's image as a file (default: such a question is unfit)")
    .option("--package <requirement>", "automationbench: what pip installs, at the version that the rows are from")
    .option("--json", "print the tasks written and those left out")
    .addHelpText(
      "after",
      `
Formats and their sources:
${formats.join("\n")}

Examples:
  harnessgrid tasks import humaneval HumanEval.jsonl.gz -o tasks/humaneval
  harnessgrid tasks import qa questions.csv --grade judge -o tasks/questions`,
    )
    .action(async (format: string, source: string, flags: ImportOptions & { output: string; json?: boolean }) => {
      const { runImport } = await import("../tasks/import.ts");
      await runImport(format, source, flags);
    });
}
