import { resolve } from "node:path";
import type { Command } from "commander";
import { print, printJson, printNote } from "../print.ts";
import { repeated } from "./repeated.ts";

const EXAMPLES = `
Examples:
  harnessgrid report runs/first runs/second -o both.html
  harnessgrid report runs/first --no-trajectories --charts figures`;

interface ReportFlags {
  output: string;
  trajectories: boolean;
  charts?: string;
  claim?: string[];
  json?: boolean;
}

/** `view` takes it too. */
export function withClaimFlag(command: Command): Command {
  return command.option("--claim <claim>", "show this claim beside each run; repeatable", repeated);
}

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
    .action(async (runs: string[], { output, json, claim, ...options }: ReportFlags) => {
      const { writeReport } = await import("../../dashboards/report.ts");
      const { summary, trajectories, ...written } = await writeReport(runs, output, { ...options, claims: claim });
      const [report, charts] = [resolve(output), written.charts.map((file) => resolve(file))];
      if (json) printJson({ report, charts, trajectories, ...summary });
      else print([report, ...charts].join("\n"));
      if (trajectories?.left_out) {
        const { kept, left_out } = trajectories;
        printNote(
          `The report has room for the trajectories of ${kept} of ${kept + left_out} trials. \`view\` opens them all.`,
        );
      }
    });
}
