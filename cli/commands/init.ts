import type { Command } from "commander";

export function registerInit(program: Command): void {
  program
    .command("init")
    .description("write a commented grid that runs as it is, for free")
    .argument("[file]", "a .yaml file, or a folder to put grid.yaml in", "grid.yaml")
    .addHelpText("after", "\nExample:\n  harnessgrid init && harnessgrid run grid.yaml")
    .action(async (file: string) => (await import("../init.ts")).writeGrid(file));
}
