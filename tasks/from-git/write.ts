import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { quote } from "../../sandbox/quote.ts";
import { filesOf, type GitEntry, git, writeTree } from "../git/command.ts";
import { DEFAULT_IMAGE, writeNewFiles } from "../scaffold.ts";
import { clearingOfTests, TEST_PROGRAM } from "./added-tests.ts";
import { type Fix, isProse, type Repository } from "./commits.ts";
import { describeProblem, type FixText, instructionOf, newNames } from "./instruction.ts";

const CHANGED_TESTS = "{tests}";
const AGENT_TIMEOUT_SEC = 1_800;
const VERIFIER_GRACE_SEC = 60;
/** They decide what the test command does, so the agent's edits to them must not count. */
const TEST_SETTINGS =
  /^(package\.json|(GNU)?[Mm]akefile|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|\.mocharc\..*|(jest|vitest)\.config\..*)$/;
const TEST_SUPPORT = /(^|\/)(conftest\.py|__init__\.py|(fixtures|data|testdata|support|helpers)\/)/;
const IMAGES: [image: string, command: RegExp, manifest: RegExp][] = [
  ["node:20-bookworm-slim", /\b(node|npm|npx|yarn)\b/, /^package\.json$/],
  ["python:3.12-slim", /\b(python3?|pytest|tox)\b/, /^(pyproject\.toml|setup\.py)$/],
  ["golang:1", /\bgo test\b/, /^go\.mod$/],
  ["rust:1", /\bcargo\b/, /^Cargo\.toml$/],
];
const FIRST_COMMIT = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "harnessgrid"],
    [`GIT_${role}_EMAIL`, "harnessgrid@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

export interface Recipe {
  test: string;
  image?: string | undefined;
  /** Runs before the project is copied in, so all tasks share its layer. */
  install?: string | undefined;
  setup?: string | undefined;
  timeout: number;
  network?: boolean | undefined;
  withBody?: boolean | undefined;
}

export function taskNameOf({ name }: Repository, { commit }: Fix): string {
  return `${name}-${commit.slice(0, 10)}`;
}

/** Writes a commit's task into a new folder. Gives what its instruction says of the problem, which may be nothing. */
export function writeFixTask(repository: Repository, fix: Fix, recipe: Recipe, dir: string): string {
  const { gitDir, isTest, url } = repository;
  const { commit, parent, changes, message } = fix;
  const { test, timeout } = recipe;
  const [before, after] = [filesOf(gitDir, parent), filesOf(gitDir, commit).filter(({ type }) => type !== "submodule")];
  const changed = new Set(changes.map(({ path }) => path));
  const known = new Set(before.map(({ id }) => id));
  const commandWords = test.split(/[\s;&|()'"]+/).map((word) => word.replace(/^(\.|\/app)\//, ""));
  const isSetting = (path: string): boolean =>
    !changed.has(path) && (TEST_SETTINGS.test(path) || commandWords.includes(path));
  const pathsOf = (keeps: (entry: GitEntry) => boolean): string[] => after.filter(keeps).map(({ path }) => path);
  const hidden = pathsOf(({ path, id }) => isTest(path) && !known.has(id));
  const kept = pathsOf(({ path, id }) => (isTest(path) || isSetting(path)) && known.has(id));
  const fixed = pathsOf(({ path }) => changed.has(path) && !isTest(path));
  const deleted = changes.filter(({ isDeleted }) => isDeleted).map(({ path }) => path);
  const changedTests = pathsOf(({ path }) => changed.has(path) && isTest(path));

  writeTree(gitDir, commit, join(dir, "tests/hidden"), hidden);
  writeTree(gitDir, commit, join(dir, "tests/kept"), kept);
  writeTree(gitDir, commit, join(dir, "solution/files"), fixed);
  writeTree(gitDir, parent, join(dir, "environment/project"));
  writeFreshHistory(gitDir, parent, join(dir, "environment/history"));

  const text = textOf(
    gitDir,
    fix,
    fixed.filter((path) => !isProse(path)),
    changedTests,
  );
  const problem = describeProblem(message, text, recipe.withBody ?? false);
  const names = newNames(text, (name) => isInTree(gitDir, parent, name));
  const command = test.replaceAll(CHANGED_TESTS, () => quote(...runnable(changedTests)));
  writeNewFiles(dir, {
    "instruction.md": instructionOf(problem, names, test.includes(CHANGED_TESTS) ? undefined : test, changedTests),
    "task.toml": `${stringify({
      schema_version: "1.4",
      metadata: { tags: ["from-git"], repository: url ?? repository.name, commit, parent, visible: ["tests/kept/**"] },
      agent: { timeout_sec: AGENT_TIMEOUT_SEC },
      verifier: { timeout_sec: timeout + VERIFIER_GRACE_SEC },
      environment: { network_mode: recipe.network ? "public" : "no-network" },
    }).trimEnd()}\n`,
    "environment/Dockerfile": dockerfileOf(recipe, before),
    "tests/test.sh": script(
      ...removal(deleted.filter(isTest)),
      "# The commit's tests replace whatever the agent made of them, and any that it added.",
      ...clearingOfTests(
        after.map(({ path }) => path),
        isTest,
      ),
      'for folder in /tests/kept /tests/hidden; do [[ ! -d $folder ]] || cp -RPf "$folder/." .; done',
      "# Code that never ends has failed. Without this limit it would count as a fault of the verifier.",
      `timeout -s KILL ${timeout} bash -c ${quote(command)} </dev/null && reward=1 || reward=0`,
      "rm -f /logs/verifier/reward.*",
      'echo "$reward" >/logs/verifier/reward.txt',
    ),
    "solution/solve.sh": script(
      ...removal(deleted.filter((path) => !isTest(path))),
      ...(fixed.length > 0 ? ["cp -RPf /solution/files/. ."] : []),
    ),
    "solution/commit-message.txt": message,
  });
  return problem;
}

/** Without the fixtures and snapshots, which a test runner refuses as operands. */
function runnable(paths: string[]): string[] {
  const tests = paths.filter((path) => TEST_PROGRAM.test(path) && !TEST_SUPPORT.test(path));
  return tests.length > 0 ? tests : paths;
}

function script(...lines: string[]): string {
  return ["#!/bin/bash", "mkdir -p /app && cd /app || exit", ...lines, ""].join("\n");
}

function removal(paths: string[]): string[] {
  return paths.length > 0 ? [`rm -rf -- ${quote(...paths)}`] : [];
}

function dockerfileOf({ image, test, install, setup }: Recipe, files: GitEntry[]): string {
  const guess =
    IMAGES.find(([, command]) => command.test(test)) ??
    IMAGES.find(([, , manifest]) => files.some(({ path }) => manifest.test(path)));
  const run = (command: string | undefined): string[] =>
    command ? [`RUN ${JSON.stringify(["bash", "-ec", command])}`] : [];
  const copy = ["LABEL harnessgrid.made-by=from-git", "WORKDIR /app", "COPY project/ ./", "COPY history/ .git/"];
  return [`FROM ${image ?? guess?.[0] ?? DEFAULT_IMAGE}`, ...run(install), ...copy, ...run(setup), ""].join("\n");
}

/**
 * A `.git` of one commit, made from the parent's files alone, so that there is no history to prune. It has another
 * name in the task, which can then itself be kept in git.
 */
function writeFreshHistory(gitDir: string, parent: string, target: string): void {
  const options = { gitDir, env: FIRST_COMMIT };
  const first = git(["commit-tree", "--no-gpg-sign", "-m", "Start", `${parent}^{tree}`], options).trim();
  mkdirSync(join(target, "objects/pack"), { recursive: true });
  const stem = join(gitDir, "fresh");
  const name = git(["pack-objects", "--quiet", "--revs", "--threads=1", stem], { gitDir, input: `${first}\n` }).trim();
  for (const kind of ["pack", "idx"])
    renameSync(`${stem}-${name}.${kind}`, join(target, `objects/pack/pack-${name}.${kind}`));
  git(["read-tree", first], { gitDir, env: { GIT_INDEX_FILE: join(target, "index") } });
  writeNewFiles(target, {
    HEAD: "ref: refs/heads/main\n",
    "refs/heads/main": `${first}\n`,
    config: "[core]\n\trepositoryformatversion = 0\n\tbare = false\n",
  });
}

function textOf(gitDir: string, { parent, commit }: Fix, code: string[], tests: string[]): FixText {
  const linesOf = (paths: string[], context: number, marks: RegExp): string => {
    if (paths.length === 0) return "";
    const diff = ["--literal-pathspecs", "diff-tree", "-r", "-p", `-U${context}`, parent, commit, "--", ...paths];
    const lines = git(diff, { gitDir }).split("\n");
    return lines
      .flatMap((line) => (marks.test(line) && !/^(\+\+\+|---) /.test(line) ? [line.slice(1)] : []))
      .join("\n");
  };
  return { before: linesOf(code, 1_000_000, /^[ -]/), added: linesOf(code, 0, /^\+/), tests: linesOf(tests, 0, /^\+/) };
}

function isInTree(gitDir: string, commit: string, word: string): boolean {
  try {
    git(["grep", "--quiet", "-I", "-w", "-F", "-e", word, commit], { gitDir });
    return true;
  } catch {
    return false;
  }
}
