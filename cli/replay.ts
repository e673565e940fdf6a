import { counted } from "../analysis/formats.ts";
import { selectAttempts } from "../runner/replay/recordings.ts";
import { type ReplayOptions, type ReplayResult, replayAttempts } from "../runner/replay/replay.ts";
import { InputError } from "../support/errors.ts";
import { EXIT } from "./exit-codes.ts";
import { print, printJson, printNote } from "./print.ts";
import { untilStopped } from "./stopping.ts";

export interface ReplayFlags {
  path?: string[];
  env?: string;
  trust?: boolean;
  allow?: string[];
  passEnv?: string[];
  nConcurrent: string;
  json?: boolean;
}

const VERDICTS: Record<ReplayResult["verdict"], string> = {
  matched: "matched",
  diverged: "diverged",
  "grade-differs": "got another grade",
  error: "could not be replayed",
};

/** What `replay` and `regrade` have in common. */
export function replaySettings(flags: ReplayFlags): Omit<ReplayOptions, "onResult" | "interrupt"> {
  if (!/^[1-9]\d{0,3}$/.test(flags.nConcurrent.trim())) {
    throw new InputError(`-n: "${flags.nConcurrent}" is not a number of trials from 1 to 9999.`);
  }
  const { path: tasks = [], env: sandbox, trust, allow, passEnv } = flags;
  return { tasks, sandbox, trust, allow, passEnv, concurrency: Number(flags.nConcurrent), note: printNote };
}

export async function printReplay(first: string, others: string[], flags: ReplayFlags): Promise<void> {
  const settings = replaySettings(flags);
  const selection = selectAttempts(first, others);
  let done = 0;
  const results = await untilStopped((interrupt) =>
    replayAttempts(selection, {
      ...settings,
      interrupt,
      onResult: ({ verdict, trial }) => printNote(`[${++done}/${selection.attempts.length}] ${verdict}  ${trial}`),
    }),
  );

  const has = (...verdicts: ReplayResult["verdict"][]): boolean => results.some((it) => verdicts.includes(it.verdict));
  if (has("diverged", "grade-differs")) process.exitCode ??= EXIT.checkFailed;
  else if (has("error")) process.exitCode ??= EXIT.incomplete;

  const { attempts, unreplayable } = selection;
  if (flags.json) return printJson({ chosen: attempts.length, unreplayable, replays: results });
  const shown = results.filter(
    ({ verdict, same_grade }) => results.length === 1 || verdict !== "matched" || !same_grade,
  );
  const notes = [
    ...new Set(results.flatMap(({ changes }) => changes).map((change) => `Not as recorded: ${change}`)),
    ...(unreplayable > 0 ? [`Left out, with no recorded model request: ${counted(unreplayable, "trial")}.`] : []),
    ...(results.some(({ scripted }) => scripted) ? ["SCRIPTED: recordings of a scripted model are among these."] : []),
  ];
  print([headline(results, attempts.length), ...shown.map(account), notes.join("\n")].filter(Boolean).join("\n\n"));
}

function headline(results: ReplayResult[], chosen: number): string {
  const tally = Object.entries(VERDICTS).flatMap(([verdict, words]) => {
    const { length } = results.filter((it) => it.verdict === verdict);
    return length > 0 ? `${length} ${words}` : [];
  });
  if (results.length < chosen) tally.push(`${chosen - results.length} stopped`);
  return `Replayed ${counted(chosen, "trial")} with no provider: ${tally.join(", ")}.`;
}

function account(result: ReplayResult): string {
  const { trial, attempt, verdict, replayed } = result;
  const lines = verdict === "error" ? [] : [...requestLines(result), gradeLine(result)];
  const cause = replayed.detail ? [`In the replay: ${JSON.stringify(replayed.detail)}`] : [];
  return [`${trial}, attempt ${attempt}: ${VERDICTS[verdict]}`, ...lines, ...cause].join("\n  ");
}

function requestLines({ divergence, replayed }: ReplayResult): string[] {
  if (!divergence) return replayed.replies > 0 ? [`${counted(replayed.replies, "request")} as recorded.`] : [];
  const { request } = divergence;
  if (divergence.kind === "missing") return [`The harness ended without sending request ${request}.`];
  if (divergence.kind === "extra")
    return [`The harness sent a request that the recording, which ends at ${request}, lacks.`];
  // Quoted, so that a line break in a tool's output cannot pass for a line of ours.
  const quoted = (text: string | null): string => (text === null ? "nothing" : JSON.stringify(text));
  return [
    `Request ${request} differs in ${divergence.place}`,
    `  expected: ${quoted(divergence.recorded)}`,
    `  actual:   ${quoted(divergence.actual)}`,
  ];
}

function gradeLine({ recorded, replayed, same_grade }: ReplayResult): string {
  const grade = ({ status, reward }: ReplayResult["replayed"]): string => `${status} (reward ${reward})`;
  if (recorded.status === "error")
    return `The recording ended in an error (${recorded.label}), so it has no grade to compare.`;
  if (same_grade === null) return `The recording ${grade(recorded)}, and the replay has no grade.`;
  if (same_grade) return `The grade is the same: ${grade(recorded)}.`;
  return `The grade differs: the recording ${grade(recorded)}, and the replay ${grade(replayed)}.`;
}
