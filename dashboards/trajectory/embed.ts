// Packs trajectories into a report, as compressed blocks that the page opens only when one is asked for.

import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { readRuns } from "../../results/runs.ts";
import { TRAJECTORY, TRANSCRIPT } from "../../results/stored/conversation.ts";
import { readStored, storedSize } from "../../results/stored/open.ts";
import { InputError } from "../../support/errors.ts";
import type { AttemptFiles } from "./attempt-folder.ts";
import { evidenceOf } from "./evidence.ts";
import { RunIndex } from "./run-index.ts";
import { innerCallsOf, shownStep } from "./shown.ts";
import { type AttemptInfo, type EmbeddedAttempt, type EmbeddedIndex, keyOf, standing } from "./types.ts";

/** What trajectories may add to a report, so that it can still be mailed. */
const LIMIT_BYTES = 20e6;
/** These three are before compression. The first bounds the time that text which compresses well can take. */
const MOST_READ_PER_BYTE = 5;
const MOST_TRIAL_BYTES = 16e6;
const BLOCK_BYTES = 500e3;
const MOST_FILE_BYTES = 64e3;
const FIRST = ["failed", "error", "passed"];
const DAMAGED = { steps: [], evidence: { verifier: [], logs: [] }, fault: "Its compressed record is damaged." };

export interface Embedded {
  /** Inert script elements. */
  markup: string;
  /** Counts of trials. */
  kept: number;
  leftOut: number;
}

type Entry = [key: string, value: unknown];

interface Trial {
  index: RunIndex;
  trial: string;
  attempts: AttemptInfo[];
}

/** The steps of as many trials as fit, failed ones first, and then as many of their raw requests. */
export async function embedTrajectories(dirs: string[], limitBytes = LIMIT_BYTES): Promise<Embedded> {
  const indexes = readRuns(dirs).map((run) => new RunIndex(run).refresh());
  const trials = inOrder(indexes);
  const blocks = new Blocks(limitBytes);
  const trajectories: { trial: string; key: string; file: string }[] = [];
  const held = await blocks.pack(trials, ({ index, trial, attempts }) => {
    const key = keyOf(index.run, trial);
    const all = attempts.map((info) => ({ info, files: index.filesOf(info) }));
    const records = all.map(({ files }) => files.get(TRANSCRIPT) ?? files.get(TRAJECTORY));
    if (records.reduce((sum, file) => sum + sizeOf(file), 0) > MOST_TRIAL_BYTES) return undefined;
    for (const { info, files } of all) {
      const file = files.get(TRAJECTORY);
      if (file) trajectories.push({ trial: key, key: keyOf(index.run, trial, info.attempt), file });
    }
    return [
      key,
      all.map(({ info, files }) => unlessDamaged(() => readAttempt(index, info, files)) ?? { info, ...DAMAGED }),
    ];
  });
  // As stored, each request is its difference from an earlier one. The page rebuilds it.
  const requests = await blocks.pack(trajectories, ({ trial, key, file }) =>
    trial in held && sizeOf(file) <= MOST_TRIAL_BYTES
      ? unlessDamaged((): Entry => [key, readStored(file).toString()])
      : undefined,
  );
  const forks = indexes.flatMap((it) => it.forks());
  const index: EmbeddedIndex = { limit_bytes: limitBytes, trials: held, requests, forks };
  const kept = Object.keys(held).length;
  const markup = [await element("index", JSON.stringify(index)), ...blocks.elements].join("\n");
  return { markup, kept, leftOut: trials.length - kept };
}

/** Within a status the cells take turns, so that each has its share of the room. */
function inOrder(indexes: RunIndex[]): Trial[] {
  const counts = new Map<string, number>();
  const ranked = indexes.flatMap((index) =>
    Array.from(index.records, ([trial, attempts]) => {
      const { status = "error", model, harness, profile } = standing(attempts) ?? {};
      const group = JSON.stringify([index.run, model, harness, profile, status]);
      const turn = counts.get(group) ?? 0;
      counts.set(group, turn + 1);
      return { index, trial, attempts, rank: FIRST.indexOf(status), turn };
    }),
  );
  return ranked.sort((a, b) => a.rank - b.rank || a.turn - b.turn);
}

function readAttempt(index: RunIndex, info: AttemptInfo, files: AttemptFiles): EmbeddedAttempt {
  const reader = index.openSteps(info, files);
  try {
    const { steps, fault } = reader.readAll();
    const inner = innerCallsOf(info, files);
    const evidence = evidenceOf(info, files, MOST_FILE_BYTES);
    return { info, steps: steps.map((step) => shownStep(step, inner)), evidence, fault };
  } finally {
    reader.close();
  }
}

class Blocks {
  readonly elements: string[] = [];
  #room: number;
  #mayRead: number;

  constructor(limitBytes: number) {
    [this.#room, this.#mayRead] = [limitBytes, limitBytes * MOST_READ_PER_BYTE];
  }

  /** Packs entries in order until a block does not fit. Returns the name of the block that holds each key. */
  async pack<Item>(items: Item[], entryOf: (item: Item) => Entry | undefined): Promise<Record<string, string>> {
    const places: Record<string, string> = {};
    const batches = batched(items, entryOf);
    for (let batch = batches.next().value; batch; ) {
      const { keys, json } = batch;
      const name = String(this.elements.length);
      const packing = element(name, json);
      // The next batch is read while another thread compresses this one.
      batch = batches.next().value;
      const block = await packing;
      if (block.length > this.#room || json.length > this.#mayRead) break;
      this.#room -= block.length;
      this.#mayRead -= json.length;
      this.elements.push(block);
      for (const key of keys) places[key] = name;
    }
    return places;
  }
}

/** Entries as JSON objects of about one block each. */
function* batched<Item>(
  items: Item[],
  entryOf: (item: Item) => Entry | undefined,
): Generator<{ keys: string[]; json: string }, undefined> {
  let [keys, members]: [string[], string] = [[], ""];
  for (const [index, item] of items.entries()) {
    const entry = entryOf(item);
    if (entry)
      members += `${keys.push(entry[0]) > 1 ? "," : ""}${JSON.stringify(entry[0])}:${JSON.stringify(entry[1])}`;
    if (keys.length === 0 || (members.length < BLOCK_BYTES && index < items.length - 1)) continue;
    yield { keys, json: `{${members}}` };
    [keys, members] = [[], ""];
  }
}

/** Base64 holds nothing that could end the element. */
async function element(name: string, json: string): Promise<string> {
  // With room for all its output, zlib never waits for this thread.
  const packed = await promisify(gzip)(json, { level: 4, chunkSize: BLOCK_BYTES });
  return `<script type="application/octet-stream" id="trajectories-${name}">${packed.toString("base64")}</script>`;
}

function sizeOf(file: string | undefined): number {
  return file ? (unlessDamaged(() => storedSize(file)) ?? 0) : 0;
}

/** One damaged file does not cost the whole report. Its message holds a path of this machine, which a report must not. */
function unlessDamaged<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
