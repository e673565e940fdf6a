// Reads the blocks that trajectory/embed.ts has put in a report.
import { LRUCache } from "lru-cache";
import { TrajectoryDecoder } from "../../../results/trajectory-decoder.ts";
import { markOf } from "../../trajectory/marks.ts";
import { readUpTo } from "../../trajectory/raw-request.ts";
import { type EmbeddedAttempt, type EmbeddedIndex, keyOf, type Place } from "../../trajectory/types.ts";
import type { TrajectorySource } from "./source.ts";

const opened = new LRUCache<string, Promise<unknown>>({ max: 6, memoMethod: (name) => unpack(name) });

export const REPORT: TrajectorySource = {
  isLive: false,
  forks: async () => (await block<EmbeddedIndex>("index")).forks,
  attempts: async (run, trial) => (await attemptsOf(run, trial)).map(({ info }) => info),
  steps: async (place, from, to) => (await attemptAt(place)).steps.slice(from - 1, to),
  wholeStep: async (place, number) => (await attemptAt(place)).steps[number - 1] ?? fail("There is no such step."),
  evidence: async (place) => (await attemptAt(place)).evidence,
  async outline(place, from) {
    const { steps, fault } = await attemptAt(place);
    const marks = steps.flatMap((step) => markOf(step) ?? []).slice(from);
    return { edition: "report", marks, total: steps.length, read: 1, waiting: 0, fault };
  },
  async request({ run, trial, attempt }, number) {
    const text = await entry<string>("requests", keyOf(run, trial, attempt), "raw requests");
    const decoder = new TrajectoryDecoder(concat);
    for (const line of text.split("\n")) {
      const found = line.trim() && readUpTo(number, decoder, JSON.parse(line));
      if (found) return found;
    }
    return fail(`Request ${number} is not on record.`);
  },
};

function attemptsOf(run: string, trial: string): Promise<EmbeddedAttempt[]> {
  return entry("trials", keyOf(run, trial), "steps");
}

async function attemptAt({ run, trial, attempt }: Place): Promise<EmbeddedAttempt> {
  return (
    (await attemptsOf(run, trial)).find(({ info }) => info.attempt === attempt) ?? fail("There is no such attempt.")
  );
}

async function entry<Value>(kind: "trials" | "requests", key: string, what: string): Promise<Value> {
  const index = await block<EmbeddedIndex>("index");
  const limit = `to keep its trajectories within ${index.limit_bytes / 1e6} MB`;
  const name =
    index[kind][key] ?? fail(`This report leaves out this trial's ${what}, ${limit}. harnessgrid view shows them.`);
  return (await block<Record<string, Value>>(name))[key] as Value;
}

function block<Value>(name: string): Promise<Value> {
  return opened.memo(name) as Promise<Value>;
}

async function unpack(name: string): Promise<unknown> {
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  const packed =
    document.getElementById(`trajectories-${name}`)?.textContent ?? fail("This report was made without trajectories.");
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function concat(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

function fail(message: string): never {
  throw new Error(message);
}
