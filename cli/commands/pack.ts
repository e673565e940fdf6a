import type { Command } from "commander";
import type { PackFlags } from "../packs.ts";

export function registerPack(program: Command): void {
  program
    .command("pack")
    .description("write a whole run as one small file, which every command that reads runs can open")
    .argument("<run>", "a run folder")
    .option("-o, --output <file>", "default: the folder's path with .hgz")
    .option("--force", "replace what is at the path")
    .option("--json", "print the path and its size")
    .addHelpText("after", "\nExample:\n  harnessgrid pack runs/first")
    .action(async (run: string, flags: PackFlags) => (await import("../packs.ts")).printPack(run, flags));
}

export function registerUnpack(program: Command): void {
  program
    .command("unpack")
    .description("turn a pack into a run folder again, to resume, replay or regrade it")
    .argument("<pack>", "a file that pack wrote")
    .option("-o, --output <run>", "default: the pack's path without .hgz")
    .option("--json", "print the path")
    .addHelpText("after", "\nExample:\n  harnessgrid unpack runs/first.hgz -o runs/copy")
    .action(async (pack: string, flags: PackFlags) => (await import("../packs.ts")).printUnpack(pack, flags));
}
