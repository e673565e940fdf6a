import type { Command } from "commander";
import { overridesOf, withSettingFlags } from "../flags/grid.ts";
import { repeated } from "../flags/values.ts";
import { marginOption, withFormatFlags } from "../flags/verdict.ts";
import type { ReproduceFlags } from "../reproduce.ts";

const EXAMPLES = `
Shipped claims: deepseek-terminal-bench, deepseek-deepswe, deepseek-automationbench, deepseek-hle.
Exits with 0 for reproduced, 1 for not reproduced, and 3 for inconclusive or not comparable.

Examples:
  harnessgrid reproduce deepseek-terminal-bench --budget "150 USD"
  harnessgrid reproduce ./claim.yaml runs/first`;

export function registerReproduce(program: Command): void {
  const command = program
    .command("reproduce")
    .description("judge a published score against a run; with no run, spend money on the matching one first")
    .argument("<claim>", "a shipped claim's name, or a claim file")
    .argument("[run]", "the run folder to judge")
    .addOption(marginOption("how many points the score may be off (default: the claim's, or 5)"))
    .option("--cell <cell>", "the cell to judge (default: the one that departs least from the claim)")
    .option("-o, --output <folder>", "the folder to run into (default: runs/CLAIM)")
    .option("--from <run>", "forecast from an earlier run, not from the first trials; repeatable", repeated)
    .option("--dry-run", "show the plan, the departures and the forecast, and spend nothing");
  withFormatFlags(withSettingFlags(command))
    .addHelpText("after", EXAMPLES)
    .action(async (claim: string, run: string | undefined, flags: ReproduceFlags) => {
      await (await import("../reproduce.ts")).reproduce(claim, run, overridesOf({ ...flags }), flags);
    });
}
