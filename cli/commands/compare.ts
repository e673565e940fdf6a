import { type Command, Option } from "commander";
import type { CompareOptions } from "../../analysis/compare/compare.ts";
import type { FormatFlags } from "../answer.ts";
import { EXIT } from "../exit-codes.ts";
import { positive } from "./positive.ts";
import { repeated } from "./repeated.ts";
import { withFormatFlags } from "./verdict-flags.ts";

const EXAMPLES = `
A cell is named by its model, harness, profile or run, or by several joined with commas.

Examples:
  harnessgrid compare runs/first --by harness
  harnessgrid compare runs/june runs/july --only dsh,minimal --markdown`;

export function registerCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("say which cell is better, with paired tests, intervals and confounds")
    .argument("<runs...>", "run folders")
    .addOption(
      new Option(
        "--by <axis>",
        "what to compare, the rest held equal (default: the axis that varies, or cell)",
      ).choices(["model", "harness", "profile", "run", "cell"]),
    )
    .option("--baseline <cell>", "compare the others with this one alone")
    .option("--only <cell>", "leave out other cells; repeatable", repeated)
    .option("-k <tries>", "the k of pass@k and pass^k (default: the repeats)", positive)
    .option("--slice <key>", "the key of the tasks' metadata to slice by (default: category)");
  withFormatFlags(command)
    .addHelpText("after", EXAMPLES)
    .action(async (runs: string[], options: CompareOptions & FormatFlags) => {
      const [{ compareRuns }, { comparisonInWords, isWithheld }, { printAnswer }] = await Promise.all([
        import("../../analysis/compare/compare-runs.ts"),
        import("../../analysis/compare/wording.ts"),
        import("../answer.ts"),
      ]);
      const comparison = await compareRuns(runs, options);
      printAnswer(comparisonInWords(comparison), comparison, options);
      if (isWithheld(comparison)) process.exitCode = EXIT.incomplete;
    });
}
