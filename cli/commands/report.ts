import type { Command } from "commander";
import { withClaimFlag } from "../flags/verdict.ts";
import type { ReportFlags } from "../report.ts";

const EXAMPLES = `
Examples:
  harnessgrid report runs/first runs/second -o both.html
  harnessgrid report runs/first --no-trajectories --charts figures`;

export function registerReport(program: Command): void {
  const command = program
    .command("report")
    .description("write the results of runs as one HTML file that works offline")
    .argument("<runs...>", "run folders")
    .option("-o, --output <file>", "the file to write", "report.html")
    .option("--no-trajectories", "for sharing: leave out all text from transcripts, and every path and endpoint")
    .option("--charts <folder>", "also write each chart there, as SVG and as a Vega-Lite spec");
  withClaimFlag(command)
    .option("--json", "print the paths written and the summary")
    .addHelpText("after", EXAMPLES)
    .action(async (runs: string[], flags: ReportFlags) => (await import("../report.ts")).printReport(runs, flags));
}
