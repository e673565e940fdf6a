// The ways to put a verifier in front of what a trial left behind. Each throws `Untrusted` rather than guess.
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { type Change, type Changes, isUnder, readChanges } from "../../results/changes.ts";
import type { AttemptRecord } from "../../results/record.ts";
import { readSteps, type StepRecord, stepPath } from "../../results/steps.ts";
import type { FileEntry, SandboxProvider } from "../../sandbox/types.ts";
import { InputError } from "../../support/errors.ts";
import { stepsOf } from "../../tasks/steps.ts";
import { listTree } from "../../tasks/tree.ts";
import type { Task } from "../../tasks/types.ts";
import { type Collection, readArtifacts } from "../artifacts.ts";
import { takeBaseline } from "../changes/baseline.ts";
import { captureChanges, isSame } from "../changes/capture.ts";
import { restoreChanges } from "../changes/restore.ts";
import { collect, gradeStep, inSandbox } from "../grade-step.ts";
import type { Judging } from "../judge/session.ts";
import { awaitServices, prepareImages } from "../prepare-step.ts";
import type { Whereabouts } from "../replay/rebuild.ts";
import { gradeOf } from "../scoring.ts";
import type { Verification } from "../verify.ts";

/** The state that came of it may not be the one that the trial left. The message is a phrase on why. */
export class Untrusted extends Error {}

export interface Recorded {
  runDir: string;
  attempt: AttemptRecord;
  /** The attempt's folder. */
  dir: string;
  steps: StepRecord[];
  provider: SandboxProvider;
  /** Answers from the record alone. */
  judging?: Judging | undefined;
  where: Whereabouts;
  interrupt: AbortSignal;
  note(line: string): void;
}

/** Grades the recorded steps, in order, with the task's verifier. */
export type Method = (recorded: Recorded, task: Task) => Promise<Verification[]>;

/** What differs between two runs of the same commands. */
const INCIDENTAL = /(\.(log|pid|pyc|sock)|\/nohup\.out)$|\/(\.git|\.cache|\.npm|__pycache__)(\/|$)/;
const SYSTEM_SCRATCH = /^\/(tmp|run|var\/(cache|log|tmp))\//;

/** A separate verifier never saw anything but the artifacts, so these are exact. Undefined unless all were kept. */
export function keptArtifacts({ dir, steps }: Recorded, task: Task): Collection[] | undefined {
  const kept = task.steps.slice(0, steps.length).map(({ stepName, verifier }) => {
    const collection = verifier.environment && readArtifacts(stepPath(dir, stepName));
    return collection?.exactFor === verifier.collectionHash ? collection : undefined;
  });
  return kept.every((it) => it !== undefined) ? kept : undefined;
}

export async function fromArtifacts(
  { provider, interrupt, judging }: Recorded,
  task: Task,
  kept: Collection[],
): Promise<Verification[]> {
  const verifications: Verification[] = [];
  await prepareImages(provider, task, interrupt);
  for (const [index, collection] of kept.entries()) {
    verifications.push(
      await gradeStep(undefined, collection, { provider, task: stepsOf(task)[index] as Task, interrupt, judging }),
    );
  }
  return verifications;
}

export const fromFiles: Method = async ({ dir, steps, provider, interrupt, judging }, whole) => {
  const left = stepsOf(whole)
    .slice(0, steps.length)
    .map((task) => {
      const { files = [], gaps = ["its files were not kept"] } = readChanges(stepPath(dir, task.stepName)) ?? {};
      if (gaps.length > 0) throw new Untrusted(gaps.join(", and "));
      return { task, files };
    });
  await prepareImages(provider, whole, interrupt);
  const verifications: Verification[] = [];
  for (const { task, files } of left) {
    const verification = await inSandbox(provider, task.environment, async (sandbox) => {
      await awaitServices(sandbox, task, interrupt);
      const baseline = await takeBaseline(sandbox, task.environment, provider.name);
      await restoreChanges(sandbox, files);
      const lacking = firstLacking(files, (await captureChanges(sandbox, task.environment, baseline)).files);
      if (lacking) throw new Untrusted(`${lacking} could not be put back as it was`);
      const logs = filesIn(join(stepPath(dir, task.stepName), "agent"));
      await sandbox.upload(
        [...logs].map(
          ([name, content]): FileEntry => ({
            type: "file",
            path: posix.join("/logs/agent", name),
            mode: 0o644,
            content,
          }),
        ),
      );
      const grading = { provider, task, interrupt, judging };
      return gradeStep(sandbox, await collect(sandbox, grading), grading);
    });
    verifications.push(verification);
  }
  return verifications;
};

/** The recorded replies make the harness run the same commands, which brings back servers and installed packages too. */
export const fromReplay: Method = async ({ runDir, attempt, dir, steps, where, interrupt, note }, task) => {
  const { replayAttempts } = await import("../replay/replay.ts");
  let verifications: Verification[] = [];
  let fault: string | null = null;
  let differing: string | null | undefined;
  const inspect = (replayed: AttemptRecord, replayDir: string): void => {
    if (replayed.status === "error" && replayed.label !== "verifier") fault = replayed.detail;
    const again = readSteps(replayDir).slice(0, steps.length);
    verifications = again.map((step) => ({
      grade: step.rewards ? gradeOf(step) : { fault: replayed.detail ?? "The verifier gave no grade." },
      files: filesIn(join(stepPath(replayDir, step.name), "verifier")),
    }));
    const name = again.at(-1)?.name;
    differing = firstDifference(readChanges(stepPath(dir, name)), readChanges(stepPath(replayDir, name)));
  };
  const options = {
    ...where,
    tasks: [task.dir],
    concurrency: 1,
    interrupt,
    note,
    onResult() {},
    graded: { task, inspect },
  };
  const [result] = await replayAttempts({ runDir, attempts: [attempt], unreplayable: 0 }, options).catch((error) => {
    throw error instanceof InputError ? new Untrusted(error.message.replace(/\.$/, "")) : error;
  });
  if (!result || fault) throw new Untrusted(`it broke off: ${fault ?? "it was stopped"}`);
  if (differing) throw new Untrusted(`${differing} came out differently`);
  // A time or a process id in a tool's output is no matter when the files agree, and a new `min_reward` may end it sooner.
  const { divergence } = result;
  const isExcused = differing === undefined && (divergence?.kind === "differs" || verifications.length < steps.length);
  if (divergence && !isExcused) throw new Untrusted(`it diverged at request ${divergence.request}`);
  return verifications;
};

/** The first path of the work directory that differs. Null if the files cannot be compared. */
function firstDifference(recorded: Changes | undefined, replayed: Changes | undefined): string | null | undefined {
  if (!recorded || !replayed || recorded.unlisted === null || replayed.unlisted === null) return null;
  const [before, now] = [recorded, replayed].map(({ files, workdir }) =>
    files.filter(
      ({ path }) => isUnder(path, workdir) && !INCIDENTAL.test(path) && !(workdir === "/" && SYSTEM_SCRATCH.test(path)),
    ),
  ) as [Change[], Change[]];
  return firstLacking(before, now) ?? firstLacking(now, before);
}

function firstLacking(wanted: Change[], found: Change[]): string | undefined {
  const byPath = new Map(found.map((change) => [change.path, change]));
  return wanted.find((change) => !isSame(change, byPath.get(change.path)))?.path;
}

function filesIn(dir: string): Map<string, Buffer> {
  const files = existsSync(dir) ? listTree(dir).filter(({ type }) => type === "file") : [];
  return new Map(files.map(({ path, source }) => [path, readFileSync(source)]));
}
