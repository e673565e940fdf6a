import type { ResultPromise } from "execa";
import { type Dialect, startUpstream, type Upstream } from "../upstream.ts";
import { seconds, type Task, taskOf } from "../workspace.ts";

export interface Job {
  task: Task;
  trials: number;
  concurrency: number;
  upstream: Upstream;
}

export interface TrialResult {
  reward: number | null;
  startedAt: number;
  /** What went wrong, by the tool's own record. */
  fault?: unknown;
}

/** One tool with one of its agents, run through its command line. */
export interface Side {
  name: string;
  /** None for an agent that calls no model. */
  dialect?: Dialect;
  /** `output` is the folder that will hold the tool's record. */
  start(job: Job): { process: ResultPromise; output: string };
  results(output: string): Promise<TrialResult[]>;
}

export interface Work {
  trials: number;
  turns: number;
  concurrency?: number;
  image?: string;
  hold?(turn: number): Promise<void> | undefined;
  started?(pid: number): void;
}

export interface Done {
  /** Of the whole command. */
  seconds: number;
  output: string;
  results: TrialResult[];
  upstream: Upstream;
}

/** Throws unless every trial passed, after exactly the scripted requests. */
export async function perform(side: Side, { trials, turns, concurrency = 1, image, ...hooks }: Work): Promise<Done> {
  const upstream = await startUpstream(side.dialect as Dialect, turns, hooks.hold);
  try {
    const task = taskOf(turns, image);
    let output = "";
    const taken = await seconds(() => {
      const started = side.start({ task, trials, concurrency, upstream });
      output = started.output;
      if (started.process.pid) hooks.started?.(started.process.pid);
      return started.process;
    });
    const results = await side.results(output);
    const failed = results.filter(({ reward, fault }) => reward !== 1 || fault);
    if (results.length !== trials || failed.length > 0) {
      const passed = results.length - failed.length;
      throw new Error(`${side.name} passed ${passed} of ${trials} trials: ${JSON.stringify(failed[0])}`);
    }
    if (side.dialect) upstream.verify(trials);
    return { seconds: taken, output, results, upstream };
  } finally {
    await upstream.close();
  }
}

const warm = new Set<Side>();

/** As `perform`, after one short trial that fills the side's caches. */
export async function performWarm(side: Side, work: Work): Promise<Done> {
  if (!warm.has(side)) await perform(side, { trials: 1, turns: 1, image: work.image });
  warm.add(side);
  return perform(side, work);
}
