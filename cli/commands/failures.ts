import type { Command } from "commander";
import type { FailuresFlags } from "../failures.ts";
import { withFormatFlags } from "../flags/verdict.ts";

export function registerFailures(program: Command): void {
  const command = program
    .command("failures")
    .description("say why trials did not pass, and which passes look like cheating")
    .argument("<runs...>", "run folders")
    .option("--label <label>", "list every trial with this label")
    .option("--all", "list every trial that did not pass, not three for each label");
  withFormatFlags(command)
    .addHelpText("after", "\nExample:\n  harnessgrid failures runs/first --label false-done")
    .action(async (runs: string[], flags: FailuresFlags) =>
      (await import("../failures.ts")).printFailures(runs, flags),
    );
}
