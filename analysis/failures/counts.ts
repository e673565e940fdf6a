// Counts what the rules in results/failures found when each attempt was recorded.
import { Database, type Runs } from "../../results/database.ts";
import type { AttemptRecord, Cell, Suspicion } from "../../results/record.ts";
import { CELL } from "../cells.ts";
import { sum } from "../stats/moments.ts";

/** All but the first three count only the trials that have a transcript. */
export interface FailureCounts {
  trials: number;
  failed: number;
  errors: number;
  with_transcript: number;
  /** Graded trials that ended by saying that the work was done, and those of them that failed. */
  claims: number;
  false_claims: number;
  /** The last reply was empty, cut or an error, and the harness ended as if all were well. */
  silent: number;
  tool_failures: number;
  tool_recoveries: number;
  suspicious_passes: number;
}

export interface CellFailures extends Cell, FailureCounts {
  run: string;
  scripted: boolean;
  model_graded: boolean;
  /** The commonest first. */
  labels: { status: "failed" | "error"; label: string; trials: number }[];
}

type Place = Pick<AttemptRecord, "trial" | "attempt" | "task" | keyof Cell> & { run: string };

export interface Failure extends Place, Pick<AttemptRecord, "status" | "label" | "detail"> {
  /** The step of its transcript that shows it. */
  step: number | null;
  silent: boolean | null;
}

export interface Failures extends FailureCounts {
  cells: CellFailures[];
  failures: Failure[];
  suspicions: (Place & Suspicion)[];
}

const PLACE = `${CELL}, task, trial, attempt`;
const IS_SUSPICIOUS = "status = 'passed' AND json_array_length(suspicions) > 0";

const COUNTS: Record<keyof FailureCounts, string> = {
  trials: "count(*)",
  failed: "count(*) FILTER (status = 'failed')",
  errors: "count(*) FILTER (status = 'error')",
  with_transcript: "count(tool_failures)",
  claims: "count(*) FILTER (claimed_done AND status <> 'error')",
  false_claims: "count(*) FILTER (claimed_done AND status = 'failed')",
  silent: "count(*) FILTER (silent)",
  tool_failures: "coalesce(sum(tool_failures), 0)",
  tool_recoveries: "coalesce(sum(tool_recoveries), 0)",
  suspicious_passes: `count(*) FILTER (${IS_SUSPICIOUS})`,
};

export function readFailures(dirs: Runs): Promise<Failures> {
  return Database.over(dirs, async (database) => {
    await database.load("attempts");
    const counts = Object.entries(COUNTS).map(([name, sql]) => `${sql} AS ${name}`);
    const cells = await database.rows<CellFailures>(`
      WITH tally AS (
        SELECT ${CELL}, status, coalesce(label, 'unlabelled') AS label, count(*) AS trials
        FROM trials WHERE status <> 'passed' GROUP BY ALL),
      labels AS (
        SELECT ${CELL}, list({status: status, label: label, trials: trials} ORDER BY trials DESC, label) AS labels
        FROM tally GROUP BY ALL),
      cells AS (SELECT ${CELL}, coalesce(bool_or(scripted), false) AS scripted,
        coalesce(bool_or(model_graded), false) AS model_graded, ${counts.join(", ")} FROM trials GROUP BY ALL)
      SELECT cells.*, coalesce(labels.labels, []) AS labels FROM cells LEFT JOIN labels USING (${CELL}) ORDER BY ${CELL}`);
    const failures = await database.rows<Failure>(`
      SELECT ${PLACE}, status, label, detail, label_step AS step, silent
      FROM trials WHERE status <> 'passed' ORDER BY ${CELL}, task, repeat_index`);
    const suspects = await database.rows<Place & { suspicions: string }>(
      `SELECT ${PLACE}, suspicions FROM trials WHERE ${IS_SUSPICIOUS} ORDER BY ALL`,
    );
    const suspicions = suspects.flatMap(({ suspicions: json, ...place }) =>
      (JSON.parse(json) as Suspicion[]).map((it) => ({ ...place, ...it })),
    );
    const names = Object.keys(COUNTS) as (keyof FailureCounts)[];
    const totals = Object.fromEntries(names.map((name) => [name, sum(cells.map((cell) => cell[name]))]));
    return { ...(totals as Record<keyof FailureCounts, number>), cells, failures, suspicions };
  });
}
