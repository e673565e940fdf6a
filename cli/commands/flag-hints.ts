import type { Command } from "commander";

/** Flags that people bring from Harbor, from a grid's keys or from another command, and what does their job. */
export type FlagHints = [flags: string[], hint: string][];

/** Answers such a flag with its hint, in place of the guess that Commander makes from its spelling. */
export function withFlagHints(command: Command, hints: FlagHints): Command {
  return command.configureOutput({
    outputError(message, write) {
      const flag = /^error: unknown option '([^'=]+)/.exec(message)?.[1] ?? "";
      const hint = hints.find(([flags]) => flags.includes(flag))?.[1];
      write(hint ? `error: unknown option '${flag}'. ${hint}\n` : message);
    },
  });
}
