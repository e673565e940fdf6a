import type { Command } from "commander";
import { positive } from "../flags/values.ts";
import type { ShowOptions } from "../show.ts";

export function registerShow(program: Command): void {
  program
    .command("show")
    .description("print what happened in a trial, step by step")
    .argument("<trial>", "its folder, its id, or a part of its id that no other has")
    .argument("[runs...]", "where to look for the id; default: this folder if it is a run, or else runs/*")
    .option("--attempt <number>", "default: the one that stands for the trial", positive)
    .option("--step <number>", "print only this step, in full", positive)
    .option("--full", "do not shorten long texts")
    .option("--json", "print the attempt's record and its steps")
    .addHelpText("after", "\nExample:\n  harnessgrid show fix-git_flash_dsh_standard_0 runs/first --step 12")
    .action(async (trial: string, runs: string[], options: ShowOptions) => {
      const { showTrial } = await import("../show.ts");
      await showTrial(trial, runs, options);
    });
}
