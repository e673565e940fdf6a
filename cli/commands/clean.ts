import type { Command } from "commander";
import type { CleanFlags } from "../clean.ts";
import { overridesOf, withSettingFlags } from "../flags/grid.ts";

export function registerClean(program: Command): void {
  withSettingFlags(program.command("clean"), ["sandbox"])
    .description("remove what your killed runs left: containers, networks, volumes, pods and temporary files")
    .argument("[grid]", "a grid file, which says where its sandboxes are")
    .option("--images", "also the images that you built and the harnesses copied to the engine")
    .option("--verifiers", "also regrade's copies of the verifiers that no run has used for 30 days")
    .option("--dry-run", "list it, and remove nothing")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExamples:\n  harnessgrid clean\n  harnessgrid clean --images --dry-run")
    .action(async (grid: string | undefined, flags: CleanFlags) => {
      await (await import("../clean.ts")).clean(grid, overridesOf({ ...flags }), flags);
    });
}
