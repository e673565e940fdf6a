import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, relative, resolve, sep } from "node:path";
import * as z from "zod";
import { InputError, messageOf } from "../support/errors.ts";
import { packagePath } from "../support/package-path.ts";
import { TaskFolder } from "./folder.ts";
import { readTask } from "./read.ts";
import { type FetchedSuite, fetchSuite, type SuitePin } from "./suites/fetch.ts";
import { gitSourceOf, NAMED_SUITES } from "./suites/source.ts";
import type { Task } from "./types.ts";

const STARTER = "starter";
const MAX_DEPTH = 4;

/** Any one of these makes a folder a task, so that a task that lacks the others is reported and not left out. */
const SIGNS_OF_A_TASK = ["task.toml", "instruction.md", "tests/test.sh", "solution/solve.sh", "environment/Dockerfile"];

const text = z.string().optional().catch(undefined);
/** Only what a filter needs. `readTask` is what finds fault with the rest. */
const heading = z.object({
  task: z.object({ name: text, keywords: z.unknown().optional() }).optional().catch(undefined),
  metadata: z.record(z.string(), z.unknown()).catch({}),
});

/** A task that has been found, and whose files have not been read. */
export interface TaskEntry {
  name: string;
  dir: string;
  folder: TaskFolder;
  /** Its tags, keywords, category and language. */
  tags: string[];
  difficulty: string | undefined;
  metadata: Record<string, unknown>;
  /** It lies deeper than a run looks. */
  isNested: boolean;
  fetched: FetchedSuite | undefined;
}

export type FoundTask = Task & { suite?: SuitePin };

export interface FindOptions {
  /** The commits of a run that is being resumed. */
  pins?: SuitePin[];
  /** Also the tasks in folders further down. */
  nested?: boolean;
}

/** The tasks of a suite, a git URL, a task folder or a folder of tasks, by name. Paths are relative to `baseDir`. */
export function findTasks(source: string, baseDir: string): FoundTask[] {
  return findEntries(source, baseDir).map(loadTask);
}

export function findEntries(source: string, baseDir: string, { pins = [], nested }: FindOptions = {}): TaskEntry[] {
  const remote = gitSourceOf(source, baseDir);
  const fetched = remote && fetchSuite(remote, pins);
  const root = fetched?.root ?? (source === STARTER ? packagePath("tasks", STARTER) : resolve(baseDir, source));
  return reading(root, () => {
    const direct = taskFolders(root);
    const deeper = nested || direct.length === 0 ? nestedFolders(root, direct) : [];
    if (direct.length === 0 && (!nested || deeper.length === 0)) throw holdsNoTask(root, deeper[0], fetched);
    const entries = [...direct, ...deeper].map((dir, index) => entryOf(dir, index >= direct.length, fetched));
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    checkNamesDiffer(entries.filter(({ isNested }) => !isNested));
    return entries;
  });
}

export function loadTask({ dir, folder, fetched }: TaskEntry): FoundTask {
  const task = reading(dir, () => readTask(folder));
  if (!fetched) return task;
  const holes = fetched.holes.flatMap(({ path, kind }) => {
    const inTask = relative(dir, join(fetched.root, path));
    return inTask.startsWith(`..${sep}`) ? [] : [`a ${kind} (${inTask})`];
  });
  return { ...task, unsupported: [...task.unsupported, ...holes], suite: fetched.pin };
}

function reading<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    const { syscall, path = place } = error as NodeJS.ErrnoException;
    if (syscall === undefined) throw error;
    throw new InputError(`${path}: cannot be read: ${messageOf(error).split(",")[0]}.`);
  }
}

function entryOf(path: string, isNested: boolean, fetched: FetchedSuite | undefined): TaskEntry {
  const dir = realpathSync.native(path);
  if (fetched && !`${dir}${sep}`.startsWith(fetched.root + sep)) {
    throw new InputError(`${fetched.pin.source}: ${relative(fetched.root, path)} is a link out of the suite.`);
  }
  const folder = new TaskFolder(dir);
  const { task, metadata } = folder.find("task.toml") ? folder.toml(heading) : heading.parse({});
  const tags = wordsIn([metadata.tags, task?.keywords, metadata.category, metadata.language]);
  const [difficulty] = wordsIn([metadata.difficulty]);
  return { name: task?.name ?? basename(dir), dir, folder, tags, difficulty, metadata, isNested, fetched };
}

/** Metadata is free-form: a list, a number, or one text with commas. */
function wordsIn(values: unknown[]): string[] {
  const words = values
    .flat()
    .flatMap((value) => (typeof value === "string" || typeof value === "number" ? String(value).split(",") : []));
  return [...new Set(words.map((word) => word.trim().toLowerCase()).filter(Boolean))];
}

function taskFolders(root: string): string[] {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    const names = [STARTER, ...Object.keys(NAMED_SUITES)].map((name) => `"${name}"`).join(", ");
    throw new InputError(
      `${root}: there is no such folder. Give a task folder, a folder of tasks, a git URL, or one of ${names}.`,
    );
  }
  if (existsSync(join(root, "task.toml"))) return [root];
  const folders = subfolders(root).filter(looksLikeTask);
  return folders.length === 0 && looksLikeTask(root) ? [root] : folders;
}

/** Below a suite, the folders that are no tasks hold all sorts, so only a task.toml counts and no link is followed. */
function nestedFolders(dir: string, direct: string[], depth = 1): string[] {
  if (direct.includes(dir) || depth > MAX_DEPTH + 1) return [];
  if (existsSync(join(dir, "task.toml"))) return [dir];
  return readdirSync(dir, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name))
    .flatMap(({ name }) => nestedFolders(join(dir, name), direct, depth + 1));
}

function holdsNoTask(root: string, deeper: string | undefined, fetched: FetchedSuite | undefined): InputError {
  const place = deeper && resolve(deeper, "..");
  if (fetched && place) {
    const { source, url, folder } = fetched.pin;
    const inside = join(folder, relative(root, place));
    return new InputError(`${source}: holds no task. There are tasks in ${inside}: write ${url}#REF:${inside}.`);
  }
  const hint = place ? `There are tasks in ${place}.` : "A task is a folder with a task.toml.";
  return new InputError(`${fetched?.pin.source ?? root}: holds no task. ${hint}`);
}

/** Links to folders count, since that is how people pick a subset. One that leads nowhere is an error. */
function subfolders(dir: string): string[] {
  return readdirSync(dir)
    .sort()
    .map((name) => join(dir, name))
    .filter((path) => statSync(path).isDirectory());
}

function looksLikeTask(dir: string): boolean {
  if (existsSync(join(dir, "task.toml"))) return true;
  const names = readdirSync(dir);
  if (SIGNS_OF_A_TASK.some((part) => names.includes(part) || existsSync(join(dir, part)))) return true;
  if (names.includes("task.yaml")) {
    throw new InputError(
      `${dir}: is a Terminal-Bench 1 task (task.yaml). Convert it with "harnessgrid tasks import terminal-bench-1".`,
    );
  }
  return false;
}

function checkNamesDiffer(sorted: TaskEntry[]): void {
  for (const [index, task] of sorted.entries()) {
    const next = sorted[index + 1];
    if (next?.name === task.name) {
      throw new InputError(`${task.dir} and ${next.dir} are both named "${task.name}". Change [task] name in one.`);
    }
  }
}
