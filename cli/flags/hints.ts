import type { Command } from "commander";

/** Flags that people bring from Harbor, from a grid's keys or from another command, and what does their job. */
const OF_A_GRID: [flags: string[], hint: string][] = [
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

/** Answers such a flag with its hint, in place of the guess that Commander makes from its spelling. */
export function withFlagHints(command: Command, hints = OF_A_GRID): Command {
  return command.configureOutput({
    outputError(message, write) {
      const flag = /^error: unknown option '([^'=]+)/.exec(message)?.[1] ?? "";
      const hint = hints.find(([flags]) => flags.includes(flag))?.[1];
      write(hint ? `error: unknown option '${flag}'. ${hint}\n` : message);
    },
  });
}
