import { counted } from "../../analysis/formats.ts";
import { type Overrides, readGrid } from "../../runner/grid.ts";
import { InputError } from "../../support/errors.ts";
import { findEntries } from "../../tasks/find.ts";
import { listingOf } from "../../tasks/listing.ts";
import { selectTasks } from "../../tasks/select.ts";
import { print, printJson, printNote } from "../print.ts";
import { table } from "../table.ts";
import { asGrid } from "./sources.ts";

export function listTasks(operands: string[], overrides: Overrides, { json }: { json?: boolean }): void {
  const { settings, baseDir, locate, source } = readGrid(...asGrid(operands, overrides));
  if (!settings.tasks) throw new InputError(`${source}: names no tasks.`);
  const found = settings.tasks.flatMap((it) => findEntries(it, baseDir("tasks"), { nested: true }));
  // A count must pick the same tasks here as in a run, which never sees the nested ones.
  const isCounted = (settings.sample ?? settings.max_tasks) !== undefined && found.some(({ isNested }) => !isNested);
  const entries = isCounted ? found.filter(({ isNested }) => !isNested) : found;
  const rows = selectTasks(entries, settings, locate).map(listingOf);
  if (json) {
    printJson(rows);
    return;
  }

  const hasProblems = rows.some(({ problems }) => problems.length > 0);
  const columns = ["Task", "Difficulty", "Tags", ...(hasProblems ? ["Cannot run"] : [])];
  const cells = rows.map(({ name, difficulty, tags, problems }) =>
    [name, difficulty ?? "", tags.join(", "), problems].slice(0, columns.length),
  );
  print(table(columns, cells));
  const pins = [...new Set(rows.flatMap(({ suite }) => suite ?? []))].map(({ url, commit }) => `${url} at ${commit}`);
  printNote([`${rows.length} of ${counted(found.length, "task")}`, ...pins].join(", from "));
}
