import type { Command } from "commander";
import type { RunFlags } from "../run-grid.ts";
import { type FlagHints, withFlagHints } from "./flag-hints.ts";
import { overridesOf, withGridFlags } from "./grid-flags.ts";
import { marginOption } from "./verdict-flags.ts";

const HINTS: FlagHints = [
  [["-c", "--config"], "Name a grid file first: harnessgrid run grid.yaml. `harnessgrid init` writes one."],
  [["-d", "--dataset", "--repo", "--tasks"], "-p takes a suite's name, a git URL or a folder."],
  [["--jobs-dir", "--job-name"], "-o names the run's own folder."],
  [["--harness"], "-a names a harness."],
  [["--repeats"], "-k sets the repeats."],
  [["--concurrency"], "-n sets the trials at once."],
  [["--dry-run"], "`harnessgrid plan` shows what would run, and spends nothing."],
  [["--effort"], "Write it in a grid or a profile, as in `effort: high`."],
  [
    ["--ak", "--agent-kwarg", "--ae", "--agent-env", "--skill", "--mcp-config"],
    "Set it in a profile, and pass --profile FILE.",
  ],
  [
    ["--base-url", "--api-key", "--api-key-name", "--api-format"],
    "Give the model a base_url, api_key_env and protocol in a grid. `harnessgrid init` writes an example.",
  ],
  [["--timeout-multiplier"], "A grid's limits.time_sec can shorten a timeout. Only a task's own file can lengthen it."],
  [["--resume"], "The same command again resumes a run."],
];

export function registerRun(program: Command): void {
  withGridFlags(withFlagHints(program.command("run"), HINTS))
    .description("run a grid; the same command again resumes it")
    .option("-o, --output <folder>", "the run folder (default: runs/NAME)")
    .option("--shard <I/N>", "run one Nth of the tasks, with their share of the budget, into RUN/shard-I-of-N")
    .option("--until-decided", "stop once an anytime-valid test finds the best cell, or passes or fails a gate")
    .option("--baseline <run>", "with --until-decided: gate the grid's one cell against this earlier run")
    .option("--baseline-cell <cell>", "with --until-decided: the baseline's cell, in that run or else in the grid")
    .addOption(marginOption("with a baseline: how many points of pass rate the candidate may lose (default: 5)"))
    .addHelpText(
      "after",
      "\nExamples:\n  harnessgrid run grid.yaml -o runs/first\n  harnessgrid run -p starter -a oracle\n  harnessgrid run grid.yaml -k 10 --until-decided",
    )
    .action(async (grid: string | undefined, options: RunFlags) => {
      const { runGrid } = await import("../run-grid.ts");
      await runGrid(grid, overridesOf({ ...options }), options);
    });
}
