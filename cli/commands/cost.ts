import type { Command } from "commander";
import type { CostFlags } from "../cost.ts";
import { withFormatFlags } from "../flags/verdict.ts";

export function registerCost(program: Command): void {
  withFormatFlags(program.command("cost"))
    .description("show the bill by cell, window and token kind, the cost per success, and both at other rates")
    .argument("<runs...>", "run folders")
    .option("--window <window>", "reprice every request at peak or at off-peak rates")
    .option("--at <instant>", "reprice every request as if sent at this instant, such as 2027-01-04T09:30+08:00 or now")
    .option("--tariff <model>", "reprice at the tariff of a model of the runs or the catalogue, or at a tariff file")
    .option("--currency <code>", "which of that vendor's price lists to use (default: the runs' currency)")
    .addHelpText(
      "after",
      "\nExamples:\n  harnessgrid cost runs/first\n  harnessgrid cost runs/day runs/night --tariff deepseek/deepseek-flash --window off-peak",
    )
    .action(async (runs: string[], flags: CostFlags) => {
      const { printCost } = await import("../cost.ts");
      await printCost(runs, flags);
    });
}
