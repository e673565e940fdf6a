// Later grades of recorded attempts. One counts while run.json has its task at the hash that it was given under, so a
// task's trials all change their verifier in the one step of saving that file.
import { join } from "node:path";
import type { Manifest } from "./manifest.ts";
import type { AttemptKey, AttemptRecord, Status } from "./record.ts";
import { readSteps, stepPath } from "./steps.ts";

/** What a regrade takes the place of. */
const GRADE_FIELDS = [
  "status",
  "reward",
  "rewards",
  "label",
  "detail",
  "label_step",
  "claimed_done",
  "silent",
] as const;

type Grade = Pick<AttemptRecord, (typeof GRADE_FIELDS)[number]>;

export interface RegradeRecord extends AttemptKey, Grade {
  task: string;
  /** The task's, with the verifier that gave this grade. */
  task_hash: string;
  regraded_at: string;
  /** How what the trial left was had again. Null if it could not be. */
  method: "artifacts" | "files" | "replay" | null;
  /** The last grade before this one. */
  previous_status: Status;
  previous_reward: number | null;
  previous_hash: string;
}

export function keyOf({ trial, attempt }: AttemptKey): string {
  return `${attempt} ${trial}`;
}

/** By `keyOf`, each attempt's latest grade under the hashes in `tasks`. */
export function regradesUnder(
  rows: Iterable<RegradeRecord>,
  tasks: Record<string, Pick<Manifest["tasks"][string], "hash">>,
): Map<string, RegradeRecord> {
  return new Map([...rows].filter((row) => tasks[row.task]?.hash === row.task_hash).map((row) => [keyOf(row), row]));
}

export function gradeIn(record: Grade): Grade {
  return Object.fromEntries(GRADE_FIELDS.map((name) => [name, record[name]])) as Grade;
}

export function withRegrade(record: AttemptRecord, regrade: RegradeRecord | undefined): AttemptRecord {
  if (!regrade) return record;
  return {
    ...record,
    ...gradeIn(regrade),
    // A regrade asks no judge.
    model_graded: false,
    regraded_by: regrade.task_hash,
    first_status: record.status,
    first_reward: record.reward,
  };
}

/** Holds a regrade's `verifier/`, or its `steps/`, as the attempt's own folder does the first grade's. */
export function regradePath(attemptDir: string, taskHash: string): string {
  return join(attemptDir, "regrades", taskHash.replace(/\W/g, "").slice(0, 12));
}

/** The folder with the output of the verifier whose grade counts: that of the last step that ran. */
export function verifierPath(attemptDir: string, { regraded_by }: Pick<AttemptRecord, "regraded_by">): string {
  const dir = regraded_by ? regradePath(attemptDir, regraded_by) : attemptDir;
  return join(stepPath(dir, readSteps(attemptDir).at(-1)?.name), "verifier");
}

/** The `regrades` table: the log's rows, and whether each is the one that the scores use. */
export function regradesSql(log: string, hashes: string[]): string {
  return `
    SELECT *, [run, task, task_hash] IN (SELECT unnest([${hashes.join(", ")}]::VARCHAR[][]))
      AND row_number() OVER (PARTITION BY run, trial, attempt, task_hash ORDER BY regraded_at DESC) = 1 AS scored
    FROM (${log})`;
}

/** `withRegrade`, in SQL. */
export function regradedAttemptsSql(log: string): string {
  const grade = GRADE_FIELDS.map((name) => `if(later.scored, later."${name}", earlier."${name}") AS "${name}"`);
  return `
    SELECT earlier.* REPLACE (${grade.join(", ")}, later.task_hash AS regraded_by,
      if(later.scored, false, earlier.model_graded) AS model_graded,
      if(later.scored, earlier.status, NULL) AS first_status, if(later.scored, earlier.reward, NULL) AS first_reward)
    FROM (${log}) earlier LEFT JOIN (FROM regrades WHERE scored) later USING (run, trial, attempt)`;
}
