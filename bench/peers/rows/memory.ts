import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { familyOf, processesIn, pssMiB } from "../processes.ts";
import { terminus } from "../sides/harbor.ts";
import { builtin } from "../sides/ours.ts";
import { perform, type Side } from "../sides/side.ts";
import type { Row } from "../table.ts";
import { docker, folder } from "../workspace.ts";

const TURNS = 5;
const SAMPLE_MS = 200;
/** A trial that failed never joins the others, who must not wait for it for ever. */
const PATIENCE_MS = 600_000;

interface Memory {
  /** The command and its children. */
  runner: number;
  /** With the processes in the containers. */
  all: number;
}

async function sample(pid: number): Promise<Memory> {
  const containers = await docker.listContainers();
  const runner = pssMiB(familyOf(pid));
  return { runner, all: runner + pssMiB(processesIn(containers.map(({ Id }) => Id))) };
}

/** The last reply is held until every trial has asked for it, so they are all alive at once. */
async function measure(side: Side, trials: number): Promise<Record<"peak" | "waiting", Memory>> {
  const samples: Memory[] = [];
  let [pid, arrived, running] = [0, 0, true];
  let waiting: Memory | undefined;
  let release = (): void => {};
  const released = Promise.race([new Promise<void>((resolve) => (release = resolve)), sleep(PATIENCE_MS)]);
  const watch = async (): Promise<void> => {
    for (; running; await sleep(SAMPLE_MS)) {
      const isFull = arrived === trials;
      if (pid) samples.push(await sample(pid));
      if (!isFull) continue;
      waiting ??= samples.at(-1);
      release();
    }
  };
  const hold = (turn: number): Promise<void> | undefined => {
    if (turn !== TURNS) return;
    arrived++;
    return released;
  };
  const work = { trials, concurrency: trials, turns: TURNS, hold, started: (started: number) => (pid = started) };
  await Promise.all([watch(), perform(side, work).finally(() => (running = false))]);
  if (!waiting) throw new Error(`${side.name} never had ${trials} trials at once`);
  const most = (part: keyof Memory): number => Math.max(...samples.map((memory) => memory[part]));
  return { waiting, peak: { runner: most("runner"), all: most("all") } };
}

export const memory: Row = async function* ({ scale, peer }) {
  const trials = scale(40);
  // A copy, or PSS would charge part of Node's pages to this process.
  const node = join(folder(), "node");
  copyFileSync(process.execPath, node);
  const ours = await measure(builtin(node), trials);
  // The engine has addresses for only 30 of the networks that Harbor would make.
  const side = terminus({ network_mode: "bridge" });
  const theirs = await peer(side.name, () => measure(side, trials));
  for (const [moment, when] of [
    ["peak", "at its peak"],
    ["waiting", "all waiting for the model"],
  ] as const) {
    for (const [part, what] of [
      ["all", "with"],
      ["runner", "without"],
    ] as const) {
      yield {
        work: `PSS of ${trials} trials at once, ${when}, ${what} the containers`,
        unit: "MiB",
        ours: ours[moment][part],
        against: [side.name, theirs[moment][part]],
        target: { within: 0.5 },
      };
    }
  }
};
