// The instants and prompt sizes at which any of some tariffs changes its rates, and SQL that sorts values by them.
import { DAY_MS } from "../../billing/instant.ts";
import { nextOffPeakStart, nextPeakStart } from "../../billing/outlook.ts";
import { cardAt, periodAt, type Tariff } from "../../billing/tariff.ts";

/** Values from `from` up to the next step are of one kind. */
interface Step {
  from: number;
  kind: number;
}

/** Over the given days, instants are of one kind when each tariff has the same period and window at them. */
export function timeSteps(tariffs: Tariff[], days: number[]): Step[] {
  const changes = days.flatMap((day) => [day, ...tariffs.flatMap((it) => [...changesOn(it, day)])]);
  const kinds = new Map<string, number>();
  return ascending(changes).map((from) => {
    const rates = tariffs.map((it) => `${periodAt(it, from)?.from} ${cardAt(it, from).window}`).join();
    const kind = kinds.get(rates) ?? kinds.size;
    kinds.set(rates, kind);
    return { from, kind };
  });
}

function* changesOn(tariff: Tariff, day: number): Generator<number> {
  for (const { from } of tariff.periods) if (from) yield Date.parse(from);
  for (let at: number | undefined = day; at !== undefined && at < day + DAY_MS; ) {
    yield at;
    at = cardAt(tariff, at).window === "peak" ? nextOffPeakStart(tariff, at) : nextPeakStart(tariff, at);
  }
}

export function tierSteps(tariffs: Tariff[]): Step[] {
  const cards = tariffs.flatMap(({ periods }) => periods.flatMap((period) => [period, period.peak ?? period]));
  const starts = cards.flatMap(({ long_context }) => long_context.map(({ above }) => above + 1));
  return ascending([0, ...starts]).map((from, kind) => ({ from, kind }));
}

export function ascending(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** SQL for the kind of a column's value, by binary search. */
export function stepOf(column: string, steps: Step[]): string {
  const half = Math.ceil(steps.length / 2);
  const middle = steps[half];
  if (!middle) return String(steps[0]?.kind ?? 0);
  const [below, above] = [stepOf(column, steps.slice(0, half)), stepOf(column, steps.slice(half))];
  return below === above ? below : `CASE WHEN ${column} < ${middle.from} THEN ${below} ELSE ${above} END`;
}
