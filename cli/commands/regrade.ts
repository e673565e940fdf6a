import type { Command } from "commander";
import { withSettingFlags } from "../flags/grid.ts";
import type { RegradeFlags } from "../regrade.ts";

export function registerRegrade(program: Command): void {
  withSettingFlags(program.command("regrade"), ["tasks", "concurrency", "pass_env", "allow"])
    .description("run changed verifiers over what a run's trials left behind, and keep both grades; costs nothing")
    .argument("<run>", "a run folder")
    .argument("[tasks...]", "task names (default: every task whose verifier has changed or gave no grade)")
    .option("--partial", "use the new verifier even if some trials cannot be regraded; those become errors")
    .option("--old <tasks...>", "the tasks as they were, if the run was made on another machine")
    .option("--trust", "let a replay run your own plugins on this machine, and read its variables")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      "\nExamples:\n  harnessgrid regrade runs/first\n  harnessgrid regrade runs/first -p fixed-tasks",
    )
    .action(async (run: string, tasks: string[], flags: RegradeFlags) => {
      const { printRegrade } = await import("../regrade.ts");
      await printRegrade(run, tasks, flags);
    });
}
