import { lstatSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import ignore from "ignore";
import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { readTomlFile, type TomlFile } from "./toml-file.ts";
import { listTree, resolveInTask, strayLinks, type TreeEntry } from "./tree.ts";

export const IGNORE_FILE = ".harborignore";

/** A task's folder, whose parts no link may take out of it. `dir` is a real path. */
export class TaskFolder {
  readonly dir: string;
  /** The relative links, among all that `uploads` has listed, that lead out of their folder. */
  readonly strayLinks = new Set<string>();
  readonly #found = new Map<string, string | undefined>();
  #toml: TomlFile | undefined;

  constructor(dir: string) {
    this.dir = dir;
  }

  find(part: string, kind: "file" | "folder" = "file"): string | undefined {
    const key = `${kind} ${part}`;
    if (!this.#found.has(key)) this.#found.set(key, this.#lookUp(part, kind));
    return this.#found.get(key);
  }

  #lookUp(part: string, kind: "file" | "folder"): string | undefined {
    const own = lstatSync(`${this.dir}/${part}`, { throwIfNoEntry: false });
    if (!own) return undefined;
    // Resolving walks the whole path, which only a link needs.
    const isPlain = !own.isSymbolicLink() && /^\w[\w.]*(\/\w[\w.]*)*$/.test(part);
    const [parent, name] = [posix.dirname(part), posix.basename(part)];
    const inside = isPlain && (parent === "." ? this.dir : this.find(parent, "folder"));
    const path = inside ? `${inside}/${name}` : resolveInTask(this.dir, part);
    const stats = inside ? own : statSync(path);
    if (kind === "file" ? stats.isFile() : stats.isDirectory()) return path;
    throw new InputError(`${join(this.dir, part)}: must be a ${kind}.`);
  }

  require(part: string): string {
    const path = this.find(part);
    if (path === undefined) throw new InputError(`${this.dir}: the task has no ${part}.`);
    return path;
  }

  /** Its `task.toml`, which is read once. */
  get toml(): TomlFile {
    this.#toml ??= readTomlFile(this.require("task.toml"));
    return this.#toml;
  }

  /** Empty if there is no such file. Any bytes will do. */
  text(part: string): string {
    const path = this.find(part);
    return path === undefined ? "" : readFileSync(path, "utf8");
  }

  list(part: string): TreeEntry[] {
    const path = this.find(part, "folder");
    return path === undefined ? [] : listTree(path);
  }

  /** A folder that is copied into a running sandbox. `script` is the file in it that is run, and needs no execute bit. */
  uploads(part: string, script: string): TreeEntry[] {
    const all = this.list(part);
    const entries = part.endsWith("/workdir") ? all : this.#unignored(part, all);
    for (const { path } of strayLinks(entries)) this.strayLinks.add(posix.join(part, path));
    const run = this.find(`${part}/${script}`);
    if (run && !entries.some(({ path }) => path === script)) {
      throw new InputError(`${join(this.dir, part, script)}: is needed, and a ${IGNORE_FILE} leaves it out.`);
    }
    return entries.map((entry) => (entry.source === run ? { ...entry, type: "file", executable: true } : entry));
  }

  /** As in git, each folder's rules apply below it, and the deeper ones have the last word. */
  #unignored(part: string, entries: TreeEntry[]): TreeEntry[] {
    const above = part.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));
    const inside = entries
      .filter(({ path }) => path.endsWith(`/${IGNORE_FILE}`))
      .map(({ path }) => `${part}/${posix.dirname(path)}`);
    const scopes = ["", ...above, ...inside].flatMap((folder) => {
      const file = this.find(posix.join(folder, IGNORE_FILE));
      return file
        ? { prefix: folder && `${folder}/`, rules: ignore({ ignorecase: false }).add(readTextFile(file)) }
        : [];
    });
    if (scopes.length === 0) return entries;
    const dropped = new Set<string>();
    return entries.filter(({ path, type }) => {
      const inTask = `${part}/${path}`;
      const verdict = scopes
        .filter(({ prefix }) => inTask.startsWith(prefix))
        .map(({ prefix, rules }) => rules.test(inTask.slice(prefix.length) + (type === "directory" ? "/" : "")))
        .findLast(({ ignored, unignored }) => ignored || unignored);
      if (verdict?.ignored || dropped.has(posix.dirname(path)) || posix.basename(path) === IGNORE_FILE)
        dropped.add(path);
      return !dropped.has(path);
    });
  }
}
