import { InputError, isSystemError } from "../../support/errors.ts";
import { groupBy } from "../../support/group.ts";
import { suggest } from "../../support/suggest.ts";
import { FORMATS } from "./formats.ts";
import type { Draft, Entry, ImportOptions, Unfit } from "./types.ts";
import { writeTasks } from "./write.ts";

const MAX_TASKS = 100_000;
const MAX_NAMED = 10;

export interface Imported {
  format: string;
  output: string;
  /** `name` is the folder's, and `id` the suite's own. */
  tasks: { name: string; id: string; notes: string[] }[];
  skipped: Unfit[];
}

/** Turns another suite's tasks into Harbor tasks in `output`: all of them, or none. */
export async function importTasks(
  typedFormat: string,
  source: string,
  output: string,
  options: ImportOptions,
  interrupt: AbortSignal,
): Promise<Imported> {
  const format = typedFormat.toLowerCase();
  const entries = await readEntries(format, source, options);
  if (entries.length === 0)
    throw new InputError(`${source}: it holds no ${format} task. Give ${FORMATS[format]?.source}.`);
  if (entries.length > MAX_TASKS) throw new InputError(`${source}: it has more than ${MAX_TASKS} tasks. Split it.`);

  const skipped = entries.filter((entry): entry is Unfit => "reason" in entry);
  const drafts = entries.filter((entry): entry is Draft => !("reason" in entry));
  // Leaving tasks out unasked would give a score for another suite than the one named.
  if (drafts.length === 0 || (skipped.length > 0 && !options.skipUnfit)) {
    const heading = `${source}: ${skipped.length} of ${entries.length} tasks cannot be imported:`;
    const advice = drafts.length > 0 ? ["To import the others, pass --skip-unfit."] : [];
    throw new InputError([heading, ...byRemark(skipped.map(({ id, reason }) => [id, reason])), ...advice].join("\n"));
  }
  const marked = drafts.map((it) => ({
    ...it,
    config: { ...it.config, metadata: { suite: format, ...it.config.metadata } },
  }));
  const names = await writeTasks(marked, output, interrupt);
  const tasks = drafts.map(({ id, notes = [] }, index) => ({ name: names[index] ?? id, id, notes }));
  return { format, output, tasks, skipped };
}

async function readEntries(format: string, source: string, options: ImportOptions): Promise<Entry[]> {
  const known = Object.hasOwn(FORMATS, format) ? FORMATS[format] : undefined;
  if (!known) throw new InputError(`Unknown format "${format}". ${suggest(format, Object.keys(FORMATS))}`);
  for (const option of Object.values(FORMATS).flatMap((it) => it.options)) {
    if (options[option] === undefined || known.options.includes(option)) continue;
    throw new InputError(`--${option.replace(/[A-Z]/, (it) => `-${it.toLowerCase()}`)} does not apply to ${format}.`);
  }
  try {
    return await (await known.load())(source, options);
  } catch (error) {
    throw isSystemError(error) ? new InputError(`${source}: cannot be read: ${error.message}.`) : error;
  }
}

/** A line for each remark, naming the tasks that it is about. */
export function byRemark(pairs: [name: string, remark: string][]): string[] {
  return groupBy(pairs, ([, remark]) => [remark]).map((group) => {
    const [[, remark]] = group;
    const names = group.map(([name]) => name);
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
    return `  ${names.slice(0, MAX_NAMED).join(", ")}${more}: ${remark}.`;
  });
}
