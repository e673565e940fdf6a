import { setImmediate } from "node:timers/promises";
import { compileQuery, matchesIn, type Query } from "../../analysis/search.ts";
import { TRANSCRIPT } from "../../results/stored/conversation.ts";
import type { RunIndex } from "../trajectory/run-index.ts";
import { type AttemptInfo, type Found, type Searched, standing } from "../trajectory/types.ts";
import { SLICE_MS } from "./trajectories.ts";

const STRETCH_MS = 250;
/** Matches in one stretch, and in one trial, so that a word that is everywhere still shows many trials. */
const MOST = { stretch: 50, trial: 20 };

/**
 * Searches from trial number `from` on for a moment, and says where to go on. Running trials come last: one that
 * ends between two stretches may be met twice, and none is missed.
 */
export async function searchOn(
  indexes: RunIndex[],
  query: Query,
  from: number,
  signal: AbortSignal,
): Promise<Searched> {
  const pattern = compileQuery(query);
  const ended = indexes.flatMap((index) =>
    [...index.records.values()].flatMap((records) => ({ index, info: standing(records) as AttemptInfo })),
  );
  const all = [...ended, ...indexes.flatMap((index) => index.unfinished().map((info) => ({ index, info })))];
  const deadline = performance.now() + STRETCH_MS;
  const found: Found[] = [];
  let done = Math.min(from, all.length);
  for (const { index, info } of all.slice(from)) {
    found.push(...(await searchAttempt(index, info, pattern, query, signal)));
    done++;
    if (done < ended.length && (found.length >= MOST.stretch || performance.now() > deadline)) break;
  }
  return { found, done, total: all.length };
}

async function searchAttempt(
  index: RunIndex,
  info: AttemptInfo,
  pattern: RegExp,
  { fields }: Query,
  signal: AbortSignal,
): Promise<Found[]> {
  const files = index.filesOf(info);
  const reader = index.openSteps(info, files);
  const found: Found[] = [];
  try {
    while (!files.has(TRANSCRIPT) && !reader.advance(performance.now() + SLICE_MS)) {
      await setImmediate(undefined, { signal });
    }
    let pause = performance.now() + SLICE_MS;
    for (const step of reader.steps(1)) {
      for (const match of matchesIn(step, pattern, fields)) found.push({ run: index.run, info, ...match });
      if (found.length > MOST.trial) break;
      if (performance.now() < pause) continue;
      await setImmediate(undefined, { signal });
      pause = performance.now() + SLICE_MS;
    }
    return found.slice(0, MOST.trial).map((it) => ({ ...it, hasMore: found.length > MOST.trial }));
  } finally {
    reader.close();
  }
}
