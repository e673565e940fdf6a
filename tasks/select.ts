import { hash } from "node:crypto";
import picomatch from "picomatch";
import { InputError } from "../support/errors.ts";
import { suggest } from "../support/suggest.ts";
import type { TaskEntry } from "./find.ts";

type ListKey = "include" | "exclude" | "tags" | "exclude_tags" | "difficulty";
export type Filters = { [Key in ListKey]?: string[] | undefined } & {
  [Key in "sample" | "seed" | "max_tasks"]?: number | undefined;
};

/** The tasks that the filters keep, in the order given. `locate` says where a filter was written. */
export function selectTasks(
  tasks: TaskEntry[],
  filters: Filters,
  locate: (key: keyof Filters, ...index: number[]) => string,
): TaskEntry[] {
  let kept = tasks;
  /** A value that matches nothing is a slip, and would run other tasks than were meant. */
  const apply = (key: ListKey, keepsMatches: boolean, labelsOf?: (task: TaskEntry) => string[]): void => {
    const matches = filters[key]?.flatMap((value, index) => {
      const label = value.toLowerCase();
      const found = tasks.filter(labelsOf ? (task) => labelsOf(task).includes(label) : named(value));
      if (found.length > 0) return found;
      const hint = labelsOf ? suggest(value, [...new Set(tasks.flatMap(labelsOf))].sort()) : "";
      throw new InputError(`${locate(key, index)}: "${value}" matches no task. ${hint}`.trim());
    });
    if (!matches) return;
    const matched = new Set(matches);
    kept = kept.filter((task) => matched.has(task) === keepsMatches);
    if (kept.length === 0) throw new InputError(`${locate(key)}: every task is excluded.`);
  };
  apply("include", true);
  apply("tags", true, ({ tags }) => tags);
  apply("difficulty", true, ({ difficulty }) => (difficulty ? [difficulty] : []));
  apply("exclude", false);
  apply("exclude_tags", false, ({ tags }) => tags);
  return sampled(kept, filters).slice(0, filters.max_tasks);
}

function shortName({ name }: TaskEntry): string {
  return name.replace(/^.*\//, "");
}

function named(pattern: string): (task: TaskEntry) => boolean {
  const isMatch = picomatch(pattern, { dot: true, bash: true });
  return (task) => isMatch(task.name) || isMatch(shortName(task));
}

/** Each task draws by its own name, so order does not matter, and a larger sample holds every smaller one. */
function sampled(tasks: TaskEntry[], { sample, seed = 0 }: Filters): TaskEntry[] {
  if (sample === undefined) return tasks;
  const drawn = tasks
    .map((task) => ({ task, draw: hash("sha256", JSON.stringify(["sample", seed, shortName(task)])) + task.name }))
    .sort((a, b) => (a.draw < b.draw ? -1 : 1));
  const chosen = new Set(drawn.slice(0, sample).map(({ task }) => task));
  return tasks.filter((task) => chosen.has(task));
}
