import type { Command } from "commander";
import { overridesOf, withGridFlags } from "../flags/grid.ts";

export function registerDoctor(program: Command): void {
  withGridFlags(program.command("doctor"))
    .description("check sandboxes and disk, and a grid's keys and endpoints; spends nothing")
    .option("-o, --output <folder>", "where the run would go (default: runs)")
    .addHelpText(
      "after",
      "\nExamples:\n  harnessgrid doctor\n  harnessgrid doctor -m deepseek/deepseek-flash -p starter\n  harnessgrid doctor grid.yaml --env-file .env",
    )
    .action(async (grid: string | undefined, flags: { output?: string; json?: boolean }) => {
      await (await import("../doctor.ts")).doctor(grid, overridesOf({ ...flags }), flags);
    });
}
