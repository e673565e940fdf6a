// The columns that a table of trials may have, and how each reads a cell as people and spreadsheets write it.
import Big from "big.js";
import { parseInstant } from "../../billing/instant.ts";
import { parseCurrency } from "../../billing/money.ts";
import { InputError } from "../../support/errors.ts";
import { suggest } from "../../support/suggest.ts";
import { ERROR_LABELS, FAILURE_LABELS, type Status } from "../record.ts";
import { UNFINISHED } from "../unfinished.ts";
import { FAILURE_MODES } from "./terminal-bench.ts";
import { MONEY_DECIMALS } from "./usage.ts";

const words = <Value>(value: Value, spellings: string): [string, Value][] =>
  spellings.split(" ").map((word) => [word, value]);

const [YES, NO] = ["true yes y t 1 1.0", "false no n f 0 0.0"];
const FLAGS = new Map([...words(true, YES), ...words(false, NO)]);
const STATUSES = new Map<string, Status | typeof UNFINISHED>([
  ...words<Status>("passed", `passed pass success resolved ${YES}`),
  ...words<Status>("failed", `failed fail failure unresolved ${NO}`),
  ...words<Status>("error", "error errored"),
  [UNFINISHED, UNFINISHED],
]);
const LABELS = new Map([...[...FAILURE_LABELS, ...ERROR_LABELS].map((it) => [it, it] as const), ...FAILURE_MODES]);

/** How tools write an unknown number. A name may be any of these. */
const UNKNOWN = /^(null|none|nan|n\/?a|#n\/a|\\n|[-–—])$/i;

function oneOf<Value>(known: Map<string, Value>): (text: string) => Value {
  return (text) => {
    const value = known.get(text.toLowerCase());
    if (value === undefined) throw new InputError(`unknown value "${text}". ${suggest(text, [...known.keys()])}`);
    return value;
  };
}

/** `isWhole` settles what 1,500 means. Otherwise a mark that could group thousands or start decimals is refused. */
function decimal(typed: string, isWhole = false): Big {
  const text = typed.normalize("NFKC").replace("−", "-").replace(/^\+/, "");
  const grouped = /^(-?[1-9]\d{0,2}([,. '’_])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/.exec(text);
  const couldBeDecimal = /^-?\d+[.,]\d{3}$/.test(text);
  if (grouped && couldBeDecimal && text.includes(isWhole ? "." : ",")) {
    throw new InputError(`"${typed}" is ambiguous. Write it with no separator but a decimal point, as in 1500 or 1.5.`);
  }
  if (grouped && (isWhole || !couldBeDecimal)) {
    return new Big(`${grouped[1]?.replace(/[^\d-]/g, "")}.${grouped[3] ?? 0}`);
  }
  if (!/^-?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?$/i.test(text)) throw new InputError(`"${typed}" is not a number.`);
  return new Big(text.replace(",", "."));
}

function size(text: string, isWhole = false): Big {
  const value = decimal(text, isWhole);
  if (value.lt(0) || value.gt(Number.MAX_SAFE_INTEGER)) throw new InputError(`"${text}" is out of range.`);
  return value;
}

function count(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  const value = size(text, true).toNumber();
  if (!Number.isInteger(value)) throw new InputError(`"${text}" is not a whole number.`);
  return value;
}

function money(text: string): { amount: string; currency: string | undefined } {
  const [, before = "", digits = "", after = ""] = /^([^\d.,+-]*)(.*\d)(\D*)$/.exec(text) ?? [];
  const sign = before.trim() || after.trim();
  const amount = size(digits || text)
    .round(MONEY_DECIMALS)
    .toFixed();
  return { amount, currency: sign ? parseCurrency(sign) : undefined };
}

function score(text: string): number {
  return (text.endsWith("%") ? decimal(text.slice(0, -1).trim()).div(100) : decimal(text)).toNumber();
}

const name = (text: string): string => text.normalize("NFC");
const duration = (text: string): number => size(text).toNumber();
const orUnknown =
  <Value>(read: (text: string) => Value) =>
  (text: string): Value | undefined =>
    UNKNOWN.test(text) ? undefined : read(text);

const CELL_READERS = {
  run: name,
  trial: name,
  model: name,
  harness: name,
  profile: name,
  task: name,
  repeat_index: orUnknown(count),
  status: orUnknown(oneOf(STATUSES)),
  reward: orUnknown(score),
  label: orUnknown(oneOf(LABELS)),
  detail: name,
  cost: orUnknown(money),
  currency: orUnknown(parseCurrency),
  input_tokens: orUnknown(count),
  cache_read_tokens: orUnknown(count),
  cache_write_tokens: orUnknown(count),
  output_tokens: orUnknown(count),
  turns: orUnknown(count),
  tool_calls: orUnknown(count),
  started_at: orUnknown((text) => new Date(parseInstant(text)).toISOString()),
  wall_ms: orUnknown(duration),
  agent_ms: orUnknown(duration),
  verifier_ms: orUnknown(duration),
  sandbox: name,
  scripted: orUnknown(oneOf(FLAGS)),
  translated: orUnknown(oneOf(FLAGS)),
  model_graded: orUnknown(oneOf(FLAGS)),
  incomplete_requests: orUnknown(count),
};

export type ColumnName = keyof typeof CELL_READERS;
export type Cells = { [Name in ColumnName]?: ReturnType<(typeof CELL_READERS)[Name]> };

export const COLUMN_NAMES = Object.keys(CELL_READERS) as ColumnName[];

/** An empty cell is unknown. */
export function readCells(texts: Iterable<[ColumnName, string]>, place: string): Cells {
  const cells: Record<string, unknown> = {};
  for (const [column, text] of texts) {
    try {
      if (text !== "") cells[column] = CELL_READERS[column](text);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${place}: ${column}: ${error.message}`) : error;
    }
  }
  return cells;
}
