import { type Overrides, readGrid } from "../runner/grid.ts";
import { staleVerifiers } from "../runner/regrade/kept-verifiers.ts";
import { cleanUp } from "../sandbox/clean.ts";
import { EXIT } from "./exit-codes.ts";
import { print, printJson, printNote } from "./print.ts";
import { table } from "./table.ts";

export type CleanFlags = { images?: boolean; verifiers?: boolean; dryRun?: boolean; json?: boolean };

const HEADINGS = ["kind", "name", "action", "why"];

export async function clean(file: string | undefined, overrides: Overrides, flags: CleanFlags): Promise<void> {
  const { sandbox = "auto" } = readGrid(file, overrides).settings;
  const cleaning = await cleanUp(sandbox, flags, flags.verifiers ? staleVerifiers() : []);
  const { items, notes } = cleaning;
  if (items.some(({ action }) => action === "failed")) process.exitCode = EXIT.incomplete;
  if (flags.json) return printJson(cleaning);
  for (const note of notes) printNote(note);
  const rows = items.flatMap(({ kind, name, action, why = "" }) =>
    action === "kept" ? [] : [[kind, name, action, why]],
  );
  print(rows.length > 0 ? table(HEADINGS, rows) : "Nothing to remove.");
  const reasons = items.flatMap(({ action, why }) => (action === "kept" ? why : []));
  for (const why of new Set(reasons)) print(`Kept ${reasons.filter((it) => it === why).length}: ${why}.`);
}
