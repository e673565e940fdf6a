import { resolve } from "node:path";
import { writeReport } from "../dashboards/report.ts";
import { print, printJson, printNote } from "./print.ts";

export interface ReportFlags {
  output: string;
  trajectories: boolean;
  charts?: string;
  claim?: string[];
  json?: boolean;
}

export async function printReport(runs: string[], { output, json, claim, ...options }: ReportFlags): Promise<void> {
  const { summary, trajectories, ...written } = await writeReport(runs, output, { ...options, claims: claim });
  const [report, charts] = [resolve(output), written.charts.map((file) => resolve(file))];
  if (json) printJson({ report, charts, trajectories, ...summary });
  else print([report, ...charts].join("\n"));
  if (!trajectories?.left_out) return;
  const { kept, left_out } = trajectories;
  printNote(
    `The report has room for the trajectories of ${kept} of ${kept + left_out} trials. \`view\` opens them all.`,
  );
}
