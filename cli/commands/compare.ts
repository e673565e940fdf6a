import { type Command, Option } from "commander";
import type { CompareFlags } from "../compare.ts";
import { positive, repeated } from "../flags/values.ts";
import { withFormatFlags } from "../flags/verdict.ts";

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
    .action(async (runs: string[], flags: CompareFlags) =>
      (await import("../compare.ts")).printComparison(runs, flags),
    );
}
