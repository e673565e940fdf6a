import { quotedString } from "@duckdb/node-api";
import type { Database } from "../results/database.ts";
import { logPath } from "../results/run-folder.ts";
import { withStored } from "../results/stored/open.ts";
import { byCell, CELL, type CellName } from "./cells.ts";

/** Some ten thousand lines. A longer log is sampled evenly, since reading gigabytes would outlast all the rest. */
const PIECES = 256;
const PIECE_BYTES = 2 ** 15;

/** What the provider said had answered: its name for the model, and its fingerprint. */
export interface ServedBy {
  name: string;
  /** Of the cell's requests that said. */
  share: number;
}

export async function readServedBy(database: Database): Promise<(cell: CellName) => ServedBy[]> {
  const replies = database.folders.flatMap(({ run, dir }) =>
    sampleOf(logPath(dir, "requests")).flatMap((line) => {
      const { trial, returned_model, fingerprint } = line;
      const name = [returned_model, fingerprint].filter(Boolean).join(" ");
      return name ? [{ run, trial, name }] : [];
    }),
  );
  const shape = `'[{"run": "VARCHAR", "trial": "VARCHAR", "name": "VARCHAR"}]'`;
  const rows = await database.rows<CellName & ServedBy>(`
    SELECT ${CELL}, name, count(*) / sum(count(*)) OVER (PARTITION BY ${CELL}) AS share
    FROM (SELECT unnest(from_json(${quotedString(JSON.stringify(replies))}, ${shape}), recursive := true))
    JOIN attempts USING (run, trial) WHERE attempt = 1
    GROUP BY ${CELL}, name ORDER BY share DESC, name`);
  return byCell(rows);
}

function sampleOf(file: string): Record<string, unknown>[] {
  return withStored(file, (log) => {
    const pieces = log.size > PIECES * PIECE_BYTES ? PIECES : 1;
    const buffer = Buffer.allocUnsafe(pieces > 1 ? PIECE_BYTES : log.size);
    return Array.from({ length: pieces }, (_, piece) => {
      const length = log.read(buffer, Math.floor((piece * log.size) / pieces));
      const wholeLines = buffer.toString("utf8", 0, length).split("\n").slice(Math.min(piece, 1), -1);
      return wholeLines.flatMap((line) => (/"(returned_model|fingerprint)":\s*"/.test(line) ? parsed(line) : []));
    }).flat();
  });
}

/** A damaged line is for the readers of the bill to report. */
function parsed(line: string): Record<string, unknown>[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
