import type { Command } from "commander";
import { withSettingFlags } from "../flags/grid.ts";
import { positive } from "../flags/values.ts";
import type { ForkFlags } from "../fork.ts";

const EXAMPLES = `
Examples:
  harnessgrid fork runs/first/trials/TRIAL --at 12 -m deepseek/deepseek-v4-pro
  harnessgrid fork cache-loader_flash runs/first --at 12 --profile standard --budget "1 USD"`;

export function registerFork(program: Command): void {
  withSettingFlags(program.command("fork"), ["pass_env", "allow"])
    .description("replay a trial to a step, then go on live with another model or profile; it counts towards no score")
    .argument("<trial>", "its folder, its id, or a part of its id that no other has")
    .argument("[runs...]", "where to look for the id; default: this folder if it is a run, or else runs/*")
    .requiredOption("--at <step>", "the last step to replay, as `show` numbers them", positive)
    .option("--attempt <number>", "default: the one that stands for the trial", positive)
    .option("-m, --model <model>", "one of the run's, of the catalogue, or of --grid (default: the trial's)")
    .option("--profile <profile>", "one of the run's, a shipped one or a file (default: the trial's)")
    .option("--grid <file>", "a grid that describes the model")
    .option("--budget <amount>", 'the most to spend, as in "2 USD"')
    .option("-p, --path <tasks>", "where the task is now")
    .option("-e, --env <sandbox>", "default: the run's")
    .option("-o, --output <folder>", "default: RUN/forks/N")
    .option("--trust", "let the run use its own plugins, and this machine's variables and keys")
    .option("--json", "print the fork's record")
    .addHelpText("after", EXAMPLES)
    .action(async (trial: string, runs: string[], flags: ForkFlags) => {
      const { forkTrial } = await import("../fork.ts");
      await forkTrial(trial, runs, flags);
    });
}
