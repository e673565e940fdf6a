// Simulates how often the intervals cover the truth and the tests err. Usage: npx tsx bench/coverage.ts [DRAWS]
import { type Outcomes, passRate, rateOf } from "../analysis/pass-rate.ts";
import { Bet } from "../analysis/stats/betting.ts";
import {
  differenceOf,
  type Paired,
  pairedDifference,
  suiteDifference,
  suiteRate,
} from "../analysis/stats/intervals.ts";
import { mean } from "../analysis/stats/moments.ts";
import { seededRandom } from "../analysis/stats/random.ts";
import { longTailedRatio } from "../analysis/stats/ratio.ts";
import { signFlipTest } from "../analysis/stats/sign-flip.ts";
import { tallyOf } from "../analysis/stats/tally.ts";

const draws = Number(process.argv[2] ?? 4000);
const random = seededRandom(7);
const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  new Array(length).fill(0).map((_, index) => make(index));
const normal = (): number => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());

/** A task's chance of a pass, by its place u between 0 and 1. */
type Chance = (u: number) => number;
const BASELINES: Chance[] = [() => 0.5, (u) => u, (u) => (u < 0.7 ? 1 : 0), (u) => (u < 0.9 ? 0.97 : 0.1)];
const overall = (chance: Chance): number => mean(times(10_000, (index) => chance((index + 0.5) / 10_000)));

/** Candidates that are `gap` worse: a little on every task, wholly on a few, or by more than they gain on others. */
function worseBy(gap: number, baseline: Chance): Chance[] {
  const share = gap / overall(baseline);
  const place = (u: number): number => (u * 100) % 1;
  const gained = (0.2 * (1 - overall(baseline))) / overall(baseline);
  return [
    (u) => baseline(u) * (1 - share),
    (u) => (place(u) < share ? 0 : baseline(u)),
    (u) => (place(u) < share + gained ? 0 : place(u) > 0.8 ? 1 : baseline(u)),
  ];
}

function outcomes(chance: number, repeats: number): Outcomes {
  let passed = 0;
  for (let repeat = 0; repeat < repeats; repeat++) if (random() < chance) passed++;
  return { passed, failed: repeats - passed };
}

interface Setting {
  baseline: Chance;
  candidate: Chance;
  gap: number;
  tasks: number;
  repeats: number;
}

/** Each makes one draw, which says whether the event happened. */
const EVENTS: Record<string, (setting: Setting) => () => boolean> = {
  "pass rate, 95% interval covers": ({ candidate, tasks, repeats }) => {
    const truth = overall(candidate);
    return () => covers(passRate(times(tasks, () => outcomes(candidate(random()), repeats))), truth);
  },
  "paired difference, 95% interval covers": (it) => () =>
    covers(pairedDifference(paired(it, times(it.tasks, random)), 0.95), -it.gap),
  "gate passes at the margin": (it) => () => pairedDifference(paired(it, times(it.tasks, random)), 0.9).low > -it.gap,
  "gate on a fixed suite passes at the margin": (it) => {
    const { suite, gap } = fixedSuite(it);
    return () => suiteDifference(paired(it, suite), 0.9).low > gap;
  },
  "pass rate on a fixed suite, 90% interval covers": (it) => {
    const chances = fixedSuite(it).suite.map(it.candidate);
    const draw = (): Outcomes[] => chances.map((chance) => outcomes(chance, it.repeats));
    return () => covers(suiteRate(draw(), 0.9), mean(chances));
  },
  "paired test finds a difference that is not there": (it) => () =>
    signFlipTest(tallyOf(paired({ ...it, baseline: it.candidate }, times(it.tasks, random)).map(differenceOf))) < 0.05,
  "gate with --until-decided passes at the margin": (it) => {
    const { suite, gap } = fixedSuite(it);
    return () => {
      const bet = new Bet(gap);
      const shuffled = (): number[] =>
        suite
          .map((u) => ({ u, draw: random() }))
          .sort((a, b) => a.draw - b.draw)
          .map(({ u }) => u);
      return paired({ ...it, repeats: 1 }, times(it.repeats, shuffled).flat()).some((task) => {
        bet.add(differenceOf(task));
        return bet.wealth >= 20;
      });
    };
  },
  "cost per success, 95% interval covers": (it) => costPerSuccess(it, 0.5),
  "the same, with long-tailed costs": (it) => costPerSuccess(it, 1),
};

function paired({ baseline, candidate, repeats }: Setting, suite: number[]): Paired[] {
  return suite.map((u) => [outcomes(candidate(u), repeats), outcomes(baseline(u), repeats)]);
}

function fixedSuite({ baseline, candidate, tasks }: Setting): { suite: number[]; gap: number } {
  const suite = times(tasks, random);
  return { suite, gap: mean(suite.map((u) => candidate(u) - baseline(u))) };
}

/** Costs are log-normal with this deviation, and a task that is never solved costs twice as much. */
function costPerSuccess({ candidate, tasks, repeats }: Setting, deviation: number): () => boolean {
  const truth = (Math.exp(deviation ** 2 / 2) * (2 - overall(candidate))) / overall(candidate);
  return () => {
    const chances = times(tasks, () => candidate(random()));
    const costs = chances.map((chance) => (2 - chance) * Math.exp(deviation * normal()));
    const rates = chances.map((chance) => rateOf(outcomes(chance, repeats)));
    return covers(longTailedRatio(costs, rates, 0.95, 1 / tasks), truth);
  };
}

function covers(interval: { low: number; high: number | null } | null, truth: number): boolean {
  return !interval || (interval.low <= truth && truth <= (interval.high ?? Infinity));
}

console.log(`The least and the most, in percent, over 48 settings of ${draws} draws each.`);
for (const [name, eventIn] of Object.entries(EVENTS)) {
  const ranges = [10, 30, 40, 89].map((tasks) => {
    const shares = BASELINES.flatMap((baseline) =>
      [0.05, 0.1].flatMap((gap) =>
        worseBy(gap, baseline).flatMap((candidate) =>
          [1, 4].map((repeats) => {
            const event = eventIn({ baseline, candidate, gap, tasks, repeats });
            return (100 * times(draws, event).filter(Boolean).length) / draws;
          }),
        ),
      ),
    );
    return `${tasks} tasks: ${Math.min(...shares).toFixed(1)}–${Math.max(...shares).toFixed(1)}`;
  });
  console.log(`${name}\n  ${ranges.join(", ")}`);
}
