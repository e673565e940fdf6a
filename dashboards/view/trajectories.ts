// What the server says of trials. A request names a trial that a run knows, and never a file.

import { statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { wholeLength } from "../../results/jsonl.ts";
import { TRAJECTORY, TRANSCRIPT } from "../../results/stored/conversation.ts";
import { storedSize } from "../../results/stored/open.ts";
import { TrajectoryDecoder } from "../../results/trajectory-decoder.ts";
import type { AttemptFiles } from "../trajectory/attempt-folder.ts";
import { evidenceOf } from "../trajectory/evidence.ts";
import { linesBetween, parseLine } from "../trajectory/lines.ts";
import { readUpTo } from "../trajectory/raw-request.ts";
import type { RunIndex } from "../trajectory/run-index.ts";
import { clipped, type InnerCalls, innerCallsOf, shownStep } from "../trajectory/shown.ts";
import type { StepReader } from "../trajectory/step-reader.ts";
import type { AttemptInfo, Evidence, Listed, Outline, Place, RawRequest, ShownStep } from "../trajectory/types.ts";
import type { Folders } from "./folders.ts";
import { Refusal } from "./guards.ts";

/** How long one answer may work. The page asks again for the rest, so no reader waits on another's large file. */
export const SLICE_MS = 60;
const MOST_OPEN = 8;
const MOST_FILE_BYTES = 1e6;

interface Opened {
  edition: string;
  reader: StepReader;
  inner: InnerCalls;
}

export class Trajectories {
  readonly #folders: Folders;
  readonly #opened = new LRUCache<string, Opened>({ max: MOST_OPEN, dispose: ({ reader }) => reader.close() });

  constructor(folders: Folders) {
    this.#folders = folders;
  }

  attempts(run: string, trial: string): AttemptInfo[] {
    return this.#holder(run, trial).attemptsOf(trial);
  }

  forks(): Listed[] {
    return this.#folders.indexes().flatMap((index) => index.forks());
  }

  unfinished(): Listed[] {
    return this.#folders.indexes().flatMap((index) => index.unfinished().map((info) => ({ run: index.run, info })));
  }

  outline(place: Place, from: number): Outline {
    const { reader, edition } = this.#open(place);
    // The first screen waits for the first of these.
    reader.advance(performance.now() + (from === 0 ? SLICE_MS / 3 : SLICE_MS));
    return { edition, ...reader.outline(from) };
  }

  /** As many as one slice of time gives, and at least the first. */
  steps(place: Place, from: number, to: number): ShownStep[] {
    const { reader, inner } = this.#open(place);
    const deadline = performance.now() + SLICE_MS;
    const steps: ShownStep[] = [];
    for (const step of reader.steps(from)) {
      steps.push(shownStep(step, inner, clipped));
      if (step.step >= to || performance.now() > deadline) break;
    }
    return steps;
  }

  wholeStep(place: Place, number: number): ShownStep {
    const { reader, inner } = this.#open(place);
    const [step] = reader.steps(number);
    if (step?.step !== number) throw new Refusal(404, `This attempt has no step ${number}.`);
    return shownStep(step, inner);
  }

  evidence(place: Place): Evidence {
    const { info, files } = this.#find(place);
    return evidenceOf(info, files, MOST_FILE_BYTES);
  }

  async request(place: Place, number: number, signal: AbortSignal): Promise<RawRequest> {
    const file = this.#find(place).files.get(TRAJECTORY);
    const decoder = new TrajectoryDecoder(Buffer.concat);
    for (const line of file ? linesBetween(file, 0, wholeLength(file)) : []) {
      const found = readUpTo(number, decoder, parseLine(line));
      if (found) return found;
      await setImmediate(undefined, { signal });
    }
    throw new Refusal(404, `Request ${number} is not on record.`);
  }

  close(): void {
    this.#opened.clear();
  }

  /** A run in shards has several folders. */
  #holder(run: string, trial: string): RunIndex {
    const index = this.#folders.indexes().find((it) => it.run === run && it.attemptsOf(trial).length > 0);
    if (!index) throw new Refusal(404, "These runs have no such trial.");
    return index;
  }

  #find({ run, trial, attempt }: Place): { index: RunIndex; info: AttemptInfo; files: AttemptFiles } {
    const index = this.#holder(run, trial);
    const info = index.attemptsOf(trial).find((it) => it.attempt === attempt);
    if (!info) throw new Refusal(404, `This trial has no attempt ${attempt}.`);
    return { index, info, files: index.filesOf(info) };
  }

  #open(place: Place): Opened {
    const { index, info, files } = this.#find(place);
    const key = JSON.stringify([place.run, place.trial, place.attempt]);
    const edition = editionOf(files);
    const known = this.#opened.get(key);
    if (known?.edition === edition) return known;
    const opened = { edition, inner: innerCallsOf(info, files), reader: index.openSteps(info, files) };
    this.#opened.set(key, opened);
    return opened;
  }
}

/** A transcript is written once. A trajectory grows, and stays the same file. */
function editionOf(files: AttemptFiles): string {
  const [transcript, trajectory] = [files.get(TRANSCRIPT), files.get(TRAJECTORY)];
  if (transcript) return `saved ${storedSize(transcript)}`;
  return trajectory ? `growing ${statSync(trajectory, { throwIfNoEntry: false })?.ino}` : "none";
}
