// Stands in for the judge when no model may be called. It repeats the run's replies, to the very same requests only.
import { existsSync, readdirSync } from "node:fs";
import { devNull } from "node:os";
import { basename, join } from "node:path";
import { Door } from "../../gateway/door.ts";
import { totalOf } from "../../gateway/meter.ts";
import { readExchanges } from "../../gateway/recorded.ts";
import { ReplaySession } from "../../gateway/replay.ts";
import type { Ending, Session, SessionOptions } from "../../gateway/types.ts";
import type { Task } from "../../tasks/types.ts";
import { JUDGE_FOLDER } from "./session.ts";

const NOT_ASKED: Ending = {
  label: "setup",
  detail: "it would be asked something that it did not answer in the run, which takes a new model call.",
  permanent: true,
};

export class RecordedJudge {
  readonly #door = new Door();
  readonly #folder: string;
  readonly #isLent: boolean;

  private constructor(attemptDir: string, { judge }: Task) {
    this.#folder = join(attemptDir, JUDGE_FOLDER);
    this.#isLent = judge?.kind === "endpoint";
  }

  /** `use` gets no judge for a task that needs none. */
  static async lend<Result>(
    attemptDir: string,
    task: Task,
    use: (judge: RecordedJudge | undefined) => Promise<Result>,
  ): Promise<Result> {
    if (!task.judge) return use(undefined);
    const judge = new RecordedJudge(attemptDir, task);
    await judge.#door.listen();
    return use(judge).finally(() => judge.#door.close());
  }

  open({ trajectoryPath }: SessionOptions): Session {
    const replay = new ReplaySession(this.#recordingFor(basename(trajectoryPath)), this.#door);
    return {
      ...{ token: replay.token, origin: replay.origin, accept: replay.accept, stopped: replay.stopped, queuedMs: 0 },
      async close() {
        const { divergence } = replay.close();
        const metered = { ...totalOf([], null), turns: null, tool_calls: null };
        const ending = divergence && divergence.kind !== "missing" ? NOT_ASKED : undefined;
        return { metered, scripted: false, translated: false, ending };
      },
    };
  }

  /** The last of its kind, since a later grading took the place of an earlier one. */
  #recordingFor(wanted: string): string {
    const isControl = (name: string): boolean => name.startsWith("control");
    const numberOf = (name: string): number => Number(name.replace(/\D/g, ""));
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    const [last] = names
      .filter((name) => name.endsWith(".jsonl") && isControl(name) === isControl(wanted))
      .sort((a, b) => numberOf(b) - numberOf(a));
    if (!last) return devNull;
    const path = join(this.#folder, last);
    // Tests would take a repeated failure for a verdict.
    const hasFailure = [...readExchanges(path)].some(
      ({ reply }) => !reply || (reply.status !== 429 && (reply.error || reply.cut || reply.unseen)),
    );
    return hasFailure && this.#isLent ? devNull : path;
  }
}
