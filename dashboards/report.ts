import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Summary } from "../analysis/summary.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { pageHtml } from "./page.ts";
import { readDashboard } from "./read-dashboard.ts";
import { embedTrajectories } from "./trajectory/embed.ts";

/** Writes one HTML file that needs no network, and returns the summary that it shows. */
export async function writeReport(dirs: string[], file: string): Promise<Summary> {
  // This also keeps a slip of the keyboard from overwriting a grid or a run's record.
  if (!/\.html?$/i.test(file)) throw new InputError(`${file}: a report's name must end in .html.`);
  const dashboard = await readDashboard(dirs);
  const page = pageHtml(dashboard, (await embedTrajectories(dirs)).markup);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, page);
  } catch (error) {
    throw new InputError(`${file}: cannot be written: ${messageOf(error)}.`);
  }
  return dashboard.summary;
}
