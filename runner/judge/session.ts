// The judge's gateway sessions. They open only after the agent has ended, and one at a time.
import { join } from "node:path";
import type { Gateway } from "../../gateway/gateway.ts";
import type { Model } from "../../gateway/models.ts";
import type { Session } from "../../gateway/types.ts";
import type { RequestRecord } from "../../results/record.ts";

export const JUDGE_FOLDER = "judge";
/** Its rows stand under a trial id of their own, so that no join or sum by trial can count them as the agent's. */
const JUDGE_PREFIX = "judge:";
const MAX_REQUESTS = 200;

/** The parts of an attempt that judging needs. The cell is not among them. */
export interface Judging {
  trial: { id: string };
  number: number;
  dir: string;
  judge?: Model | undefined;
  gateway(): Promise<Pick<Gateway, "open">>;
  onRequest(record: RequestRecord): void;
  interrupt: AbortSignal;
}

/** Each session numbers its requests from 1, and a row would replace an earlier one of that number in the bill. */
const tallies = new WeakMap<Judging, { sessions: number; requests: number }>();

export function isJudge({ trial }: { trial: string }): boolean {
  return trial.startsWith(JUDGE_PREFIX);
}

/** A control is about the task's own solution, and not the agent's. */
export async function openJudge(
  judging: Judging,
  model: Model,
  isControl: boolean,
  onRow = (_: RequestRecord): void => {},
): Promise<Session> {
  const { trial, number, dir, gateway, onRequest } = judging;
  const tally = tallies.get(judging) ?? { sessions: 0, requests: 0 };
  tallies.set(judging, tally);
  const [session, before] = [++tally.sessions, tally.requests];
  const name = `${isControl ? "control" : "trajectory"}${session > 1 ? `-${session}` : ""}.jsonl`;
  return (await gateway()).open({
    trial: JUDGE_PREFIX + trial.id,
    attempt: number,
    model,
    isOffline: true,
    limits: { requests: MAX_REQUESTS },
    trajectoryPath: join(dir, JUDGE_FOLDER, name),
    onRequest(row) {
      tally.requests = Math.max(tally.requests, before + row.request);
      onRequest({ ...row, request: before + row.request, judged_trial: trial.id });
      onRow(row);
    },
  });
}
