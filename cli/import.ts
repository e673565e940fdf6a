import { counted } from "../analysis/formats.ts";
import { summarize } from "../analysis/summary.ts";
import { importRuns } from "../results/import/index.ts";
import { print, printJson, printNote } from "./print.ts";
import { summaryTable } from "./summary-table.ts";

export interface ImportFlags {
  output: string;
  column?: Record<string, string>;
  set?: Record<string, string>;
  json?: boolean;
}

export async function printImport(sources: string[], { output, column, set, json }: ImportFlags): Promise<void> {
  const imported = await importRuns(sources, output, { columns: column, values: set });
  const summary = await summarize([output]);
  if (json) return printJson({ ...imported, ...summary });
  for (const note of imported.notes) printNote(note);
  const held = imported.skipped > 0 ? ` It already held ${counted(imported.skipped, "trial")}.` : "";
  print(`Added ${counted(imported.added, "trial")} to ${output}.${held}\n\n${summaryTable(summary)}`);
}
