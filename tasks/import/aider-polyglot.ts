import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, extname, join, posix } from "node:path";
import * as z from "zod";
import { quote } from "../../sandbox/quote.ts";
import { readTextFile } from "../../support/text-file.ts";
import { readYamlFile } from "../../support/yaml-file.ts";
import { readTomlFile } from "../toml-file.ts";
import { listTree, resolveInTask, type TreeEntry } from "../tree.ts";
import { LANGUAGES, type Language } from "./aider-languages.ts";
import { innerPath, isWithin, networkMode, placed, requireFolder, script, slugOf } from "./parts.ts";
import type { Entry, ImportOptions } from "./types.ts";

const CONFIG = ".meta/config.json";
const paths = z.array(innerPath).default([]);
const configSchema = z.object({ files: z.object({ solution: paths, test: paths, example: paths, editor: paths }) });
const manifestSchema = z.object({ dependencies: z.record(z.string(), z.unknown()).default({}) });

/** Aider lets the model change neither. */
const BUILD_FILES = ["CMakeLists.txt", "Cargo.toml"];
/** Each holds solutions, or the text that becomes the instruction. */
const PRIVATE_FOLDERS = [".meta", ".docs", ".approaches", ".articles"];
const TEST_FILE = /_test\.\w+$|\.spec\.js$|^tests(\/|$)|^src\/test(\/|$)/;
const JAVA_SOURCES = "src/main/java";
const TEST_SECONDS = 180;

export function readPolyglot(source: string, options: ImportOptions): Entry[] {
  requireFolder(source);
  const inside = (dir: string): string[] =>
    readdirSync(dir)
      .sort()
      .map((name) => join(dir, name));
  const practice = [source, ...inside(source)].map((dir) => join(dir, "exercises/practice")).filter(existsSync);
  return [source, ...[source, ...practice].flatMap(inside)]
    .filter((dir) => existsSync(join(dir, CONFIG)))
    .map((dir) => readExercise(realpathSync.native(dir), options));
}

function readExercise(dir: string, options: ImportOptions): Entry {
  const { files } = readYamlFile(resolveInTask(dir, CONFIG), configSchema).value;
  const language = files.test.map((path) => LANGUAGES[extname(path)]).find(Boolean);
  const id = `${language?.name ?? "unknown"}-${basename(dir)}`;
  if (!language) return { id, reason: "its tests are in none of the benchmark's six languages" };
  const tree = listTree(dir);
  const listedElsewhere = [...BUILD_FILES, ...files.test, ...files.example];
  const isPrivate = (path: string): boolean =>
    PRIVATE_FOLDERS.some((folder) => isWithin(path, folder)) || files.example.includes(path);
  const editable = files.solution.filter((path) => !listedElsewhere.includes(path) && !isPrivate(path));
  const missing = [".docs/instructions.md", ...files.test].find((path) => !tree.some((it) => it.path === path));
  if (missing || editable.length === 0) return { id, reason: `it has no ${missing ?? "file to edit"}` };

  const isTest = (path: string): boolean =>
    files.test.includes(path) || (TEST_FILE.test(path) && !editable.includes(path));
  const shared = tree.filter(({ path }) => !isPrivate(path));
  // The C++ exercises take their file names from their folder's.
  const workdir = `/app/${slugOf(basename(dir))}`;
  const isJava = language.name === "java";
  const solution = solutionOf(tree, files.example, editable, isJava);
  const dockerfile = [...language.base, `WORKDIR ${workdir}`, "COPY exercise/ ./", ...(language.after ?? []), ""];
  return {
    id,
    place: join(dir, CONFIG),
    instruction: instructionOf(dir, workdir, editable, isJava),
    config: {
      artifacts: (isJava ? [JAVA_SOURCES] : editable).map((path) => posix.join(workdir, path)),
      metadata: { language: language.name },
      agent: { timeout_sec: 1800 },
      verifier: { timeout_sec: TEST_SECONDS * 2, environment_mode: "separate" },
      environment: { network_mode: networkMode(options), build_timeout_sec: 1800 },
    },
    files: {
      "environment/Dockerfile": dockerfile.join("\n"),
      "environment/exercise": { type: "directory", path: "", source: dir },
      ...placed(
        "environment/exercise",
        shared.filter(({ path }) => !isTest(path)),
      ),
      "tests/test.sh": testScript(language),
      ...placed(
        "tests/files",
        shared.filter(({ path }) => isTest(path) || (files.editor.includes(path) && !editable.includes(path))),
      ),
      ...(solution.length > 0 && {
        "solution/solve.sh": script("cp -R /solution/files/. ."),
        ...placed("solution/files", solution),
      }),
    },
    notes: solution.length > 0 ? [] : ["no oracle: it has no example that builds with its own dependencies"],
  };
}

function instructionOf(dir: string, workdir: string, editable: string[], isJava: boolean): string {
  const parts = ["introduction.md", "instructions.md", "instructions.append.md"]
    .filter((name) => existsSync(join(dir, ".docs", name)))
    .map((name) => readTextFile(resolveInTask(dir, `.docs/${name}`)).trim());
  const graded = isJava ? `Only ${JAVA_SOURCES} is` : "Only those files are";
  const closing = `Do this by editing ${editable.join(", ")} in ${workdir}. ${graded} graded, by tests that you cannot see. Keep the names of the functions and classes that are there, since the tests use them. Use the standard library, and install nothing.`;
  return [...parts, "---", closing].join("\n\n");
}

/** The example's files, each under the name of the file that it stands for. */
function solutionOf(tree: TreeEntry[], examples: string[], editable: string[], isJava: boolean): TreeEntry[] {
  // Such a Rust example needs crates that the exercise's own Cargo.toml lacks.
  const manifest = tree.find(({ path }) => path === ".meta/Cargo-example.toml");
  if (manifest?.type === "file" && addsCrates(manifest.source, tree)) return [];
  const isExample = (path: string): boolean =>
    examples.includes(path) || (isJava && isWithin(path, ".meta/src/reference"));
  return tree.flatMap((entry) => {
    if (entry.type !== "file" || !isExample(entry.path)) return [];
    const path = isJava
      ? `${JAVA_SOURCES}/${basename(entry.path)}`
      : editable.find((it) => extname(it) === extname(entry.path));
    return path ? [{ ...entry, path }] : [];
  });
}

function addsCrates(example: string, tree: TreeEntry[]): boolean {
  const cratesOf = (file: string | undefined): string[] =>
    file ? Object.keys(readTomlFile(file)(manifestSchema).dependencies) : [];
  const own = cratesOf(tree.find(({ path, type }) => path === "Cargo.toml" && type === "file")?.source);
  return cratesOf(example).some((crate) => !own.includes(crate));
}

function testScript({ test, proof }: Language): string {
  return script(
    "log=/logs/verifier/tests.log",
    "cp -R /tests/files/. . || exit",
    "# As in Aider, tests that run out of time have failed.",
    `timeout -k 5 ${TEST_SECONDS} bash -c ${quote(test)} >"$log" 2>&1 </dev/null`,
    "status=$?",
    'cat "$log"',
    `if ((status == 0)) && ${proof}; then reward=1; else reward=0; fi`,
    "# It outranks a reward.txt that the solution may have written.",
    'echo "{\\"reward\\": $reward}" >/logs/verifier/reward.json',
  );
}
