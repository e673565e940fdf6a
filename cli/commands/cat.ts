import type { Command } from "commander";

export function registerCat(program: Command): void {
  program
    .command("cat")
    .description("print files of a run as they were written, whether or not they are compressed now")
    .argument("<files...>", "such as requests.jsonl, or an attempt's transcript.jsonl, trajectory.jsonl or agent.log")
    .addHelpText("after", "\nExample:\n  harnessgrid cat runs/first/requests.jsonl")
    .action(async (files: string[]) => (await import("../cat.ts")).printFiles(files));
}
