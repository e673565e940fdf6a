import { readRuns } from "../results/runs.ts";
import { readableArguments, type Step } from "../results/transcript.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { literalPattern } from "../support/pattern.ts";
import { transcriptOf, trialsOf } from "./transcripts.ts";

export const SEARCH_FIELDS = ["system", "user", "agent", "reasoning", "call", "result"] as const;
export type SearchField = (typeof SEARCH_FIELDS)[number];

export interface Query {
  text: string;
  isRegex?: boolean | undefined;
  /** Default: all. */
  fields?: readonly SearchField[] | undefined;
}

/** The first match in one message, call or result. */
export interface Match {
  step: number;
  field: SearchField;
  before: string;
  match: string;
  after: string;
}

export interface Hit extends Match {
  run: string;
  trial: string;
  attempt: number;
  status: string;
}

const CONTEXT = 50;
const MAX_MATCH = 200;

/** Searches every trial's transcript without regard to case, holding one step at a time. */
export async function* search(dirs: string[], query: Query): AsyncGenerator<Hit> {
  const pattern = compileQuery(query);
  for (const run of readRuns(dirs)) {
    for (const located of trialsOf(run)) {
      const { trial, attempt, status } = located.record;
      for (const step of transcriptOf(located)) {
        for (const match of matchesIn(step, pattern, query.fields))
          yield { run: run.run, trial, attempt, status, ...match };
      }
    }
  }
}

export function* matchesIn(step: Step, pattern: RegExp, fields?: Query["fields"]): Generator<Match> {
  for (const [field, text] of textsOf(step)) {
    const found = fields?.includes(field) === false ? null : pattern.exec(text);
    if (!found) continue;
    const [start, end] = [found.index, found.index + Math.min(found[0].length, MAX_MATCH)];
    const [before, match, after] = [
      text.slice(Math.max(0, start - CONTEXT), start),
      text.slice(start, end),
      text.slice(end, end + CONTEXT),
    ];
    yield { step: step.step, field, before, match, after };
  }
}

export function compileQuery({ text, isRegex }: Query): RegExp {
  if (text === "") throw new InputError("the text to search for is empty.");
  try {
    return new RegExp(isRegex ? text : literalPattern(text), "im");
  } catch (error) {
    throw new InputError(`${messageOf(error)}.`);
  }
}

function* textsOf({ role, text, reasoning, calls = [], observation }: Step): Generator<[SearchField, string]> {
  if (reasoning) yield ["reasoning", reasoning];
  if (text) yield [role, text];
  for (const call of calls) {
    yield ["call", `${call.name} ${readableArguments(call)}`];
    if (call.result) yield ["result", call.result];
  }
  if (observation) yield ["result", observation];
}
