// Replays a run's repeated trials, two cells at a time, to see what `run --until-decided` would have saved.
// Usage: npx tsx bench/until-decided.ts RUN
import { pairsOf } from "../analysis/compare/groups.ts";
import { BestArmTest, MarginTest, Referee, type SequentialTest } from "../analysis/sequential.ts";
import { mean } from "../analysis/stats/moments.ts";
import { seededRandom } from "../analysis/stats/random.ts";
import type { AttemptRecord, Status } from "../results/record.ts";
import { readAttempts } from "../results/run-folder.ts";
import { groupBy } from "../support/group.ts";

const ORDERS = 40;
const BANDS = [0, 5, 10, 15, 100];
const random = seededRandom(1);

/** Gaps are those of a leaderboard, where an error is a failure. */
const statusOf = ({ status }: AttemptRecord): Status => (status === "passed" ? "passed" : "failed");
const attempts = [...readAttempts(process.argv[2] ?? "")];
const STATUSES = {
  "errors as failures": new Map(attempts.map((it) => [it.trial, statusOf(it)])),
  "errors as missing": new Map(attempts.map((it) => [it.trial, it.status])),
};
const cells = groupBy(attempts, (it) => [it.model, it.harness, it.profile])
  .map((trials) => ({ trials, rate: 100 * mean(trials.map((it) => Number(statusOf(it) === "passed"))) }))
  .sort((a, b) => b.rate - a.rate);

/** Repeat by repeat, with the tasks in a new order each time, as the runner takes them. */
function roundsOf(trials: AttemptRecord[]): string[][] {
  return groupBy(trials, (it) => [it.task, it.repeat_index])
    .filter((round) => round.length === 2)
    .map((round) => ({ round, place: round[0].repeat_index + random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ round }) => round.map(({ trial }) => trial));
}

/** The worse cell is always first, so it is the candidate of the gate. */
const QUESTIONS: Record<
  string,
  { test: () => SequentialTest<unknown>; isWrong(answer: unknown, gap: number): boolean }
> = {
  "Which is better?": { test: () => new BestArmTest(2), isWrong: (answer) => answer === 0 },
  "Gate the worse against the better, margin 5": {
    test: () => new MarginTest(0.05),
    isWrong: (answer, gap) => answer === (gap < 5 ? "fail" : "pass"),
  },
};

for (const [question, { test, isWrong }] of Object.entries(QUESTIONS)) {
  for (const [reading, statuses] of Object.entries(STATUSES)) {
    const replays = pairsOf(cells).flatMap(([better, worse]) =>
      Array.from({ length: ORDERS }, () => {
        const [gap, rounds] = [better.rate - worse.rate, roundsOf([...worse.trials, ...better.trials])];
        const { answer, roundsHeard } = new Referee(
          test(),
          rounds,
          rounds.flat().map((id) => [id, statuses.get(id) ?? "error"]),
        );
        return {
          gap,
          saved: 1 - roundsHeard / rounds.length,
          decided: answer !== undefined,
          wrong: isWrong(answer, gap),
        };
      }),
    );
    console.log(`${question} (${reading})`);
    for (const [index, from] of BANDS.slice(0, -1).entries()) {
      const band = replays.filter(({ gap }) => gap >= from && gap < (BANDS[index + 1] ?? 0));
      const share = (name: "saved" | "decided" | "wrong"): string =>
        `${(100 * mean(band.map((it) => Number(it[name])))).toFixed(1)}% ${name}`;
      const figures = [share("saved"), share("decided"), share("wrong")].join(", ");
      console.log(`  gaps of ${from} to ${BANDS[index + 1]} points, ${band.length / ORDERS} pairs: ${figures}`);
    }
  }
}
