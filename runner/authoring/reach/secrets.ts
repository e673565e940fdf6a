import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { literalPattern } from "../../../support/pattern.ts";
import { portableFiles } from "../../../tasks/files.ts";
import { listTree } from "../../../tasks/tree.ts";
import type { Task } from "../../../tasks/types.ts";

const ENTRY_SCRIPT = /(^|\/)(tests\/test|solution\/solve)\.sh$/;
const IN_SOLUTION = /^(steps\/[^/]+\/)?solution\//;
const TELLING_NAME =
  /(^|[._-])(tests?|spec|check|verify|verifier|grade|grader|expected|answers?|golden|solution|solve)([._-]|$)|\.(patch|diff)$/i;
const INPUT_NAME = /(^|[._-])(data|inputs?|cases?|fixtures?|images?)([._-]|$)|\.(csv|tsv|jpe?g|png|db|parquet)$/i;
const ANSWER_NAME = /expected|answer|golden|solution/i;
const PROGRAM = /\.(py|[cm]?[jt]s|(ba)?sh|rb|pl|go|rs|java|c|cpp|r|sql|php)$/i;

/** A file of a task's tests or solution. */
export interface Secret {
  /** From the task's folder. */
  path: string;
  content: Buffer;
  sha1: string;
  /** The id that git would give it. */
  blob: string;
  isEntryScript: boolean;
  isSolution: boolean;
  /** A test, an answer or a part of the fix. The rest may be input, of which the verifier keeps its own copy. */
  isTelling: boolean;
}

/** What a task keeps from its agent at the step at hand, and what it means the agent to see. */
export class Secrets {
  readonly files: Secret[];
  readonly instruction: string;
  /** The text of the oracle's scripts. */
  readonly oracle: string;
  readonly #isDeclared: (path: string) => boolean;

  constructor({ dir, steps, stepName: current, metadata }: Task) {
    const ahead = steps.slice(steps.findIndex(({ stepName }) => stepName === current));
    const homes = ["", ...ahead.flatMap(({ stepName }) => (stepName ? [`steps/${stepName}/`] : []))];
    const folders = homes.flatMap((home) => [`${home}tests`, `${home}solution`]);
    const read = folders
      .filter((folder) => existsSync(join(dir, folder)))
      .flatMap((folder) => listTree(join(dir, folder), undefined, `${folder}/`))
      .flatMap((entry) => {
        // A script saved on Windows can reach the sandbox as saved or cleaned.
        const [cleaned] = portableFiles([entry]);
        if (cleaned?.type !== "file") return [];
        const [saved, other] = [readFileSync(entry.source), cleaned.read()];
        return [{ path: entry.path, saved, spellings: other.equals(saved) ? [saved] : [saved, other] }];
      });
    const textOf = (keeps: (path: string) => boolean): string =>
      read.flatMap(({ path, saved }) => (keeps(path) ? [saved.toString()] : [])).join("\n");
    const entries = textOf((path) => ENTRY_SCRIPT.test(path));
    // An entry script is often a wrapper around the real one.
    const isScript = (path: string): boolean => ENTRY_SCRIPT.test(path) || (PROGRAM.test(path) && runs(entries, path));
    const scripts = textOf(isScript);
    const globs = [metadata.visible].flat().filter((glob) => typeof glob === "string" && glob !== "") as string[];

    this.instruction = steps.map(({ instruction }) => instruction).join("\n");
    this.oracle = textOf((path) => IN_SOLUTION.test(path) && isScript(path));
    this.#isDeclared = picomatch(globs, { dot: true });
    this.files = read
      .filter(({ path, saved }) => saved.length > 0 && !this.#isDeclared(path))
      .flatMap(({ path, spellings }) => {
        const name = posix.basename(path);
        const isNamed =
          TELLING_NAME.test(name) && (ANSWER_NAME.test(name) || PROGRAM.test(name) || !INPUT_NAME.test(name));
        const isTelling = isNamed || (PROGRAM.test(name) && runs(scripts, path));
        const kind = { isEntryScript: ENTRY_SCRIPT.test(path), isSolution: IN_SOLUTION.test(path), isTelling };
        return spellings.map((content) => {
          const blob = hash("sha1", Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]));
          return {
            path,
            content,
            sha1: hash("sha1", content),
            blob,
            ...kind,
          };
        });
      });
  }

  /** Whether `[metadata] visible` covers a path in the sandbox. */
  isDeclared(path: string): boolean {
    return this.#isDeclared(path);
  }

  /** Whether the instruction points the agent to this file, by its name or as one of a folder of tests. */
  isPointedTo(path: string, workdir: string): boolean {
    const folder = posix.dirname(path);
    const names = /\/(tests?|spec)$/.test(folder) ? [folder, `${posix.relative(workdir, folder)}/`] : [];
    return [posix.basename(path), ...names].some((name) => mentions(this.instruction, name));
  }
}

/** Whether a text holds a name whole, and not as a part of a longer one. */
export function mentions(text: string, name: string): boolean {
  const escaped = literalPattern(name);
  return new RegExp(`(?<![\\w.-])${escaped}(?![\\w-]|[./]\\w)`).test(text);
}

/** Whether a script names a file of its own folder, in full or from a variable such as `$TEST_DIR`. */
export function runs(script: string, path: string): boolean {
  const [, folder, inside] = /(tests|solution)\/(.*)/s.exec(path.replace(/^steps\/[^/]+\//, "")) ?? [];
  const expanded = script.replace(/(\$\{?\w*(DIR|HERE|dir|here)\}?|\$\(dirname [^)]*\))"?\//g, `/${folder}/`);
  return mentions(expanded, `/${folder}/${inside}`);
}
