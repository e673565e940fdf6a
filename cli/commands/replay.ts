import type { Command } from "commander";
import { withSettingFlags } from "../flags/grid.ts";
import { repeated } from "../flags/values.ts";
import type { ReplayFlags } from "../replay.ts";

export function registerReplay(program: Command): void {
  withSettingFlags(program.command("replay"), ["pass_env", "allow"])
    .description("run recorded trials again with no provider, and show where each first diverges; costs nothing")
    .argument("<run>", "a run folder, or the folder of one of its trials or attempts")
    .argument("[trials...]", "trial ids, task names or folders (default: every trial)")
    .option("-p, --path <tasks>", "where the tasks are now; repeatable", repeated)
    .option("-e, --env <sandbox>", "docker, local or kubernetes (default: the run's)")
    .option("-n, --n-concurrent <count>", "trials at once", "4")
    .option("--trust", "let the run's profiles run your own plugins on this machine, and read its variables")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExamples:\n  harnessgrid replay runs/first\n  harnessgrid replay runs/first cache-loader")
    .action(async (run: string, trials: string[], flags: ReplayFlags) => {
      const { printReplay } = await import("../replay.ts");
      await printReplay(run, trials, flags);
    });
}
