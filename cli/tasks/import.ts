import { counted } from "../../analysis/formats.ts";
import { byRemark, importTasks } from "../../tasks/import/index.ts";
import type { ImportOptions } from "../../tasks/import/types.ts";
import { print, printJson, printNote } from "../print.ts";
import { wholeOrNothing } from "../stopping.ts";

export async function runImport(
  format: string,
  source: string,
  flags: ImportOptions & { output: string; json?: boolean },
): Promise<void> {
  const imported = await wholeOrNothing((interrupt) => importTasks(format, source, flags.output, flags, interrupt));
  if (!imported) return;
  if (flags.json) return printJson(imported);

  const { tasks, skipped, output } = imported;
  const notes = byRemark(tasks.flatMap(({ name, notes }) => notes.map((note): [string, string] => [name, note])));
  if (notes.length > 0) printNote(["Notes:", ...notes].join("\n"));
  const reasons = byRemark(skipped.map(({ id, reason }) => [id, reason]));
  if (skipped.length > 0) printNote([`Left out ${counted(skipped.length, "task")}:`, ...reasons].join("\n"));
  print(`Wrote ${counted(tasks.length, "task")} to ${output}.`);
}
