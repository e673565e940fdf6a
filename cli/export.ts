import { type ExportOptions, exportRuns } from "../analysis/export.ts";
import { counted } from "../analysis/formats.ts";
import { print, printJson } from "./print.ts";

export type ExportFlags = ExportOptions & { output: string; json?: boolean };

export async function printExport(runs: string[], flags: ExportFlags): Promise<void> {
  const exported = await exportRuns(runs, flags.output, flags);
  if (flags.json) return printJson(exported);
  const what = counted(exported.written, (flags.table ?? "trials") === "trials" ? "trial" : "row");
  const left = exported.skipped > 0 ? ` Left out ${counted(exported.skipped, "trial")} with no transcript.` : "";
  print(`Wrote ${what} to ${exported.path}.${left}`);
}
