import { CELL, type CellName, keyOf, nameOf } from "../analysis/cells.ts";
import { readEvidence } from "../analysis/compare/compare-runs.ts";
import { efficiencySentence } from "../analysis/cost/efficiency-wording.ts";
import { readTimelines } from "../analysis/cost/over-time.ts";
import { readOverheads } from "../analysis/cost/overhead.ts";
import { reportCost } from "../analysis/cost/report.ts";
import { readBilledCosts } from "../analysis/cost/task-costs.ts";
import { costHeadline, costNotes, formatCostPerSuccess } from "../analysis/cost/wording.ts";
import { readFailures } from "../analysis/failures/counts.ts";
import { failuresInWords } from "../analysis/failures/wording.ts";
import { summarize } from "../analysis/summary.ts";
import { Database } from "../results/database.ts";
import { judgeClaims } from "./claims.ts";
import type { Costs, Dashboard, TrialRow } from "./dashboard.ts";
import { packEvidence } from "./evidence.ts";
import { verdictOf, withoutScripted } from "./verdict.ts";

export interface DashboardOptions {
  /** Names of shipped claims, or files. */
  claims?: string[] | undefined;
}

/** Everything that the front end shows of some runs but their trajectories. It is one reading, even of a live run. */
export function readDashboard(dirs: string[], { claims = [] }: DashboardOptions = {}): Promise<Dashboard> {
  return Database.over(dirs, async (database) => {
    // Attempts first: every request of a recorded attempt is then in the bill.
    await database.load("attempts");
    await database.load("requests");
    const summary = await summarize(database);
    const evidence = await readEvidence(database);
    const failures = await readFailures(database);
    const { headline, notes } = failuresInWords(failures);
    return {
      summary,
      trials: await readTrials(database, summary.cells),
      verdict: verdictOf(evidence),
      evidence: packEvidence({ ...evidence, costsOf: await readBilledCosts(database) }),
      costs: await readCosts(database),
      failures: { headline, notes: withoutScripted(notes), cells: failures.cells, suspicions: failures.suspicions },
      claims: judgeClaims(database.runs, evidence.cells, claims),
      has_trajectories: true,
    };
  });
}

async function readTrials(database: Database, cells: CellName[]): Promise<TrialRow[]> {
  const places = new Map(cells.map((cell, index) => [keyOf(cell), index]));
  // As JSON text, which reaches JavaScript several times faster than rows do.
  const rows = await database.rows<CellName & { trials: string }>(`
    SELECT ${CELL}, to_json(list({
      trial: trial, attempt: attempt, task: task, repeat_index: repeat_index, status: status, label: label,
      detail: detail, step: label_step, reward: if(isfinite(reward), reward, NULL), currency: currency,
      cost: rtrim(rtrim(cost::VARCHAR, '0'), '.'), turns: turns, wall_ms: wall_ms,
      incomplete_requests: incomplete_requests, has_transcript: tool_failures IS NOT NULL
    } ORDER BY task, repeat_index))::VARCHAR AS trials
    FROM trials GROUP BY ALL ORDER BY ALL`);
  return rows.flatMap((row) => {
    const cell = places.get(keyOf(row));
    return JSON.parse(row.trials).map((trial: object) => ({ cell, ...trial }));
  });
}

async function readCosts(database: Database): Promise<Costs> {
  const report = await reportCost(database);
  const statements = [report.billed, ...report.repriced];
  const windows = [null, ...report.repriced.map(({ terms }) => terms.window)];
  const timelines = await readTimelines(database, windows);
  return {
    headline: [...costHeadline(report).split("\n"), ...efficiencySentence(report.efficiency.billed)],
    notes: withoutScripted(costNotes(report)),
    views: statements.map(({ cells }, index) => ({
      window: windows[index] ?? null,
      cells: cells.map((it) => ({
        ...nameOf(it),
        bill: it.bill,
        lines: it.lines,
        per_success: formatCostPerSuccess(it),
      })),
      timelines: timelines[index] ?? [],
    })),
    efficiency: report.efficiency.billed,
    overheads: await readOverheads(database),
  };
}
