import { examine } from "../runner/doctor/index.ts";
import { type Overrides, readGrid } from "../runner/grid.ts";
import { EXIT } from "./exit-codes.ts";
import { print, printJson, printNote } from "./print.ts";
import { table } from "./table.ts";

const HEADINGS = ["check", "status", "detail"];

export async function doctor(
  file: string | undefined,
  overrides: Overrides,
  { output = "runs", json }: { output?: string; json?: boolean },
): Promise<void> {
  const grid = readGrid(file, overrides);
  const findings = await examine(grid, output);
  const ok = findings.every(({ status }) => status !== "failed");
  if (!ok) process.exitCode = EXIT.checkFailed;
  if (json) return printJson({ ok, findings });
  const rows = findings.map(({ check, status, detail, fix }) => [
    check,
    status,
    [...detail.split("\n"), ...(fix ? [`Fix: ${fix}`] : [])],
  ]);
  print(table(HEADINGS, rows));
  if (grid.settings.models || grid.settings.tasks) return;
  printNote(
    "\nTo check keys, endpoints and tasks too, give a grid or the flags of run: doctor -m VENDOR/MODEL -p starter",
  );
}
