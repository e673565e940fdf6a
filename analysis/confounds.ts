// What else differs between two cells, and so could explain a difference in their scores.
import { type CellResults, type Counts, differingAxes, totalCounts } from "./cells.ts";
import { counted, percent, someOf } from "./formats.ts";
import { gradedIn } from "./pass-rate.ts";
import { type SharedTask, sharedTasks } from "./select.ts";
import type { ServedBy } from "./served-by.ts";
import { differingSettings, endpointOf, limitsOf, profileOf, timeoutOf, upstreamName } from "./set-up.ts";

/** Arms that ran further apart than this met another load, and perhaps another build of the model. */
const APART_MS = 12 * 3_600_000;
/** Providers spread requests over many fingerprints, so a rare one says nothing by its absence. */
const COMMON_SHARE = 0.1;
const COVERAGE_GAP = 0.05;

export interface Confound {
  kind: string;
  /** The first cell's side comes first. */
  detail: string;
}

export interface Confounds {
  confounds: Confound[];
  /** The kinds that one of the runs does not record. */
  unchecked: string[];
}

interface Pair {
  a: CellResults;
  b: CellResults;
  tasks: SharedTask[];
  servedBy: (cell: CellResults) => ServedBy[];
}

/** The difference in words, false when there is none, and undefined when the record cannot tell. */
type Check = (pair: Pair) => string | false | undefined;

const differs =
  (fact: (cell: CellResults) => string | null | undefined): Check =>
  ({ a, b }) => {
    const [ofA, ofB] = [fact(a), fact(b)];
    return ofA && ofB ? ofA !== ofB && `${ofA} against ${ofB}` : undefined;
  };

/** Two models are bound to differ in some things, which only confound a comparison of one model with itself. */
const ofOneModel =
  (check: Check): Check =>
  (pair) =>
    (pair.a.model === pair.b.model || upstreamName(pair.a) === upstreamName(pair.b)) &&
    pair.a.model !== "none" &&
    check(pair);

const CHECKS: Record<string, Check> = {
  endpoint: ofOneModel(differs(endpointOf)),
  fingerprint: ofOneModel(({ a, b, servedBy }) => {
    const [ofA, ofB] = [servedBy(a), servedBy(b)];
    if (ofA.length === 0 || ofB.length === 0) return undefined;
    // A protocol with no fingerprint gives the name alone, which is no sign of another build.
    const agree = (one: string, other: string): boolean =>
      `${one} `.startsWith(`${other} `) || other.startsWith(`${one} `);
    const lacks = (some: ServedBy[], other: ServedBy[]): boolean =>
      some.some(({ name, share }) => share >= COMMON_SHARE && !other.some((it) => agree(it.name, name)));
    const names = (served: ServedBy[]): string => someOf(served.map(({ name }) => name));
    return (lacks(ofA, ofB) || lacks(ofB, ofA)) && `${names(ofA)} against ${names(ofB)}`;
  }),
  date: ({ a, b }) => {
    if (!a.started || !b.started) return undefined;
    const when = (at: number): string => `${new Date(at).toISOString().slice(0, 16)}Z`;
    const isApart = Math.abs(a.started.median - b.started.median) > APART_MS;
    return isApart && `around ${when(a.started.median)} against ${when(b.started.median)}`;
  },
  sandbox: differs((cell) => cell.sandboxes?.join(" and ")),
  "task version": ({ a, b, tasks }) => {
    const [ofA, ofB] = [a.source.manifest, b.source.manifest];
    const hashes = tasks.map(({ names }) => [names[0], ofA.tasks[names[0]]?.hash, ofB.tasks[names[1]]?.hash]);
    // Another tool hashes a task in another way.
    if (ofA.imported !== ofB.imported) return undefined;
    const changed = hashes.flatMap(([task, inA, inB]) => (task && inA && inB && inA !== inB ? [task] : []));
    if (changed.length > 0) return `${counted(changed.length, "task")} changed: ${someOf(changed)}`;
    return hashes.every((it) => it.every(Boolean)) ? false : undefined;
  },
  translation: differs(({ translated }) => (translated === null ? null : translated ? "translated" : "native")),
  timeout: differs(timeoutOf),
  limits: differs(limitsOf),
  coverage: ({ a, b, tasks }) => {
    if (tasks.length < Math.max(a.tasks.size, b.tasks.size)) {
      return `${counted(a.tasks.size, "task")} against ${b.tasks.size}, of which ${tasks.length} are shared and compared`;
    }
    const [ofA = 0, ofB = 0] = [a, b].map((cell) => totalCounts([...cell.tasks.values()])).map(shareGraded);
    return Math.abs(ofA - ofB) >= COVERAGE_GAP && `${percent(ofA)}% of trials graded against ${percent(ofB)}%`;
  },
  "harness version": (pair) =>
    pair.a.harness === pair.b.harness &&
    pair.a.source !== pair.b.source &&
    differs((cell) => cell.source.manifest.harnesses[cell.harness]?.version)(pair),
  "profile settings": ({ a, b }) => {
    const isAlike = a.profile === b.profile && a.source.manifest.imported === b.source.manifest.imported;
    const keys = isAlike ? differingSettings(profileOf(a), profileOf(b)) : [];
    return keys.length > 0 && `"${a.profile}" differs between the runs in its ${keys.join(", ")}`;
  },
  judge: (pair) =>
    pair.a.model_graded && pair.b.model_graded && differs(({ source }) => source.manifest.judge?.model as string)(pair),
  scripted: ({ a, b }) =>
    a.scripted !== b.scripted && a.model !== "none" && b.model !== "none" && "one model is scripted and one is real",
};

function shareGraded(counts: Counts): number {
  return gradedIn(counts) / counts.planned;
}

/** `meant` are the axes that the comparison is about. A difference on another is a confound too. */
export function confoundsOf(
  a: CellResults,
  b: CellResults,
  meant: readonly string[],
  servedBy: Pair["servedBy"],
): Confounds {
  const pair = { a, b, tasks: sharedTasks(a, b), servedBy };
  const found = Object.entries(CHECKS).map(([kind, check]) => ({ kind, detail: check(pair) }));
  const axes = differingAxes(a, b).filter((axis) => !meant.includes(axis));
  return {
    confounds: [
      ...axes.map((kind) => ({ kind, detail: `${a[kind]} against ${b[kind]}` })),
      ...found.flatMap(({ kind, detail }) => (detail ? [{ kind, detail }] : [])),
    ],
    unchecked: found.filter(({ detail }) => detail === undefined).map(({ kind }) => kind),
  };
}
