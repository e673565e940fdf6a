import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { attemptPath, readAttempts } from "../../../results/run-folder.ts";
import { readTrajectory } from "../../../results/trajectory.ts";
import { BIN } from "../../../test/support/cli.ts";
import { inspect } from "../sides/inspect.ts";
import { builtin } from "../sides/ours.ts";
import { perform } from "../sides/side.ts";
import type { Row } from "../table.ts";
import { folder, run } from "../workspace.ts";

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
  const [packed, unpacked] = [folder(), join(folder(), "run")];
  await run(process.execPath, [BIN, "pack", output, "-o", join(packed, "run.hgz")]);
  await run(process.execPath, [BIN, "unpack", join(packed, "run.hgz"), "-o", unpacked]);
  for (const runDir of [output, unpacked]) assertRecoverable(runDir, upstream.bodies());
  const theirs = await peer(inspect.name, async () => kilobytesIn((await perform(inspect, work)).output));
  for (const [form, dir] of [
    ["the folder as written", output],
    ["after `pack`", packed],
  ]) {
    yield {
      work: `Stored for a trial of ${work.turns} turns, ${form}`,
      unit: "KB",
      ours: kilobytesIn(dir),
      against: [inspect.name, theirs],
      target: { within: 0.5 },
    };
  }
};
