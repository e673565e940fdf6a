import { type ExportOptions, exportRuns } from "../analysis/export.ts";
import { counted } from "../analysis/formats.ts";
import { OTHER_TRIALS } from "../results/unfinished.ts";
import { print, printJson } from "./print.ts";

export type ExportFlags = ExportOptions & { output: string; json?: boolean };

export async function printExport(runs: string[], flags: ExportFlags): Promise<void> {
  const exported = await exportRuns(runs, flags.output, flags);
  if (flags.json) return printJson(exported);
  const what = counted(exported.written, (flags.table ?? "trials") === "trials" ? "trial" : "row");
  const others = [
    exported.skipped > 0 && `${counted(exported.skipped, "trial")} with no transcript`,
    exported.unfinished > 0 && counted(exported.unfinished, "unfinished trial"),
  ].filter(Boolean);
  const place = flags.format === "atif" ? OTHER_TRIALS : "It also";
  print(`Wrote ${what} to ${exported.path}.${others.length > 0 ? ` ${place} lists ${others.join(" and ")}.` : ""}`);
}
