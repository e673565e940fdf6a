import { type Command, Option } from "commander";
import type { SearchField } from "../../analysis/search.ts";
import { positive } from "../flags/values.ts";
import type { SearchFlags } from "../search.ts";

const FIELDS: SearchField[] = ["system", "user", "agent", "reasoning", "call", "result"];

export function registerSearch(program: Command): void {
  program
    .command("search")
    .description("find text in the transcripts of runs, in any letter case")
    .argument("<text>", "what to find")
    .argument("<runs...>", "run folders")
    .option("--regex", "the text is a JavaScript regular expression")
    .addOption(new Option("--in <fields...>", "look only here").choices(FIELDS))
    .option("--limit <number>", "stop after this many matches", positive)
    .option("--json", "print one array of matches")
    .addHelpText("after", '\nExample:\n  harnessgrid search "pip install" runs/first --in call')
    .action(async (text: string, runs: string[], flags: SearchFlags) => {
      await (await import("../search.ts")).printMatches(text, runs, flags);
    });
}
