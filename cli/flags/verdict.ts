import { type Command, InvalidArgumentError, Option } from "commander";
import { parsePercent } from "../../analysis/percent.ts";
import { messageOf } from "../../support/errors.ts";
import { repeated } from "./values.ts";

export function withFormatFlags(command: Command): Command {
  return command.option("--json", "print JSON").addOption(new Option("--markdown", "print Markdown").conflicts("json"));
}

export function percentFlag(text: string): number {
  try {
    return parsePercent(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function marginOption(description: string): Option {
  return new Option("--margin <points>", description).argParser((text) => {
    const margin = percentFlag(text);
    if (margin > 0 && margin < 1) return margin;
    throw new InvalidArgumentError("It must be above 0 and below 100 points.");
  });
}

export function withClaimFlag(command: Command): Command {
  return command.option("--claim <claim>", "show this claim beside each run; repeatable", repeated);
}
