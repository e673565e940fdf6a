import type { Command } from "commander";
import { overridesOf, withGridFlags } from "../flags/grid.ts";
import { withFlagHints } from "../flags/hints.ts";
import { repeated } from "../flags/values.ts";
import type { ForecastFlags } from "../forecast.ts";

const EXAMPLES = `
Examples:
  harnessgrid plan -p starter -a builtin -a dsh -m deepseek/deepseek-flash -k 3
  harnessgrid plan grid.yaml --from runs/first --window off-peak
  harnessgrid plan grid.yaml --pilot 5 -o runs/second --budget "20 USD"`;

export function registerPlan(program: Command): void {
  withGridFlags(withFlagHints(program.command("plan")))
    .description("check a grid, show what it would run, and forecast its cost and duration; only --pilot spends")
    .option("--from <run>", "forecast from an earlier run; repeatable", repeated)
    .option("--pilot <count>", "spend money on the first trials of each cell, and forecast the rest from them")
    .option("-o, --output <folder>", "forecast what is left to run in this folder (default with --pilot: runs/NAME)")
    .option("--at <instant>", "when the run would start, such as 2027-01-04T18:00+08:00 (default: now)")
    .addHelpText("after", EXAMPLES)
    .action(async (grid: string | undefined, options: ForecastFlags) => {
      const overrides = overridesOf({ ...options });
      if ((options.from ?? options.pilot ?? options.output ?? options.at) === undefined) {
        await (await import("../plan.ts")).printPlan(grid, overrides, options);
      } else {
        await (await import("../forecast.ts")).printForecast(grid, overrides, options);
      }
    });
}
