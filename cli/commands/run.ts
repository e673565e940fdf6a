import type { Command } from "commander";
import { overridesOf, withGridFlags } from "../flags/grid.ts";
import { withFlagHints } from "../flags/hints.ts";
import { marginOption } from "../flags/verdict.ts";
import type { RunFlags } from "../run.ts";

export function registerRun(program: Command): void {
  withGridFlags(withFlagHints(program.command("run")))
    .description("run a grid; the same command again resumes it")
    .option("-o, --output <folder>", "the run folder (default: runs/NAME)")
    .option("--shard <I/N>", "run one Nth of the tasks, with their share of the budget, into RUN/shard-I-of-N")
    .option("--until-decided", "stop once an anytime-valid test finds the best cell, or passes or fails a gate")
    .option("--baseline <run>", "with --until-decided: gate the grid's one cell against this earlier run")
    .option("--baseline-cell <cell>", "with --until-decided: the baseline's cell, in that run or else in the grid")
    .addOption(marginOption("with a baseline: how many points of pass rate the candidate may lose (default: 5)"))
    .addHelpText(
      "after",
      "\nExamples:\n  harnessgrid run grid.yaml -o runs/first\n  harnessgrid run -p starter -a oracle\n  harnessgrid run grid.yaml -k 10 --until-decided",
    )
    .action(async (grid: string | undefined, options: RunFlags) => {
      const { runGrid } = await import("../run.ts");
      await runGrid(grid, overridesOf({ ...options }), options);
    });
}
