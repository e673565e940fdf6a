import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import pLimit from "p-limit";
import type { Divergence, ReplaySummary } from "../../gateway/replay.ts";
import type { AttemptKey, AttemptRecord, Cell, RequestRecord } from "../../results/record.ts";
import { attemptPath, readRequests } from "../../results/run-folder.ts";
import type { SandboxProvider } from "../../sandbox/types.ts";
import { temporaryPrefix } from "../../support/temporary.ts";
import type { Task } from "../../tasks/types.ts";
import { type Installer, installer } from "../install.ts";
import { RecordedJudge } from "../judge/record.ts";
import { isJudge } from "../judge/session.ts";
import { runAttempt } from "../trial.ts";
import { type RecordedEnding, ranOutOfTime, recordedEnding } from "./ending.ts";
import { placeInWords } from "./place.ts";
import { Playback } from "./playback.ts";
import { type Rebuilt, rebuild, type Whereabouts } from "./rebuild.ts";
import { type Selection, trajectoryOf } from "./recordings.ts";

type Grade = Pick<AttemptRecord, "status" | "reward" | "label" | "detail">;

export interface ReplayResult extends AttemptKey, Cell {
  task: string;
  /** The recording is of a scripted model. */
  scripted: boolean;
  /** `error`: a fault of the replay's own, which says nothing about the recording. */
  verdict: "matched" | "diverged" | "grade-differs" | "error";
  /** The first. `place` is `at` in words. */
  divergence: (Divergence & { place?: string }) | null;
  /** Null when either has no grade. */
  same_grade: boolean | null;
  recorded: Grade & { replies: number };
  /** `detail` is given for a fault, or when the harness ended early. */
  replayed: Omit<Grade, "label"> & { replies: number };
  changes: string[];
}

export interface ReplayOptions extends Whereabouts {
  concurrency: number;
  interrupt: AbortSignal;
  note(line: string): void;
  onResult(result: ReplayResult): void;
  /** For `regrade`: the task to grade by, and a look at the replay's folder before it goes. */
  graded?: { task: Task; inspect(replayed: AttemptRecord, dir: string): void };
}

interface Job extends Rebuilt {
  trajectory: string;
  /** The recorded attempt's folder. */
  source: string;
  ending: RecordedEnding;
}

/** Runs each attempt again against its own recording. Nothing is written to the run, and nothing of a replay is kept. */
export async function replayAttempts(selection: Selection, options: ReplayOptions): Promise<ReplayResult[]> {
  const { provider, trials } = await rebuild(selection, options);
  const jobs = jobsOf(selection.runDir, trials);
  const install = installer(options.note);

  const failed = new AbortController();
  const interrupt = AbortSignal.any([options.interrupt, failed.signal]);
  setMaxListeners(0, interrupt);
  const replayOne = async (job: Job): Promise<ReplayResult[]> => {
    if (interrupt.aborted) return [];
    const [replayed, summary] = await RecordedJudge.lend(
      job.source,
      options.graded?.task ?? job.trial.task,
      (verdicts) => runAgain(job, verdicts, provider, install, interrupt, options.graded),
    );
    if (!replayed || interrupt.aborted) return [];
    const result = judge(job, replayed, summary);
    options.onResult(result);
    return [result];
  };
  const limit = pLimit(options.concurrency);
  const results = await Promise.all(jobs.map((job) => limit(replayOne, job).catch((error) => failed.abort(error))));
  failed.signal.throwIfAborted();
  return results.flatMap((it) => it ?? []);
}

function jobsOf(runDir: string, trials: Rebuilt[]): Job[] {
  const keyOf = ({ trial, attempt }: AttemptKey): string => `${attempt} ${trial}`;
  const timed = new Map(trials.filter(ranOutOfTime).map(({ recorded }) => [keyOf(recorded), [] as RequestRecord[]]));
  for (const request of timed.size > 0 ? readRequests(runDir) : []) timed.get(keyOf(request))?.push(request);
  return trials.map((it) => {
    const trajectory = trajectoryOf(runDir, it.recorded);
    const source = attemptPath(runDir, it.recorded.trial, it.recorded.attempt);
    return { ...it, source, trajectory, ending: recordedEnding(it, trajectory, timed.get(keyOf(it.recorded)) ?? []) };
  });
}

async function runAgain(
  { trial, recorded, trajectory, ending, judge }: Job,
  verdicts: RecordedJudge | undefined,
  provider: SandboxProvider,
  install: Installer,
  interrupt: AbortSignal,
  graded: ReplayOptions["graded"],
): Promise<[AttemptRecord | undefined, ReplaySummary | undefined]> {
  const playback = new Playback(trajectory, ending.cutoff);
  await playback.door.listen();
  const dir = mkdtempSync(temporaryPrefix());
  let replayed: AttemptRecord | undefined;
  try {
    await runAttempt({
      ...{ trial: { ...trial, task: graded?.task ?? trial.task }, number: recorded.attempt, dir, provider, interrupt },
      install: (platform) => install(trial, platform),
      judge,
      gateway: async () => ({
        open: (options) => (verdicts && isJudge(options) ? verdicts.open(options) : playback.open()),
      }),
      onRequest() {},
      onEnd(record) {
        replayed = record;
        graded?.inspect(record, dir);
      },
    });
    return [replayed, playback.summary];
  } finally {
    await playback.door.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

function judge(job: Job, replayed: AttemptRecord, summary: ReplaySummary | undefined): ReplayResult {
  const { recorded, ending, trajectory, changes } = job;
  const { trial, attempt, model, harness, profile, task, scripted } = recorded;
  let divergence: ReplayResult["divergence"] = summary?.divergence ?? null;
  const isWhole = summary?.replayed === summary?.recorded;
  const isBroken = replayed.status === "error" && replayed.label !== "verifier";
  if (divergence?.kind === "differs") {
    divergence = { ...divergence, place: placeInWords(trajectory, divergence.request, divergence.at) };
  } else if (isBroken || (ending.wasStopped && isWhole)) {
    divergence = null;
  }

  const hasGrades = recorded.status !== "error" && replayed.status !== "error";
  const same_grade = hasGrades ? recorded.status === replayed.status && recorded.reward === replayed.reward : null;
  let verdict: ReplayResult["verdict"] = same_grade === false ? "grade-differs" : "matched";
  if (divergence) verdict = "diverged";
  else if (isBroken || (replayed.status === "error" && recorded.status !== "error")) verdict = "error";
  // The replay's label is made without the meter, so it may name another cause for the same failure.
  const needsCause =
    replayed.status === "error" || (divergence?.kind === "missing" && replayed.label !== "wrong-answer");
  return {
    ...{ trial, attempt, model, harness, profile, task, scripted, verdict, divergence, same_grade },
    recorded: {
      ...gradeOf(recorded),
      label: recorded.label,
      detail: recorded.detail,
      replies: summary?.recorded ?? recorded.requests ?? 0,
    },
    replayed: { ...gradeOf(replayed), detail: needsCause ? replayed.detail : null, replies: summary?.replayed ?? 0 },
    changes,
  };
}

function gradeOf({ status, reward }: AttemptRecord): Pick<Grade, "status" | "reward"> {
  return { status, reward };
}
