import { findAttempt, transcriptOf } from "../analysis/transcripts.ts";
import { parseMoney } from "../billing/money.ts";
import { attemptPath } from "../results/run-folder.ts";
import { nextForkDir, planFork } from "../runner/fork/plan.ts";
import { checked, parsedBy } from "../support/schema.ts";
import { EXIT } from "./exit-codes.ts";
import { locateTrial } from "./locate-trial.ts";
import { print, printJson, printNote } from "./print.ts";
import { runUntilStopped } from "./run.ts";
import { heading } from "./show.ts";

export interface ForkFlags {
  at: number;
  attempt?: number;
  model?: string;
  profile?: string;
  grid?: string;
  budget?: string;
  path?: string;
  env?: string;
  output?: string;
  trust?: boolean;
  passEnv?: string[];
  allow?: string[];
  json?: boolean;
}

export async function forkTrial(name: string, runs: string[], flags: ForkFlags): Promise<void> {
  const parent = locateTrial("fork", name, runs, flags.attempt);
  const { at: step, model, profile, grid, trust, passEnv, allow, env: sandbox } = flags;
  const plan = await planFork(parent.run, parent.record, [...transcriptOf(parent)], {
    ...{ step, model, profile, grid, trust, passEnv, allow, sandbox },
    tasks: flags.path ? [flags.path] : [],
    budget: checked(parsedBy(parseMoney).optional(), flags.budget, () => "--budget"),
  });
  const dir = flags.output ?? nextForkDir(parent.run.dir);
  for (const line of [`Replaying ${parent.record.trial} to step ${step}, into ${dir}`, ...plan.warnings])
    printNote(line);
  const { ungraded, wasInterrupted } = await runUntilStopped(plan, dir);
  if (ungraded > 0) process.exitCode = wasInterrupted ? EXIT.interrupted : EXIT.incomplete;
  if (wasInterrupted) return;

  const fork = findAttempt([dir], "");
  const path = attemptPath(dir, fork.record.trial, fork.record.attempt);
  if (flags.json) printJson({ run: dir, path, ...fork.record });
  else print(`${heading(fork)}\n\nIts steps: harnessgrid show ${path}`);
}
