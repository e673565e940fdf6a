import type { AttemptInfo, Evidence, Listed, Outline, Place, RawRequest, ShownStep } from "../../trajectory/types.ts";
import { ask } from "../source.ts";

/** Where trajectories come from. What cannot be had is an error whose message is for the reader. */
export interface TrajectorySource {
  isLive: boolean;
  attempts(run: string, trial: string): Promise<AttemptInfo[]>;
  /** With the marks from an index on. */
  outline(place: Place, from: number): Promise<Outline>;
  /** They may stop short of `to`, and their long texts may be clipped. */
  steps(place: Place, from: number, to: number): Promise<ShownStep[]>;
  wholeStep(place: Place, number: number): Promise<ShownStep>;
  request(place: Place, number: number, signal: AbortSignal): Promise<RawRequest>;
  evidence(place: Place): Promise<Evidence>;
  forks(): Promise<Listed[]>;
}

export const SERVER: TrajectorySource = {
  isLive: true,
  forks: () => ask("forks", {}),
  attempts: (run, trial) => ask("attempts", { run, trial }),
  outline: (place, from) => ask("outline", { ...place, from }),
  steps: (place, from, to) => ask("steps", { ...place, from, to }),
  wholeStep: (place, number) => ask("step", { ...place, number }),
  request: (place, number, signal) => ask("request", { ...place, number }, signal),
  evidence: (place) => ask("evidence", { ...place }),
};
