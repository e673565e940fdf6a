import { mkdirSync, mkdtempSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { counted } from "../../analysis/formats.ts";
import { type Candidate, harvest, isTask } from "../../runner/authoring/from-git.ts";
import type { Overrides } from "../../runner/grid.ts";
import { InputError } from "../../support/errors.ts";
import { copyRepository, remoteOf } from "../../tasks/from-git/commits.ts";
import type { Recipe } from "../../tasks/from-git/write.ts";
import { repositoryName } from "../../tasks/git/remote.ts";
import { checkImageName } from "../../tasks/scaffold.ts";
import { EXIT } from "../exit-codes.ts";
import { indented, print, printJson, printNote } from "../print.ts";
import { untilStopped } from "../stopping.ts";
import { table } from "../table.ts";

const REPEATS = { flag: "-k", value: 2 };

export interface FromGitFlags extends Recipe {
  output?: string;
  limit: number;
  ref: string;
  maxCommits: number;
  grep?: string;
  testFiles?: string[];
  json?: boolean;
}

export async function fromGit(source: string, overrides: Overrides, flags: FromGitFlags): Promise<void> {
  const { limit, ref, maxCommits, grep, testFiles, image, test, json } = flags;
  if (test.trim() === "") throw new InputError("--test: give the command that runs the tests.");
  if (image !== undefined) checkImageName(image);
  const remote = remoteOf(source);
  const shown = flags.output ?? `${repositoryName(remote.url)}-tasks`;
  const output = resolve(shown);
  const isNew = mkdirSync(output, { recursive: true }) !== undefined;
  // Here, so that one rename puts a finished task in its place.
  const scratch = mkdtempSync(join(output, ".partial-"));

  const explained = new Set<string | undefined>();
  const onCandidate = ({ task, subject, outcome, reason, output: said }: Candidate): void => {
    printNote(`${outcome.padEnd(7)}  ${task}  ${subject}${reason ? `\n${indented(reason, "         ")}` : ""}`);
    // One example shows a wrong test command or a missing tool.
    if (said && !explained.has(reason)) printNote(indented(said, "         │ "));
    explained.add(reason);
  };
  await untilStopped(async (interrupt) => {
    const repository = copyRepository(remote, join(scratch, "git"), testFiles);
    const { scanned, untried, candidates } = await harvest({
      ...{ repository, limit, output, scratch, interrupt, onCandidate, recipe: flags },
      scan: { ref, maxCommits, grep },
      overrides: { repeats: REPEATS, ...overrides },
    });
    const tasks = candidates.filter(isTask);
    const errors = candidates.filter(({ outcome }) => outcome === "error").length;
    if (json) printJson({ output, scanned, untried, tasks: tasks.length, candidates });
    else {
      const rows = tasks.map(({ task, subject }) => [task, subject]);
      if (rows.length > 0) print(`${table(["Task", "Commit"], rows)}\n`);
      const found = `Of ${counted(scanned, "commit")}, ${candidates.length + untried} changed both tests and code`;
      const rest = `${candidates.length - tasks.length - errors} dropped, ${errors} in error, ${untried} not tried`;
      print(`${found}: ${counted(tasks.length, "task")} in ${shown}, ${rest}.`);
      if (tasks.length > 0) printNote("Read each instruction.md: a commit's subject can say too little, or too much.");
    }
    process.exitCode =
      errors > 0 && tasks.length < limit ? EXIT.incomplete : tasks.length > 0 ? EXIT.done : EXIT.checkFailed;
  }).finally(() => {
    rmSync(scratch, { recursive: true, force: true });
    if (isNew && readdirSync(output).length === 0) rmdirSync(output);
  });
}
