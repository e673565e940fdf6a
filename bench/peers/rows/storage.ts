import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { attemptPath, readAttempts } from "../../../results/run-folder.ts";
import { readTrajectory } from "../../../results/trajectory.ts";
import { inspect } from "../sides/inspect.ts";
import { builtin } from "../sides/ours.ts";
import { perform } from "../sides/side.ts";
import type { Row } from "../table.ts";

function kilobytesIn(dir: string): number {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0) / 1000;
}

function assertRecoverable(runDir: string, bodies: string[]): void {
  const [{ trial, attempt }] = readAttempts(runDir);
  const exchanges = [...readTrajectory(join(attemptPath(runDir, trial, attempt), "trajectory.jsonl"))];
  const rebuilt = exchanges.map(({ sent }) => sent.body.toString());
  if (!isDeepStrictEqual(rebuilt, bodies)) throw new Error(`${runDir} does not give back every request`);
}

export const storage: Row = async function* ({ scale, peer }) {
  const work = { trials: 1, turns: scale(200) };
  const { output, upstream } = await perform(builtin(), work);
  assertRecoverable(output, upstream.bodies());
  const theirs = await peer(inspect.name, async () => kilobytesIn((await perform(inspect, work)).output));
  yield {
    work: `Stored for a trial of ${work.turns} turns`,
    unit: "KB",
    ours: kilobytesIn(output),
    against: [inspect.name, theirs],
    target: { within: 0.5 },
  };
};
