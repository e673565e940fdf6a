import type { Command } from "commander";
import { withFlagHints } from "../flags/hints.ts";
import { marginOption, percentFlag, withFormatFlags } from "../flags/verdict.ts";
import type { GateFlags } from "../gate.ts";

const EXAMPLES = `
Exits with 0 for a pass, 1 for a fail, and 3 when the evidence is not enough for either.

Examples:
  harnessgrid gate runs/main runs/branch --margin 5 --max-cost-increase 20% --junit gate.xml
  harnessgrid gate runs/both --baseline-cell old-model --candidate-cell new-model`;

export function registerGate(program: Command): void {
  const command = program
    .command("gate")
    .description("check that a candidate's pass rate is no more than a margin below a baseline's")
    .argument("<baseline>", "a run folder")
    .argument("[candidate]", "a run folder (default: the baseline's, which then holds both cells)")
    .addOption(marginOption("how many points of pass rate the candidate may lose (default: 5)"))
    .option("--fixed-suite", "judge these very tasks, not tasks like them; repeats then count in full")
    .option("--max-cost-increase <percent>", "how much more a trial may cost", percentFlag)
    .option("--max-time-increase <percent>", "how much longer a trial may take", percentFlag)
    .option("--baseline-cell <cell>", "a model, harness or profile of the baseline, or several joined with commas")
    .option("--candidate-cell <cell>", "the same for the candidate")
    .option("--junit <file>", "also write JUnit XML")
    .option("--summary <file>", "also write Markdown, such as to $GITHUB_STEP_SUMMARY");
  withFlagHints(command, [
    [
      ["--baseline", "--candidate"],
      "Name the run folders first, and choose cells with --baseline-cell and --candidate-cell.",
    ],
  ]);
  withFormatFlags(command)
    .addHelpText("after", EXAMPLES)
    .action(async (baseline: string, candidate: string | undefined, flags: GateFlags) => {
      await (await import("../gate.ts")).printGate(baseline, candidate ?? baseline, flags);
    });
}
