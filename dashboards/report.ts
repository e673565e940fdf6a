import { join } from "node:path";
import type { Summary } from "../analysis/summary.ts";
import { InputError } from "../support/errors.ts";
import { writeTextFile } from "../support/text-file.ts";
import { pageHtml } from "./page.ts";
import { type DashboardOptions, readDashboard } from "./read-dashboard.ts";
import { forSharing } from "./share.ts";
import { embedTrajectories } from "./trajectory/embed.ts";

export interface ReportOptions extends DashboardOptions {
  /** False leaves out all text from transcripts, and every address and path. */
  trajectories?: boolean | undefined;
  /** A folder for each chart's SVG and spec. */
  charts?: string | undefined;
}

export interface Report {
  summary: Summary;
  /** Counts of trials. Null when trajectories were not wanted. */
  trajectories: { kept: number; left_out: number } | null;
  charts: string[];
}

/** Writes one HTML file that needs no network. */
export async function writeReport(dirs: string[], file: string, options: ReportOptions = {}): Promise<Report> {
  // This also keeps a slip of the keyboard from overwriting a grid or a run's record.
  if (!/\.html?$/i.test(file)) throw new InputError(`${file}: a report's name must end in .html.`);
  const [whole, embedded] = await Promise.all([
    readDashboard(dirs, options),
    options.trajectories === false ? undefined : embedTrajectories(dirs),
  ]);
  const dashboard = embedded ? whole : forSharing(whole);
  writeTextFile(file, pageHtml(dashboard, embedded?.markup));
  const charts: string[] = [];
  if (options.charts !== undefined) {
    const { chartFiles } = await import("./chart-files.ts");
    for (const [name, content] of await chartFiles(dashboard)) {
      const path = join(options.charts, name);
      writeTextFile(path, content);
      charts.push(path);
    }
  }
  const trajectories = embedded ? { kept: embedded.kept, left_out: embedded.leftOut } : null;
  return { summary: dashboard.summary, trajectories, charts };
}
